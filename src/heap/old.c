#include "heap/old.h"

#include "base/options.h"

#include <emmintrin.h>

enum {
    FEWEST_REUSED_LINES = 8,
    // Holes that are too small are given up until one fits an object up to this size.
    LARGEST_HOLE_SEEKER = 512,
    // A larger object goes elsewhere, but after this many the hole is given up too, or it might never be.
    MISSES_PER_HOLE = 8,
    RUN_HINT_COUNT = 64,
    BITMAP_BYTES_PER_BLOCK = BLOCK_SIZE / CARD_SIZE * sizeof(uint64_t),
};

Old old;

static Bump run;
static size_t next_line, lines_end; // What is left of the block whose holes are being used.
static size_t next_reused_block;
static unsigned miss_count;
// No run of `count` free blocks starts before run_hints[count]. The last serves all longer runs too.
static size_t run_hints[RUN_HINT_COUNT];

static size_t block_capacity(void) {
    return space.old_size / BLOCK_SIZE;
}

static char *block_start(size_t index) {
    return (char *)space.old_start + index * BLOCK_SIZE;
}

void old_initialize(void) {
    size_t capacity = align_up(block_capacity(), 4096);
    old.blocks = reserve_memory(capacity * (sizeof(Block) + 1 + 2 * LINES_PER_BLOCK), "the old space's tables");
    old.states = (uint8_t *)(old.blocks + capacity);
    old.lines = old.states + capacity;
    old.marked_lines = old.lines + capacity * LINES_PER_BLOCK;
    space_use_huge_pages(space.old_start, space.old_size);
}

// The index of the first such byte from `start`, or `end`.
static size_t find_byte(const uint8_t *bytes, uint8_t value, size_t start, size_t end) {
    const uint8_t *found = start < end ? memchr(bytes + start, value, end - start) : NULL;
    return found == NULL ? end : (size_t)(found - bytes);
}

static size_t find_free_run(size_t count) {
    size_t *hint = &run_hints[MINIMUM(count, RUN_HINT_COUNT - 1)];
    size_t first = find_byte(old.states, BLOCK_FREE, *hint, old.block_count);
    for (size_t index = first; index < first + count && index < old.block_count; index++)
        if (old.states[index] != BLOCK_FREE)
            index = first = find_byte(old.states, BLOCK_FREE, index, old.block_count);
    if (count < RUN_HINT_COUNT)
        *hint = first;
    return first;
}

static Bump take_blocks(size_t count) {
    size_t first = find_free_run(count);
    if (first + count > block_capacity())
        return (Bump){NULL, NULL};
    old.block_count = MAXIMUM(old.block_count, first + count);
    old.used += count * BLOCK_SIZE;
    for (size_t index = first; index < first + count; index++) {
        old.states[index] = BLOCK_FULL;
        old.blocks[index].filled = BLOCK_SIZE;
    }
    return (Bump){block_start(first), block_start(first + count)};
}

Bump old_take_block(void) {
    return take_blocks(1);
}

static Bump take_hole(void) {
    while ((next_line = find_byte(old.lines, 0, next_line, lines_end)) == lines_end) {
        next_reused_block = find_byte(old.states, BLOCK_HAS_HOLES, next_reused_block, old.block_count);
        if (next_reused_block == old.block_count)
            return take_blocks(1);
        old.states[next_reused_block] = BLOCK_FULL;
        next_line = next_reused_block * LINES_PER_BLOCK;
        lines_end = next_line + LINES_PER_BLOCK;
    }
    char *start = (char *)space.old_start + next_line * LINE_SIZE;
    next_line = find_byte(old.lines, 1, next_line, lines_end);
    Bump hole = {start, (char *)space.old_start + next_line * LINE_SIZE};
    old.used += hole.end - start;
    old.blocks[block_index(start)].filled += hole.end - start;
    return hole;
}

static size_t room(const Bump *bump) {
    return bump->end - bump->next;
}

static char *bump_allocate(Bump *bump, size_t size) {
    bump->next += size;
    return bump->next - size;
}

static char *allocate_in_run(size_t size) {
    if (room(&run) < size) {
        Bump blocks = take_blocks(align_up(size, BLOCK_SIZE) / BLOCK_SIZE);
        if (blocks.next == NULL)
            return NULL;
        run = (Bump){blocks.next == run.end ? run.next : blocks.next, blocks.end};
    }
    char *start = bump_allocate(&run, size);
    for (size_t index = block_index(start) + 1; index <= block_index(start + size - 1); index++)
        old.blocks[index].cover = (Object *)start;
    return start;
}

