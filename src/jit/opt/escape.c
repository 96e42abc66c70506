#include "jit/opt/escape.h"

#include "heap/object.h"
#include "jit/opt/calls.h"
#include "jit/opt/passes.h"

enum { LARGEST_REMOVED_OBJECT = 400, MAXIMUM_SLOTS = 32, MAXIMUM_DELAYED_COPIES = 6 };

// An allocation is delayed only if that saves this share of its runs.
#define LEAST_SAVING 0.25F

uint32_t removable_size(Node *allocation) {
    size_t size = align_up(allocation->class_type->allocation_size, sizeof(void *));
    if (allocation->opcode == OP_NEW_ARRAY) {
        const Node *length = node_input(allocation, 0);
        // A string is allocated like an array, but is read as if it never changed.
        size = node_is_constant(length) && length->integer >= 0 && type_is_array(allocation->class_type)
                   ? array_allocation_size(allocation->class_type, (size_t)length->integer)
                   : SIZE_MAX;
    }
    return size <= LARGEST_REMOVED_OBJECT ? (uint32_t)size : 0;
}

static TrackedObject *representative(TrackedObject *object) {
    while (object->representative != NULL)
        object = object->representative;
    return object;
}

static bool is_address_within(const Node *node) {
    return node->opcode == OP_ASSUME || node->opcode == OP_OFFSET_ADDRESS || node->opcode == OP_ELEMENT_ADDRESS;
}

typedef LIST_OF(TrackedObject *) ObjectList;

static void track(EscapeAnalysis *analysis, ObjectList *objects, Node *node) {
    TrackedObject *object = ARENA_NEW(analysis->arena, TrackedObject);
    object->node = node;
    node_table_set(&analysis->objects, node, object);
    LIST_PUSH(analysis->arena, *objects, object);
}

static bool is_phi_of_objects(const EscapeAnalysis *analysis, Node *phi) {
    for (uint32_t index = 0; index < phi->input_count; index++) {
        Node *input = node_operand(phi, index);
        TRY(node_is_integer(input, 0) || tracked_object(analysis, input) != NULL);
    }
    return true;
}

// Starts from all phis of references, and drops those that anything else flows into.
static ObjectList find_objects(EscapeAnalysis *analysis) {
    ObjectList objects = {0};
    bool has_allocation = false;
    FOR_EACH_BLOCK (analysis->graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            has_allocation |= node_is_allocation(node);
            if (node_is_allocation(node) || (node->opcode == OP_PHI && node->type == SCALAR_REF))
                track(analysis, &objects, node);
        }
    }
    for (uint32_t count = 0; count != objects.count && has_allocation;) {
        count = objects.count;
        objects.count = 0;
        for (uint32_t index = 0; index < count; index++) {
            Node *node = objects.items[index]->node;
            if (node->opcode == OP_PHI && !is_phi_of_objects(analysis, node))
                node_table_set(&analysis->objects, node, NULL);
            else
                objects.items[objects.count++] = objects.items[index];
        }
    }
    return has_allocation ? objects : (ObjectList){0};
}

static void form_webs(EscapeAnalysis *analysis, const ObjectList *objects) {
    for (uint32_t index = 0; index < objects->count; index++) {
        Node *node = objects->items[index]->node;
        for (uint32_t input = 0; node->opcode == OP_PHI && input < node->input_count; input++) {
            TrackedObject *other = tracked_object(analysis, node_operand(node, input));
            if (other != NULL && representative(other) != representative(objects->items[index]))
                representative(objects->items[index])->representative = representative(other);
        }
    }
    for (uint32_t index = 0; index < objects->count; index++) {
        TrackedObject *object = objects->items[index], *first = representative(object);
        if (first->web == NULL) {
            first->web = ARENA_NEW(analysis->arena, Web);
            LIST_PUSH(analysis->arena, analysis->webs, first->web);
        }
        object->web = first->web;
        object->web->has_phis |= object->node->opcode == OP_PHI;
        LIST_PUSH(analysis->arena, object->web->objects, object);
    }
}

static ObjectUse locate_use(Node *user, uint32_t input) {
    ObjectUse use = {user, input, 0, true};
    for (Node *address = node_input(user, input); is_address_within(address); address = node_input(address, 0)) {
        use.offset += address->opcode == OP_ASSUME ? 0 : address->memory.offset;
        use.is_offset_known &= address->opcode != OP_ELEMENT_ADDRESS;
    }
    return use;
}

