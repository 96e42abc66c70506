// publish.c: the side tables, and the copy of the finished code into executable memory.
#include "base/region.h"
#include "jit/codegen/emitter.h"

static bool has_live_handler(const Emitter *emitter, const Region *region) {
    return region->kind == REGION_INSIDE_FILTER ||
           (region->handler != NULL && machine_block(emitter->machine, region->handler)->is_handler);
}

static uint16_t region_index(Emitter *emitter, Region *region) {
    while (region != NULL && !has_live_handler(emitter, region))
        region = region->parent;
    if (region == NULL)
        return NO_INDEX;
    if (region->mark == 0) {
        LIST_PUSH(emitter->machine->arena, emitter->regions, region);
        region->mark = emitter->regions.count;
        CHECK(region->mark <= NO_INDEX);
        region_index(emitter, region->parent);
    }
    return (uint16_t)(region->mark - 1);
}

static void add_site(Emitter *emitter, CodeSite site) {
    const CodeSite *last = &emitter->sites.items[emitter->sites.count - 1].site;
    if (last->il_offset != site.il_offset || last->inline_frame != site.inline_frame || last->region != site.region)
        LIST_PUSH(emitter->machine->arena, emitter->sites, (PendingSite){assembler_here(&emitter->assembler), site});
}

void record_site(Emitter *emitter) {
    const Node *node = emitter->instruction->node;
    add_site(emitter, (CodeSite){.il_offset = node->il_offset,
                                 .inline_frame = node->inline_frame,
                                 .region = region_index(emitter, emitter->block->block->region)});
}

void record_superseded_site(Emitter *emitter) {
    add_site(emitter, (CodeSite){.inline_frame = NO_INDEX, .region = NO_INDEX});
}

void *allocate_code_data(const Emitter *emitter, size_t size, size_t alignment) {
    return region_beside(emitter->machine->graph->owner, size, alignment);
}

CodeAddress place_code(Assembler *assembler, const void *owner, Tier tier, uint32_t *size) {
    *size = assembler_finish(assembler);
    CodeAddress start = code_allocate(owner, tier, *size);
    assembler_copy(assembler, region_writable(start), start);
    return start;
}

static void *take(char **next, size_t size) {
    void *memory = *next;
    *next += size;
    return memory;
}

static uint32_t block_offset(const Emitter *emitter, const Block *block) {
    return block == NULL ? 0 : assembler_offset(&emitter->assembler, machine_block(emitter->machine, block)->start);
}

static void write_regions(Emitter *emitter, CodeRegion *regions) {
    for (uint32_t index = 0; index < emitter->regions.count; index++) {
        const Region *region = emitter->regions.items[index];
        regions[index] = (CodeRegion){.kind = region->kind,
                                      .parent = region_index(emitter, region->parent),
                                      .inline_frame = region->inline_frame,
                                      .handler_offset = block_offset(emitter, region->handler),
                                      .filter_offset = block_offset(emitter, region->filter),
                                      .catch_type = region->catch_type};
    }
}

// The CodeInfo and its tables are one allocation, those with the strictest alignment first.
static CodeInfo *create_code_info(Emitter *emitter) {
    const Graph *graph = emitter->machine->graph;
    const Assembler *assembler = &emitter->assembler;
    uint32_t local_count = graph->loop_host != NULL ? graph->locals.count : 0;
    size_t frames_size = graph->inline_frames.count * sizeof(InlineFrame);
    size_t regions_size = emitter->regions.count * sizeof(CodeRegion);
    size_t sites_size = emitter->sites.count * sizeof(CodeSite);
    size_t restarts_size = emitter->restarts.count * sizeof(RestartRange);
    char *next = allocate_code_data(emitter,
                                    sizeof(CodeInfo) + frames_size + regions_size + sites_size + restarts_size +
                                        local_count * sizeof(int32_t),
                                    _Alignof(CodeInfo));
    CodeInfo *code = take(&next, sizeof(CodeInfo));
    InlineFrame *frames = take(&next, frames_size);
    CodeRegion *regions = take(&next, regions_size);
    CodeSite *sites = take(&next, sites_size);
    RestartRange *restarts = take(&next, restarts_size);
    int32_t *local_offsets = (int32_t *)next;

    for (uint32_t index = 0; index < graph->inline_frames.count; index++)
        frames[index] = graph->inline_frames.items[index];
    write_regions(emitter, regions);
    for (uint32_t index = 0; index < emitter->sites.count; index++) {
        sites[index] = emitter->sites.items[index].site;
        sites[index].offset = assembler_offset(assembler, emitter->sites.items[index].position);
    }
    for (uint32_t index = 0; index < emitter->restarts.count; index++)
        restarts[index] = (RestartRange){assembler_offset(assembler, emitter->restarts.items[index].start),
                                         assembler_offset(assembler, emitter->restarts.items[index].end)};
    for (uint32_t index = 0; index < local_count; index++)
        local_offsets[index] = emitter->machine->frame.local_positions[index] - emitter->locals_top;

    *code = (CodeInfo){.method = graph->method,
                       .tier = graph->tier,
                       .is_hurried = graph->is_hurried,
                       .is_continuation = graph->loop != NULL,
                       .saved_registers = (uint16_t)emitter->saved_registers,
                       .region_count = (uint16_t)emitter->regions.count,
                       .inline_frame_count = (uint16_t)graph->inline_frames.count,
                       .spills_end = (uint32_t)emitter->locals_top,
                       .site_count = emitter->sites.count,
                       .restart_count = emitter->restarts.count,
                       .sites = sites,
                       .regions = regions,
                       .inline_frames = frames,
                       .restarts = restarts,
                       .local_offsets = graph->loop_host != NULL ? local_offsets : NULL};
    return code;
}

const CodeInfo *publish_method(Emitter *emitter) {
    const Graph *graph = emitter->machine->graph;
    uint32_t size;
    CodeAddress start = place_code(&emitter->assembler, graph->owner, graph->tier, &size);
    for (uint32_t index = 0; index < emitter->table_entries.count; index++) {
        PendingTableEntry pending = emitter->table_entries.items[index];
        *pending.entry = start + assembler_offset(&emitter->assembler, *pending.target);
    }
    for (uint32_t index = 0; index < emitter->resume_points.count; index++) {
        PendingResumePoint pending = emitter->resume_points.items[index];
        *pending.offset = assembler_offset(&emitter->assembler, pending.position);
    }
    if (graph->loop_host != NULL)
        graph->loop_host->scratch_words = emitter->machine->frame.scratch_slots << emitter->spill_top / 8;
    CodeInfo *code = create_code_info(emitter);
    code->start = start;
    code->size = size;
    code_publish(code);
    return code;
}
