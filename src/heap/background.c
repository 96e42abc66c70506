// One marker, which belongs to whoever holds its lock: mostly a thread of its own, which runs during minor collections
// too, and in some pauses the collecting thread.
//
// Settled residents stay where they are, so they are marked like old objects; a bit in `starts` tells them from the
// young objects that may be moving. Those are all taken to be alive.
#include "heap/background.h"

#include "base/statistics.h"
#include "heap/handle_table.h"
#include "heap/marker.h"
#include "heap/young.h"
#include "threads/suspend.h"

enum {
    TASKS_PER_SLICE = 512,
    CARDS_PER_SLICE = 16,
    // How long a pause tries to end the marking. It doubles after each failure, so that one succeeds.
    FIRST_ATTEMPT_NANOSECONDS = 1000000,
    MOST_DOUBLINGS = 16,
    // The thread has this part of the runway to itself, before pauses help.
    HEAD_START_SHARE = 4,
};

static Marker marker;
static size_t next_card, card_count; // Of the pass over the stale cards.

static struct {
    _Alignas(SHARING_DISTANCE) pthread_mutex_t lock;
    uint32_t round; // Changes when there is new work.
    bool is_wanted; // By a pause.
    bool is_idle;
    size_t marked_bytes;
} shared;

static struct {
    size_t used_at_start, runway, expected_bytes, growth;
    unsigned attempt_count, help_count;
} pace;

static bool is_traced(const Object *object) {
    return !is_young(object) || (*bitmap_word(space.starts, object) & bitmap_bit(object)) != 0;
}

static inline void mark_slot(Object **slot, UNUSED void *context) {
    Object *object = LOAD_ACQUIRE(*slot);
    if (!is_in_heap(object))
        return;
    if (LIKELY(is_traced(object)))
        marker_mark(&marker, object, false);
    else if (is_old(slot)) // A scavenge may be about to promote it.
        space.stale_cards[card_index(slot)] = 1;
}

static void rescan_object(Object *object, const char *card) {
    const Type *type = object_type(object);
    if (type->reference_count == 0)
        return;
    if (!has_elements(type)) {
        visit_slots_at(object_fields(object), type, mark_slot, NULL);
        return;
    }
    const char *data = (char *)object + type->allocation_size, *end = card + CARD_SIZE;
    size_t stride = element_size(type), first = card > data ? (card - data) / stride : 0;
    size_t last = end > data ? (end - data + stride - 1) / stride : 0;
    visit_element_slots(object, type, first, MINIMUM(last, element_count(object)), mark_slot, NULL);
}

static void rescan_card(char *card) {
    uint64_t bits = *bitmap_word(space.marks, card);
    Object *earlier = (bits & 1) == 0 ? old_find_marked_object(card) : NULL;
    if (earlier != NULL)
        rescan_object(earlier, card);
    for (; bits != 0; bits &= bits - 1)
        rescan_object((Object *)(card + __builtin_ctzll(bits) * 8), card);
}

static void rescan_some_cards(void) {
    char *cards[CARDS_PER_SLICE];
    size_t count = 0;
    while (count < CARDS_PER_SLICE && next_card < card_count) {
        uint8_t *stale = memchr(space.stale_cards + next_card, 1, card_count - next_card);
        next_card = stale == NULL ? card_count : (size_t)(stale - space.stale_cards) + 1;
        if (stale != NULL) {
            *stale = 0;
            cards[count++] = prefetch_card(next_card - 1, space.marks);
        }
    }
    // A card that goes stale again from here on stays so.
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (size_t index = 0; index < count; index++)
        rescan_card(cards[index]);
}

static bool has_work(void) {
    return marker_has_tasks(&marker) || next_card < card_count;
}

static void work_a_slice(void) {
    if (marker_has_tasks(&marker))
        marker_run(&marker, TASKS_PER_SLICE, mark_slot, NULL, NULL);
    else
        rescan_some_cards();
    STORE_RELEASE(shared.marked_bytes, marker.object_bytes);
}

static void *mark_in_background(UNUSED void *argument) {
    thread_become_helper("brisk marker");
    for (;;) {
        uint32_t round = LOAD_ACQUIRE(shared.round);
        pthread_mutex_lock(&shared.lock);
        while (has_work() && !LOAD_ACQUIRE(shared.is_wanted))
            work_a_slice();
        STORE_RELEASE(shared.is_idle, !has_work());
        pthread_mutex_unlock(&shared.lock);
        futex_wait(&shared.round, round, NO_DEADLINE);
    }
    return NULL;
}

// If the system refuses a thread, the pacing makes the pauses do all the marking.
void background_prepare(void) {
    static bool is_started;
    if (!is_started)
        is_started = thread_spawn(mark_in_background, NULL, 1);
}

static void take_marker(void) {
    STORE_RELEASE(shared.is_wanted, true);
    pthread_mutex_lock(&shared.lock);
    STORE_RELEASE(shared.is_wanted, false);
}

