// stubs.h: the engine's assembly routines, and the offsets that they rely on. stubs.S includes this file too.
#pragma once

#define THREAD_PENDING_OFFSET 24
#define TYPE_TRAITS_OFFSET 8
#define TYPE_IS_INTERFACE 2
#define TYPE_HAS_FIXED_INTERFACES 0x400000
#define TYPE_ELEMENT_OFFSET 40
#define ENTRY_FRAME_POINTER_OFFSET 0
#define REGISTERS_ADDRESS_OFFSET 128
#define REGISTERS_SIZE 144
#define EXIT_REGISTERS_SIZE 640
#define CELL_TABLE_OFFSET 8
#define TABLE_HASH_FACTOR 0x61C88647
#define TABLE_HASH_SHIFT 13
#define LOOP_STATE_OFFSET 24
#define LOOP_CONTINUATION_OFFSET 16
#define PROFILE_ENTRIES_OFFSET 12
#define PROFILE_ENTRY_COUNT 12
// An access below this address is the use of a null reference.
#define NULL_AREA_SIZE 65536

#ifndef __ASSEMBLER__

#include "code/dispatch_cell.h"
#include "code/exit.h"
#include "code/helpers.h"
#include "code/method_code.h"
#include "code/profile.h"
#include "engine/entry_frame.h"

enum { FRAME_POINTER_REGISTER = 5, REGISTER_COUNT = 16 };

// A frame's state, for unwinding: the callee-saved registers by encoding number, and an address inside the instruction
// that the frame has come to.
typedef struct {
    uintptr_t general[REGISTER_COUNT];
    CodeAddress address;
} Registers;

// Every register, at an exit of optimized code.
typedef struct {
    char vectors[REGISTER_COUNT][32];
    uintptr_t general[REGISTER_COUNT];
} ExitRegisters;

_Static_assert(offsetof(Thread, pending_exception) == THREAD_PENDING_OFFSET, "stubs.S");
_Static_assert(offsetof(Type, traits) == TYPE_TRAITS_OFFSET, "stubs.S");
_Static_assert(TYPE_IS_INTERFACE == TRAIT_INTERFACE && TYPE_HAS_FIXED_INTERFACES == TRAIT_FIXED_INTERFACES, "stubs.S");
_Static_assert(offsetof(Type, element) == TYPE_ELEMENT_OFFSET, "stubs.S");
_Static_assert(offsetof(EntryFrame, frame_pointer) == ENTRY_FRAME_POINTER_OFFSET, "stubs.S");
_Static_assert(offsetof(Registers, address) == REGISTERS_ADDRESS_OFFSET, "stubs.S");
_Static_assert(sizeof(Registers) <= REGISTERS_SIZE, "stubs.S");
_Static_assert(sizeof(ExitRegisters) == EXIT_REGISTERS_SIZE && offsetof(Exit, buffer_size) == 0, "stubs.S");
_Static_assert(offsetof(DispatchCell, table) == CELL_TABLE_OFFSET, "stubs.S");
_Static_assert(offsetof(DispatchTable, slots) == 8, "stubs.S");
_Static_assert(TABLE_HASH_FACTOR == DISPATCH_HASH_FACTOR && TABLE_HASH_SHIFT == DISPATCH_HASH_SHIFT, "stubs.S");
_Static_assert(offsetof(LoopSite, state) == LOOP_STATE_OFFSET && offsetof(LoopState, heat.countdown) == 0, "stubs.S");
_Static_assert(offsetof(LoopState, continuation) == LOOP_CONTINUATION_OFFSET, "stubs.S");
_Static_assert(offsetof(ValueProfile, entries) == PROFILE_ENTRIES_OFFSET, "stubs.S");
_Static_assert(VALUE_PROFILE_SIZE == PROFILE_ENTRY_COUNT, "stubs.S");

// Set at boot.
extern bool stubs_use_avx;
extern const Type *stubs_object_type;

// Both record their frame in the entry frame, and return 0 if an exception is unwound to it.
uintptr_t stub_call_managed(CodeAddress target, const uintptr_t arguments[8], EntryFrame *entry);
int32_t stub_call_filter(CodeAddress filter, uintptr_t frame_pointer, Object *exception, EntryFrame *entry);
NO_RETURN void stub_return_to_entry(const EntryFrame *entry);
NO_RETURN void stub_enter_handler(const Registers *registers, CodeAddress handler, Object *exception, uintptr_t token);