static void collect_uses(EscapeAnalysis *analysis) {
    FOR_EACH_BLOCK (analysis->graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            if (is_address_within(node))
                node_table_set(&analysis->objects, node, tracked_object(analysis, node->inputs[0]));
        }
    }
    FOR_EACH_BLOCK (analysis->graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            for (uint32_t index = is_address_within(node); index < node->input_count; index++) {
                TrackedObject *object = tracked_object(analysis, node->inputs[index]);
                if (object != NULL)
                    LIST_PUSH(analysis->arena, object->uses, locate_use(node, index));
            }
        }
    }
}

static void keep(Web *web, Reason reason) {
    web->reason = web->is_kept ? web->reason : reason;
    web->is_kept = true;
}

static void note_store(EscapeAnalysis *analysis, TrackedObject *object, const ObjectUse *use) {
    Web *web = object->web;
    Slot slot = {use->offset + use->user->memory.offset, use->user->memory.scalar};
    web->is_changed_later |= use->user->block != object->node->block || object->node->opcode == OP_PHI;
    for (uint32_t index = 0; index < web->slots.count; index++) {
        if (web->slots.items[index].offset == slot.offset && web->slots.items[index].scalar == slot.scalar)
            return;
    }
    if (use->user->opcode == OP_STORE && use->is_offset_known && web->slots.count < MAXIMUM_SLOTS)
        LIST_PUSH(analysis->arena, web->slots, slot);
    else
        web->has_unknown_accesses = true;
}

// A delegate to a static method points at itself. That is no escape if nothing reads the field back.
static bool is_unread_self_reference(const EscapeAnalysis *analysis, const TrackedObject *object, Node *store) {
    ObjectUse destination = locate_use(store, 0);
    TRY(tracked_object(analysis, store->inputs[0]) == object && destination.is_offset_known && !object->web->has_phis);
    for (uint32_t index = 0; index < object->uses.count; index++) {
        const ObjectUse *use = &object->uses.items[index];
        if (use->user->opcode == OP_LOAD)
            TRY(use->is_offset_known &&
                use->offset + use->user->memory.offset != destination.offset + store->memory.offset);
        else
            TRY(use->user->opcode == OP_STORE && (use->input == 0 || use->user == store));
    }
    return true;
}

// A comparison needs no real object if the answer is plain: against null, or against something outside the web.
static bool is_plain_comparison(const EscapeAnalysis *analysis, const TrackedObject *object, const ObjectUse *use) {
    Node *other = node_input(use->user, 1 - use->input);
    const TrackedObject *other_object = tracked_object(analysis, other);
    TRY(use->user->condition <= CONDITION_NOT_EQUAL && use->offset == 0 && use->is_offset_known);
    if (node_is_integer(other, 0))
        return true;
    return (other_object == NULL || other_object->web != object->web) && other->type == SCALAR_REF &&
           node_is_never_null(object->node);
}

static bool needs_real_object(EscapeAnalysis *analysis, TrackedObject *object, const ObjectUse *use) {
    Node *user = use->user;
    switch (user->opcode) {
    case OP_STORE:
        if (use->input == 1)
            return !is_unread_self_reference(analysis, object, user);
        note_store(analysis, object, use);
        return false;
    case OP_COPY_BLOCK:
    case OP_ZERO_BLOCK:
        object->web->has_unknown_accesses = true;
        return false;
    case OP_LOAD:
        object->web->has_unknown_accesses |= !use->is_offset_known;
        return false;
    case OP_CALL:
        object->web->is_locked |= call_lock_change(user) != 0;
        return call_lock_change(user) == 0;
    case OP_STATE:
    case OP_EXIT:
        object->web->is_in_exit = true;
        return false;
    case OP_LENGTH:
    case OP_LOAD_CLASS:
    case OP_CHECK_NULL:
    case OP_KEEP_ALIVE:
        return false;
    case OP_COMPARE:
        return !is_plain_comparison(analysis, object, use);
    case OP_PHI:
        return tracked_object(analysis, user) == NULL;
    default:
        return true;
    }
}