static void give_marker_back(void) {
    bool wakes = has_work();
    STORE_RELEASE(shared.is_idle, !wakes);
    pthread_mutex_unlock(&shared.lock);
    if (wakes) {
        __atomic_fetch_add(&shared.round, 1, __ATOMIC_SEQ_CST);
        futex_wake_all(&shared.round);
    }
}

bool background_is_idle(void) {
    return background_is_marking() && LOAD_ACQUIRE(shared.is_idle);
}

unsigned background_helping_pauses(void) {
    return background_is_marking() ? pace.help_count : 0;
}

size_t background_growth(void) {
    return background_is_marking() ? old.used - pace.used_at_start : pace.growth;
}

// What is promoted meanwhile may have to be marked too, or it would all be left to the last pause.
static size_t bytes_due(void) {
    size_t growth = background_growth(), head_start = pace.runway / HEAD_START_SHARE;
    if (growth >= pace.runway)
        return SIZE_MAX;
    double share = growth <= head_start ? 0 : (double)(growth - head_start) / (double)(pace.runway - head_start);
    return (size_t)(share * (double)(pace.expected_bytes + growth));
}

bool background_is_behind(void) {
    return LOAD_ACQUIRE(shared.marked_bytes) < bytes_due();
}

static void watch(size_t size) {
    space.watched_size = size;
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        thread->young_size = size;
}

static void mark_pinned(uintptr_t address) {
    Object *object = is_old((void *)address) ? old_find_object((void *)address) : NULL;
    if (object != NULL)
        marker_mark(&marker, object, false);
}

static void scan_young_object(Object *object) {
    visit_slots(object, header_type(*header_word(object)), mark_slot, NULL);
}

static bool survives(Object **slot) {
    return !is_in_heap(*slot) || !is_traced(*slot) || is_marked(*slot);
}

static void finish_marking(void) {
    while (has_work())
        work_a_slice();
}

static const Tracer tracer = {mark_slot, finish_marking, survives, .only_young = false};

// Stores into roots and young objects pass no barrier, so each attempt to end looks at them all again.
static void mark_roots(void) {
    const Resident *end = young.residents + young.resident_count;
    for (const Resident *resident = young.residents; resident < end; resident++)
        if (resident->is_settled)
            *bitmap_word(space.starts, resident->object) |= bitmap_bit(resident->object);
    for (const Resident *resident = young.residents; resident < end; resident++) {
        if (!resident->is_settled || is_marked(resident->object))
            scan_young_object(resident->object);
        else if (resident->is_pinned)
            marker_mark(&marker, resident->object, false);
    }
    area_visit_objects(young.survivors, scan_young_object);
    visit_roots(mark_slot, NULL);
    handles_visit_strong(&tracer);
    next_card = 0;
    card_count = old.block_count * (BLOCK_SIZE / CARD_SIZE);
}

void background_begin(size_t runway) {
    take_marker();
    marker_reset(&marker, space.task_stack);
    pace = (typeof(pace)){.used_at_start = old.used, .runway = runway, .expected_bytes = old.object_bytes};
    shared.marked_bytes = 0;
    watch(space.size);
    visit_pins(mark_pinned, false);
    handles_deflate_idle_monitors(true);
    mark_roots();
    give_marker_back();
}

static void stop_marking(void) {
    for (uint32_t index = 0; index < young.resident_count; index++) {
        const Object *object = young.residents[index].object;
        *bitmap_word(space.starts, object) = *bitmap_word(space.marks, object) = 0;
    }
    memset(space.stale_cards, 0, old.block_count * (BLOCK_SIZE / CARD_SIZE));
    next_card = card_count = 0;
    pace.growth = background_growth();
    watch(YOUNG_SIZE);
}

static void finish_collection(void) {
    handles_trace(&tracer);
    for (Resident *resident = young.residents; resident < young.residents + young.resident_count; resident++) {
        if (resident->is_settled && !is_marked(resident->object)) {
            young_unsettle(resident);
            young_clear_references(resident->object);
        }
    }
    stop_marking();
    old.object_bytes = old.large_bytes = 0;
    marker_hand_in(&marker);
    old_sweep();
}

bool background_advance(void) {
    bool is_idle = background_is_idle();
    if (!is_idle && !background_is_behind())
        return false;
    take_marker();
    visit_pins(mark_pinned, false);
    mark_roots();
    unsigned doublings = MINIMUM(pace.attempt_count, MOST_DOUBLINGS);
    uint64_t deadline = is_idle ? clock_now() + ((uint64_t)FIRST_ATTEMPT_NANOSECONDS << doublings) : 0;
    pace.attempt_count += is_idle;
    pace.help_count++;
    for (size_t due = bytes_due(); has_work() && (marker.object_bytes < due || clock_now() < deadline);)
        work_a_slice();
    bool has_ended = !has_work();
    if (has_ended)
        finish_collection();
    give_marker_back();
    return has_ended;
}

void background_abandon(void) {
    take_marker();
    stop_marking();
    marker_reset(&marker, space.task_stack);
    old_forget_marks();
    give_marker_back();
}