char *old_allocate_slowly(size_t size) {
    if (size > LARGEST_HOLE_SEEKER) {
        if (size <= BLOCK_SIZE / 2 && ++miss_count % MISSES_PER_HOLE == 0 && next_reused_block < old.block_count)
            old.hole = take_hole();
        return room(&old.hole) >= size ? bump_allocate(&old.hole, size) : allocate_in_run(size);
    }
    while (room(&old.hole) < size) {
        old.hole = take_hole();
        if (old.hole.next == NULL)
            return NULL;
    }
    return bump_allocate(&old.hole, size);
}

// Pages that are still fresh stay untouched.
static void zero_garbage(char *start, char *end) {
    while (start < end) {
        size_t index = block_index(start);
        bool has_garbage = old.blocks[index].has_garbage;
        while (block_start(index) < end && old.blocks[index].has_garbage == has_garbage)
            index++;
        char *stop = MINIMUM(block_start(index), end);
        if (has_garbage)
            memset(start, 0, stop - start);
        start = stop;
    }
}

char *old_allocate_directly(size_t size, bool needs_zeros, bool is_pinned) {
    char *start = allocate_in_run(size);
    if (start == NULL)
        return NULL;
    zero_garbage(start, start + (needs_zeros ? size : VECTOR_DATA_OFFSET));
    old.blocks[block_index(start)].has_pinned |= is_pinned && size <= LARGEST_EVACUATED_SIZE;
    old.object_bytes += size;
    old.large_bytes += size >= LARGE_OBJECT_SIZE ? size : 0;
    old_note_start(start);
    return start;
}

static bool object_reaches(const Object *object, const void *address) {
    return object != NULL && (const char *)address < (const char *)object + object_size(object);
}

static inline Object *find_object(const void *address, uint64_t *bitmap, Object *cover) {
    const uint64_t *word = bitmap_word(bitmap, address),
                   *first = bitmap_word(bitmap, block_start(block_index(address)));
    uint64_t bits = *word & (2 * bitmap_bit(address) - 1);
    if (bits == 0 && object_reaches(cover, address))
        return cover;
    while (bits == 0 && word > first)
        bits = *--word;
    if (bits == 0)
        return NULL;
    Object *object = (Object *)(space.start + (word - bitmap) * CARD_SIZE + (63 - __builtin_clzll(bits)) * 8);
    return object_reaches(object, address) ? object : NULL;
}

Object *old_find_object(const void *address) {
    size_t index = block_index(address);
    return index < old.block_count ? find_object(address, space.starts, old.blocks[index].cover) : NULL;
}

Object *old_find_marked_object(const void *address) {
    Object *cover = LOAD_ACQUIRE(old.blocks[block_index(address)].cover);
    return find_object(address, space.marks, cover != NULL && is_marked(cover) ? cover : NULL);
}

static bool is_wholly_covered(size_t index) {
    return object_reaches(old.blocks[index].cover, block_start(index + 1) - 1);
}

bool old_begin_marking(size_t budget, size_t filled_below) {
    bool evacuates = false;
    // From the top, so that the heap's end comes free and the copies fill the blocks before it.
    for (size_t index = old.block_count; index-- > 0;) {
        Block *block = &old.blocks[index];
        if (old.states[index] != BLOCK_FREE && block->filled < filled_below && block->filled <= budget &&
            !block->has_pinned && !is_wholly_covered(index)) {
            old.states[index] = BLOCK_EVACUATING;
            budget -= block->filled;
            evacuates = true;
        }
    }
    return evacuates;
}

void old_forget_marks(void) {
    for (size_t index = 0; index < old.block_count; index++) {
        if (old.states[index] == BLOCK_FREE || is_wholly_covered(index))
            continue;
        old.blocks[index].marked_bytes = 0;
        memset(bitmap_word(space.marks, block_start(index)), 0, BITMAP_BYTES_PER_BLOCK);
        memset(&old.marked_lines[index * LINES_PER_BLOCK], 0, LINES_PER_BLOCK);
    }
}

static size_t count_marked_lines(size_t index) {
    const uint8_t *lines = &old.marked_lines[index * LINES_PER_BLOCK];
    __m128i sums = _mm_setzero_si128();
    for (size_t line = 0; line < LINES_PER_BLOCK; line += sizeof sums)
        sums = _mm_add_epi8(sums, _mm_load_si128((const __m128i *)(lines + line)));
    sums = _mm_sad_epu8(sums, _mm_setzero_si128());
    return sums[0] + sums[1];
}