static Reason reason_for_escape(const Node *user) {
    switch (user->opcode) {
    case OP_CALL:
    case OP_TAIL_CALL:
        return REASON_ALLOCATION_KEPT_PASSED;
    case OP_STORE:
    case OP_STORE_LOCAL:
    case OP_CHECK_ARRAY_STORE:
        return REASON_ALLOCATION_KEPT_STORED;
    case OP_RETURN:
        return REASON_ALLOCATION_KEPT_RETURNED;
    case OP_PHI:
        return REASON_ALLOCATION_KEPT_MERGED;
    default:
        return REASON_ALLOCATION_KEPT_USED;
    }
}

static void mark_live(BlockList *pending, Arena *arena, const TrackedObject *object, Block *block, bool *is_live_in) {
    if (block != object->node->block && !is_live_in[block->id]) {
        is_live_in[block->id] = true;
        LIST_PUSH(arena, *pending, block);
    }
}

// The blocks at whose start the object may still be used. A handler can be reached from every block of its region.
static bool *find_live_blocks(const EscapeAnalysis *analysis, const TrackedObject *object) {
    bool *is_live_in = ARENA_ZEROED(analysis->arena, bool, analysis->graph->block_count);
    BlockList pending = {0};
    for (uint32_t index = 0; index < object->uses.count; index++)
        mark_live(&pending, analysis->arena, object, block_of_use(&object->uses.items[index]), is_live_in);
    while (pending.count > 0) {
        Block *block = pending.items[--pending.count];
        for (uint32_t index = 0; index < block->predecessors.count; index++)
            mark_live(&pending, analysis->arena, object, block_predecessor(block, index), is_live_in);
        if (!block_is_handler(block))
            continue;
        FOR_EACH_BLOCK (analysis->graph, other) {
            if (other->region != NULL && region_encloses(block_predecessor(block, 0)->last->region, other->region))
                mark_live(&pending, analysis->arena, object, other, is_live_in);
        }
    }
    return is_live_in;
}

// Whether the object goes into a phi and lives on, or into two at once, so that two Locals would stand for it.
static bool has_second_name(const EscapeAnalysis *analysis, const TrackedObject *object) {
    const bool *is_live_in = NULL;
    for (uint32_t index = 0; index < object->uses.count; index++) {
        const ObjectUse *use = &object->uses.items[index];
        if (use->user->opcode != OP_PHI)
            continue;
        is_live_in = is_live_in != NULL ? is_live_in : find_live_blocks(analysis, object);
        if (is_live_in[use->user->block->id])
            return true;
        FOR_EACH_PHI (use->user->block, phi) {
            if (phi != use->user && node_operand(phi, use->input) == object->node)
                return true;
        }
    }
    return false;
}

// The real object serves every use in the blocks that `start` dominates. No path may lead from those back to the Local.
static bool stays_real_from(const EscapeAnalysis *analysis, const TrackedObject *object, const Block *start) {
    const bool *is_live_in = find_live_blocks(analysis, object);
    FOR_EACH_BLOCK (analysis->graph, block) {
        if (!block_dominates(start, block) || !is_live_in[block->id])
            continue;
        for (uint32_t edge = 0; edge < block->successors.count; edge++) {
            const Block *successor = block_successor(block, edge);
            TRY(!is_live_in[successor->id] || (successor != start && block_dominates(start, successor)));
        }
        for (const Region *region = block->region; region != NULL; region = region->parent)
            TRY(region->handler == NULL || !is_live_in[region->handler->id] || block_dominates(start, region->handler));
    }
    for (uint32_t index = 0; index < object->uses.count; index++) {
        const ObjectUse *use = &object->uses.items[index];
        TRY(use->user->opcode != OP_PHI || tracked_object(analysis, use->user) == NULL ||
            !block_dominates(start, block_of_use(use)));
    }
    return true;
}

// Keeps, of an object's escapes, only those in blocks that no other escape dominates.
static void reduce_to_first_escapes(Web *web) {
    for (uint32_t index = web->escapes.count; index-- > 0;) {
        const Escape *escape = &web->escapes.items[index];
        for (uint32_t other = 0; other < web->escapes.count; other++) {
            const Escape *rival = &web->escapes.items[other];
            if (other != index && rival->object == escape->object &&
                block_dominates(block_of_use(&rival->use), block_of_use(&escape->use))) {
                web->escapes.items[index] = web->escapes.items[--web->escapes.count];
                break;
            }
        }
    }
}

