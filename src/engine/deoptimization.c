// Takes an exit of optimized code (code/exit.h): rebuilds what the optimizer removed, and fills the buffer from which
// baseline code goes on. Every reference involved is on the stack throughout, so nothing moves.
#include "base/options.h"
#include "base/statistics.h"
#include "engine/compilation.h"
#include "engine/engine.h"
#include "engine/tiering.h"
#include "engine/x64/stubs.h"
#include "heap/heap.h"
#include "heap/monitor.h"

enum { SAMPLING_INTERVAL = 499, LONGEST_STRESS_INTERVAL = 1000 };

typedef struct {
    const Exit *exit;
    const ExitRegisters *registers;
    char *frame, *buffer;
    Object **objects; // By local. They are allocated only after the fields have been filled once.
    uint32_t next_value;
} Rebuilder;

static char *address_of(const Rebuilder *rebuilder, int32_t place) {
    return (place > 0 ? rebuilder->buffer : rebuilder->frame) + place;
}

static void read_value(const Rebuilder *rebuilder, const ExitValue *value, void *destination) {
    intptr_t word = value->source == SOURCE_ADDRESS ? (intptr_t)address_of(rebuilder, value->where) : value->where;
    const void *source = &word;
    if (value->source == SOURCE_REGISTER && value->where < REGISTER_COUNT)
        source = &rebuilder->registers->general[value->where];
    else if (value->source == SOURCE_REGISTER)
        source = rebuilder->registers->vectors[value->where - REGISTER_COUNT];
    else if (value->source == SOURCE_FRAME)
        source = rebuilder->frame + value->where;
    else if (value->source == SOURCE_LITERAL)
        source = (const void *)word;
    memcpy(destination, source, value->size);
}

// A pointer into the stand-in of a removed object becomes one into the real object.
static void copy_value(const Rebuilder *rebuilder, const ExitValue *value, void *destination) {
    read_value(rebuilder, value, destination);
    for (uint32_t index = 0; rebuilder->objects != NULL && index < rebuilder->exit->local_count; index++) {
        const ExitLocal *local = &rebuilder->exit->locals[index];
        uintptr_t pointer;
        if (!local->is_object || value->size != sizeof pointer)
            continue;
        memcpy(&pointer, destination, sizeof pointer);
        uintptr_t offset = pointer - (uintptr_t)address_of(rebuilder, local->place);
        pointer = (uintptr_t)rebuilder->objects[index] + offset;
        if (offset < local->size)
            memcpy(destination, &pointer, sizeof pointer);
    }
}

static void fill_shadows(const Rebuilder *rebuilder) {
    const Exit *exit = rebuilder->exit;
    for (uint32_t index = 0; index < exit->local_count; index++) {
        if (exit->locals[index].place > 0)
            memset(address_of(rebuilder, exit->locals[index].place), 0, exit->locals[index].size);
    }
    for (uint32_t index = 0; index < exit->value_count; index++) {
        if (exit->values[index].destination != 0)
            copy_value(rebuilder, &exit->values[index], address_of(rebuilder, exit->values[index].destination));
    }
}

static Array *stand_in(const Rebuilder *rebuilder, uint32_t index) {
    const ExitLocal *local = &rebuilder->exit->locals[index];
    Array *object = (Array *)address_of(rebuilder, local->place);
    return local->is_object && object->header.type != 0 ? object : NULL;
}

// Objects may point at each other, so all exist before any is filled.
static bool rebuild_objects(Rebuilder *rebuilder, Object **objects) {
    for (uint32_t index = 0; index < rebuilder->exit->local_count; index++) {
        const Array *model = stand_in(rebuilder, index);
        Type *type = model != NULL ? object_type(&model->header) : NULL;
        objects[index] = NULL;
        if (type != NULL)
            TRY(objects[index] =
                    type_is_array(type) ? (Object *)helper_new_array(type, model->length) : helper_new_object(type));
    }
    rebuilder->objects = objects;
    fill_shadows(rebuilder);
    for (uint32_t index = 0; index < rebuilder->exit->local_count; index++) {
        Array *model = stand_in(rebuilder, index);
        if (model == NULL)
            continue;
        const Type *type = object_type(&model->header);
        size_t size = type_is_array(type) ? array_allocation_size(type, model->length) : type->allocation_size;
        heap_move_with_references(object_fields(objects[index]), object_fields(&model->header),
                                  align_up(size, sizeof(void *)) - sizeof(Object));
        for (uint32_t entries = model->header.sync; entries > 0; entries--)
            CHECK(monitor_try_enter(objects[index]));
    }
    return true;
}

// Returns the end of the site's part of the buffer.
static char *fill_buffer(Rebuilder *rebuilder, const ResumeSite *site) {
    char *next = site->caller != NULL ? fill_buffer(rebuilder, site->caller) : rebuilder->buffer;
    *(CodeAddress *)next = LOAD_ACQUIRE(site->resumption);
    next += sizeof(CodeAddress);
    for (uint32_t left = site->value_count; left > 0;) {
        const ExitValue *value = &rebuilder->exit->values[rebuilder->next_value++];
        if (value->destination != 0)
            continue;
        copy_value(rebuilder, value, next);
        next += exit_slot_size(value->size);
        left--;
    }
    return next;
}

// Racing threads may each compile one; either will do.
static bool compile_resumptions(ResumeSite *site) {
    for (; site != NULL; site = site->caller) {
        const CodeInfo *code;
        Error error;
        if (LOAD_ACQUIRE(site->resumption) != 0)
            continue;
        if (!compile_resumption(site, &code, &error)) {
            engine_raise(&error);
            return false;
        }
        STORE_RELEASE(site->resumption, code->start);
    }
    return true;
}

static void choose_next_stress_exit(void) {
    static _Thread_local uint32_t seed;
    seed = seed * 1664525 + 1013904223;
    current_thread->exit_countdown = (int32_t)((seed >> 8) % LONGEST_STRESS_INTERVAL);
}

// The superseded frame may stay for long, and the collector goes on scanning it. All that it still needs are its locals
// and the registers that it has saved for its caller.
static void clear_superseded_values(const CodeInfo *code, char *frame, ExitRegisters *registers) {
    uint32_t saved_size = 0;
    for (unsigned rest = code->saved_registers; rest != 0; rest &= rest - 1, saved_size += sizeof(uintptr_t))
        registers->general[__builtin_ctz(rest)] = 0;
    memset(frame - code->spills_end, 0, code->spills_end - saved_size);
}

uintptr_t helper_exit(const Exit *exit, ExitRegisters *registers, char *buffer, CodeAddress return_address) {
    statistic_add(STATISTIC_EXITS, 1);
    if (options.stress_deopt)
        choose_next_stress_exit();
    else if (exit->innermost->is_sampled)
        current_thread->exit_countdown = SAMPLING_INTERVAL;
    memset(buffer, 0, exit->buffer_size);
    const CodeInfo *code = code_find(return_address - 1);
    tiering_exit_was_taken(code, exit);
    TRY(compile_resumptions(exit->innermost));
    Rebuilder rebuilder = {exit, registers, (char *)registers->general[FRAME_POINTER_REGISTER], buffer, NULL, 0};
    Object *objects[exit->local_count + 1];
    fill_shadows(&rebuilder);
    TRY(rebuild_objects(&rebuilder, objects));
    fill_buffer(&rebuilder, exit->innermost);
    clear_superseded_values(code, rebuilder.frame, registers);
    return true;
}