static void poison_free_lines(size_t index) {
    for (size_t line = index * LINES_PER_BLOCK; line < (index + 1) * LINES_PER_BLOCK; line++)
        if (old.marked_lines[line] == 0)
            memset((char *)space.old_start + line * LINE_SIZE, POISON, LINE_SIZE);
}

// Returns the bytes of the block that allocation cannot have.
static size_t sweep_block(size_t index) {
    Block *block = &old.blocks[index];
    block->has_garbage = true;
    if (block->cover != NULL && !is_marked(block->cover))
        block->cover = NULL;
    if (is_wholly_covered(index))
        return BLOCK_SIZE;
    block->filled = block->marked_bytes;
    block->marked_bytes = 0;
    if (block->cover != NULL)
        block->filled += (char *)block->cover + object_size(block->cover) - block_start(index);
    memset(bitmap_word(space.starts, block_start(index)), 0, BITMAP_BYTES_PER_BLOCK);
    memset(&old.lines[index * LINES_PER_BLOCK], 0, LINES_PER_BLOCK);

    size_t marked = count_marked_lines(index);
    if (IS_CHECKED_BUILD || options.verify)
        poison_free_lines(index);
    if (marked == 0) {
        *block = (Block){.has_garbage = true};
        old.states[index] = BLOCK_FREE;
        return 0;
    }
    bool is_reused = LINES_PER_BLOCK - marked >= FEWEST_REUSED_LINES;
    old.states[index] = is_reused ? BLOCK_HAS_HOLES : BLOCK_FULL;
    return is_reused ? marked * LINE_SIZE : BLOCK_SIZE;
}

void old_sweep(void) {
    old.used = 0;
    for (size_t index = 0; index < old.block_count; index++)
        if (old.states[index] != BLOCK_FREE)
            old.used += sweep_block(index);
    uint64_t *emptied = space.starts;
    space.starts = space.marks;
    space.marks = emptied;
    uint8_t *emptied_lines = old.lines;
    old.lines = old.marked_lines;
    old.marked_lines = emptied_lines;

    old.hole = run = (Bump){NULL, NULL};
    next_line = lines_end = next_reused_block = 0;
    memset(run_hints, 0, sizeof run_hints);
}

static void release_blocks(size_t first, size_t end) {
    size_t count = end - first;
    release_pages(block_start(first), count * BLOCK_SIZE);
    release_pages(bitmap_word(space.starts, block_start(first)), count * BITMAP_BYTES_PER_BLOCK);
    release_pages(bitmap_word(space.marks, block_start(first)), count * BITMAP_BYTES_PER_BLOCK);
    release_pages(&old.lines[first * LINES_PER_BLOCK], count * LINES_PER_BLOCK);
    release_pages(&old.marked_lines[first * LINES_PER_BLOCK], count * LINES_PER_BLOCK);
    for (size_t index = first; index < end; index++)
        old.blocks[index].has_garbage = false;
}

static bool is_free_with_pages(size_t index) {
    return old.states[index] == BLOCK_FREE && old.blocks[index].has_garbage;
}

void old_trim(size_t kept) {
    size_t index = 0;
    for (size_t found = 0; index < old.block_count && found < kept; index++)
        found += is_free_with_pages(index) ? BLOCK_SIZE : 0;
    for (; index < old.block_count; index++) {
        size_t first = index;
        while (index < old.block_count && is_free_with_pages(index))
            index++;
        if (index > first)
            release_blocks(first, index);
    }
    while (old.block_count > 0 && old.states[old.block_count - 1] == BLOCK_FREE &&
           !old.blocks[old.block_count - 1].has_garbage)
        old.block_count--;
}

Bump old_fresh_memory_needed(size_t bytes) {
    size_t reusable = old.block_count * BLOCK_SIZE - old.used;
    size_t needed = MINIMUM(bytes - MINIMUM(bytes, reusable), space.old_size - old.block_count * BLOCK_SIZE);
    return (Bump){block_start(old.block_count), block_start(old.block_count) + needed};
}

size_t old_occupied_bytes(void) {
    size_t count = 0;
    for (size_t index = 0; index < old.block_count; index++)
        count += old.states[index] != BLOCK_FREE;
    return count * BLOCK_SIZE;
}

size_t old_committed_bytes(void) {
    size_t count = 0;
    for (size_t index = 0; index < old.block_count; index++)
        count += is_free_with_pages(index);
    return count * BLOCK_SIZE + old_occupied_bytes();
}