static bool can_delay(const EscapeAnalysis *analysis, Web *web) {
    enum { MAXIMUM_ESCAPES = 40 };
    TRY(!web->has_unknown_accesses && !web->is_locked && web->escapes.count <= MAXIMUM_ESCAPES);
    reduce_to_first_escapes(web);
    float allocated = 0, escaped = 0;
    for (uint32_t index = 0; index < web->objects.count; index++) {
        const Node *node = web->objects.items[index]->node;
        allocated += node->opcode != OP_PHI ? node->block->frequency : 0;
    }
    for (uint32_t index = 0; index < web->escapes.count; index++) {
        const Escape *escape = &web->escapes.items[index];
        Node *node = escape->object->node;
        TRY((node->flags & NODE_EXACT_CLASS) != 0 && node_is_never_null(node) &&
            block_of_use(&escape->use) != node->block);
        TRY(node->opcode != OP_PHI || !type_is_array(node->known_class));
        escaped += block_of_use(&escape->use)->frequency;
    }
    TRY(escaped < allocated * (1 - LEAST_SAVING) && web->escapes.count <= MAXIMUM_DELAYED_COPIES);
    for (uint32_t index = 0; index < web->escapes.count; index++)
        TRY(stays_real_from(analysis, web->escapes.items[index].object, block_of_use(&web->escapes.items[index].use)));
    return true;
}

static void judge(EscapeAnalysis *analysis, Web *web) {
    for (uint32_t index = 0; index < web->objects.count; index++) {
        TrackedObject *object = web->objects.items[index];
        uint32_t size = object->node->opcode == OP_PHI ? OBJECT_FIELDS_OFFSET : removable_size(object->node);
        if (size == 0)
            keep(web, REASON_ALLOCATION_KEPT_SIZE);
        web->size = MAXIMUM(web->size, size);
        for (uint32_t position = 0; position < object->uses.count; position++) {
            if (needs_real_object(analysis, object, &object->uses.items[position]))
                LIST_PUSH(analysis->arena, web->escapes, (Escape){object, object->uses.items[position]});
        }
    }
    if (!web->is_kept && web->escapes.count > 0) {
        web->escaping_user = web->escapes.items[0].use.user;
        if (!can_delay(analysis, web))
            keep(web, reason_for_escape(web->escaping_user));
    }
    if (web->has_phis && (web->has_unknown_accesses || web->is_locked))
        keep(web, REASON_ALLOCATION_KEPT_MERGED);
    // Two copies of an object that never changes, and whose identity is never seen, do no harm.
    bool needs_one_name = web->has_phis && (web->is_changed_later || web->is_in_exit || web->escapes.count > 0);
    for (uint32_t index = 0; needs_one_name && !web->is_kept && index < web->objects.count; index++) {
        if (has_second_name(analysis, web->objects.items[index]))
            keep(web, REASON_ALLOCATION_KEPT_MERGED);
    }
}

EscapeAnalysis analyze_escapes(Graph *graph, Arena *scratch) {
    EscapeAnalysis analysis = {.graph = graph, .arena = scratch, .objects = node_table_create(graph, scratch)};
    graph_compute_dominators(graph);
    ObjectList objects = find_objects(&analysis);
    if (objects.count == 0)
        return analysis;
    form_webs(&analysis, &objects);
    collect_uses(&analysis);
    for (uint32_t index = 0; index < analysis.webs.count; index++)
        judge(&analysis, analysis.webs.items[index]);
    return analysis;
}

static void explain_kept(Graph *graph, Node *allocation, const Web *web) {
    const Node *user = web->escaping_user;
    const char *place = NULL;
    if (web->reason == REASON_ALLOCATION_KEPT_PASSED && user->call->method != NULL)
        place = arena_format(graph->arena, ", to %s", method_display_name(graph->arena, user->call->method));
    else if (web->reason == REASON_ALLOCATION_KEPT_STORED && user->opcode == OP_STORE && user->memory.field != NULL)
        place = arena_format(graph->arena, ", in %s", user->memory.field->name);
    explain(graph, allocation, web->reason, "%s%s", type_display_name(graph->arena, allocation->class_type),
            place != NULL ? place : "");
}

void explain_allocations(Graph *graph) {
    Arena scratch = {0};
    EscapeAnalysis analysis = analyze_escapes(graph, &scratch);
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            if (node_is_allocation(node) && tracked_object(&analysis, node)->web->is_kept)
                explain_kept(graph, node, tracked_object(&analysis, node)->web);
        }
    }
    arena_release(&scratch);
}