// These have the conventions of code/helpers.h, so C only takes their addresses. Columns: helper, routine.
#define ASSEMBLY_HELPERS(X)                            \
    X(THROW, stub_throw)                               \
    X(RETHROW, stub_rethrow)                           \
    X(RESUME_UNWIND, stub_resume_unwind)               \
    X(THROW_ERROR, stub_throw_error)                   \
    X(THROW_PENDING, stub_throw_pending)               \
    X(THROW_INVALID_CAST, stub_throw_invalid_cast)     \
    X(NEW_OBJECT, stub_new_object)                     \
    X(NEW_ARRAY, stub_new_array)                       \
    X(IS_INSTANCE, stub_is_instance)                   \
    X(IS_INSTANCE_OF_HANDLE, stub_is_instance)         \
    X(CHECK_CAST, stub_check_cast)                     \
    X(CHECK_UNBOX, stub_check_unbox)                   \
    X(CHECK_ARRAY_STORE, stub_check_array_store)       \
    X(MOVE_WITH_REFERENCES, stub_move_with_references) \
    X(MOVE_BYTES, stub_move_bytes)                     \
    X(FILL_BYTES, stub_fill_bytes)                     \
    X(VIRTUAL_ENTRY_POINT, stub_virtual_entry_point)   \
    X(ENTER_FROM_NATIVE, stub_enter_from_native)       \
    X(ALLOCATE_OBJECT, stub_allocate_object)           \
    X(ALLOCATE_ARRAY, stub_allocate_array)             \
    X(INITIALIZE_CLASS, stub_initialize_class)         \
    X(LOAD_LITERAL, stub_load_literal)                 \
    X(LOAD_TYPE_OBJECT, stub_load_type_object)         \
    X(LOAD_NATIVE_FUNCTION, stub_load_native_function) \
    X(HOT_METHOD, stub_hot_method)                     \
    X(SAMPLE_METHOD, stub_sample_method)               \
    X(HOT_LOOP, stub_hot_loop)                         \
    X(PROFILE_VALUE, stub_profile_value)               \
    X(WAIT_FOR_COLLECTION, stub_wait_for_collection)   \
    X(DISPATCH_MISS, stub_dispatch_miss)               \
    X(FIRST_CALL, stub_first_call)                     \
    X(SLOT_MISS, stub_slot_miss)                       \
    X(EXIT, stub_exit)

#define AS_DECLARATION(helper, routine) void routine(void);
ASSEMBLY_HELPERS(AS_DECLARATION)
#undef AS_DECLARATION
void stub_throw_null_reference(void);

// What the routines call. Those that throw get the thrower's registers and never return.
NO_RETURN void unwind_throw(Object *thrown, uintptr_t unused, Registers *registers);
NO_RETURN void unwind_rethrow(Object *thrown, uintptr_t unused, Registers *registers);
NO_RETURN void unwind_resume(Object *exception, uintptr_t token, Registers *registers);
NO_RETURN void unwind_throw_error(ErrorKind kind, const char *message, Registers *registers);
NO_RETURN void unwind_throw_pending(uintptr_t first, uintptr_t second, Registers *registers);
NO_RETURN void unwind_throw_invalid_cast(Object *object, Type *target, Registers *registers);

typedef enum { VERDICT_THREW = -1, VERDICT_NOT_INSTANCE, VERDICT_INSTANCE } InstanceVerdict;
InstanceVerdict helper_is_instance(Object *object, uintptr_t type_handle);

// These give 0 when they have left an exception pending.
Object *helper_new_object(Type *type);
Array *helper_new_array(Type *type, int64_t length);
Array *helper_allocate_array(uint64_t type_and_length);
uintptr_t helper_check_cast(Object *object, Type *type);
uintptr_t helper_check_unbox(Object *object, Type *type);
uintptr_t helper_check_array_store(Array *array, Object *value);
uintptr_t helper_initialize_class(Type *type);
void *helper_load_native_function(Method *method);
CodeAddress helper_virtual_entry_point(Object *receiver, Method *declared);
uintptr_t helper_exit(const Exit *exit, ExitRegisters *registers, char *buffer, CodeAddress return_address);
CodeAddress helper_first_call(Method *method);
CodeAddress helper_slot_miss(uint32_t slot, Object *receiver);
CodeAddress helper_dispatch_miss(DispatchCell *cell, Object *receiver);

// Every slow path that may run between two arbitrary instructions goes through this: CoreLib reads errno long after the
// call that set it.
uintptr_t helper_keeping_errno(uintptr_t first, uintptr_t second, uintptr_t (*function)(uintptr_t, uintptr_t));

#endif
