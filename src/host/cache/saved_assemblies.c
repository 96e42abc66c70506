#include "host/cache/saved_assemblies.h"

#include "base/lock.h"
#include "base/region.h"
#include "corelib/corelib.h"
#include "corelib/reflection/reflection.h"
#include "heap/values.h"
#include "host/wrapper.h"
#include "types/known.h"
#include "types/loader.h"
#include "types/thunks.h"

typedef struct {
    Assembly *assembly;
    uint32_t time; // How many methods had been entered when a cold run would have loaded it.
} Arrival;

static Lock lock; // Guards the arena and the lists.
static Arena arena;
static LIST_OF(Method *) entered;
static LIST_OF(Arrival) arrivals; // Of saved assemblies, earliest first.
static uint32_t scanned_count;
static __thread uint32_t time_of_scanned_method;
static bool has_listener;

// Binding an assembly that is there announces it, once.
static void announce(Assembly *assembly) {
    Assembly *bound;
    Error error;
    if (assembly != NULL && assembly != assembly_corelib() && !LOAD_ACQUIRE(assembly->state->is_announced))
        (void)!assembly_bind(assembly->context, &assembly->name, NULL, &bound, &error);
}

static void announce_type(const Type *type);

static void announce_types(TypeList list) {
    for (uint32_t index = 0; index < list.count; index++)
        announce_type(list.types[index]);
}

static void announce_type(const Type *type) {
    if (type->element != NULL) {
        announce_type(type->element);
        return;
    }
    announce_types(type->arguments);
    for (; type != NULL; type = type->parent)
        announce(type->assembly);
}

// Any other kind of TypeSpec gives 0.
static uint32_t instantiated_type(const Image *image, uint32_t row) {
    Reader reader = reader_of(metadata_blob(image, COLUMN_TYPE_SPEC_SIGNATURE, row));
    uint8_t element, kind;
    uint32_t token;
    Error error;
    return reader_read_byte(&reader, &element, &error) && element == ELEMENT_INSTANTIATION &&
                   reader_read_byte(&reader, &kind, &error) && reader_read_token(&reader, &token, &error)
               ? token
               : 0;
}

// The assembly that a token refers to by name, which differs from its type's if that was forwarded.
static void announce_facade(const Image *image, uint32_t token) {
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = metadata_token(image, COLUMN_METHOD_SPEC_METHOD, token_row(token));
    if (token_table(token) == TABLE_MEMBER_REF)
        token = metadata_token(image, COLUMN_MEMBER_REF_CLASS, token_row(token));
    if (token_table(token) == TABLE_TYPE_SPEC)
        token = instantiated_type(image, token_row(token));
    if (token_table(token) == TABLE_TYPE_REF)
        token = metadata_token(image, COLUMN_TYPE_REF_SCOPE, token_row(token));
    if (token_table(token) != TABLE_ASSEMBLY_REF)
        return;
    const char *name = metadata_string(image, COLUMN_ASSEMBLY_REF_NAME, token_row(token));
    for (Assembly *assembly = NULL; (assembly = assembly_next(assembly)) != NULL;)
        if (assembly->context == load_context_default() && text_equals(assembly->name.name, name))
            announce(assembly);
}

// A token in code that the compiler found dead may name an assembly that was never loaded, and must not load it now.
static void announce_token(Method *method, uint32_t token) {
    TokenTarget target;
    Error error;
    loader_binding_is_forbidden = true;
    bool is_resolved = resolve_any(method, token, &target, &error);
    loader_binding_is_forbidden = false;
    if (!is_resolved)
        return;
    announce_facade(method->owner->assembly->image, token);
    announce_type(target.type ?: target.method != NULL ? target.method->owner : target.field->owner);
    if (target.method != NULL)
        announce_types(target.method->arguments);
    if (target.field != NULL)
        announce_type(target.field->type);
}

// CoreLib's IL names nothing outside CoreLib but its own type arguments.
static void announce_what_is_named_by(Method *method) {
    announce_type(method->owner);
    announce_types(method->arguments);
    const MethodBody *body = LOAD_ACQUIRE(method->body);
    if (body == NULL || body->tokens != NULL || type_has(method->owner, TRAIT_CORELIB))
        return;
    announce_types(body->locals);
    IlInstruction instruction;
    Error error;
    for (uint32_t offset = 0;
         offset < body->il_size && il_decode(body->il, body->il_size, offset, &instruction, &error);
         offset = instruction.next) {
        IlOperand kind = il_opcode_operand(instruction.opcode);
        if (kind == IL_OPERAND_TYPE || kind == IL_OPERAND_METHOD || kind == IL_OPERAND_FIELD ||
            kind == IL_OPERAND_TOKEN)
            announce_token(method, (uint32_t)instruction.operand);
    }
}

// A listener runs during an announcement, and enters more methods, so no lock is held then.
static void catch_up(void) {
    for (;;) {
        lock_acquire(&lock);
        Method *method = scanned_count < entered.count ? entered.items[scanned_count++] : NULL;
        time_of_scanned_method = method != NULL ? scanned_count : 0;
        lock_release(&lock);
        if (method == NULL)
            return;
        announce_what_is_named_by(method);
    }
}

void saved_assemblies_note_entry(Method *method) {
    if (is_transient(method))
        return;
    if (LOAD_ACQUIRE(has_listener)) {
        announce_what_is_named_by(method);
        return;
    }
    lock_acquire(&lock);
    LIST_PUSH(&arena, entered, method);
    lock_release(&lock);
}

void saved_assemblies_note_arrival(Assembly *assembly) {
    if (is_transient(assembly))
        return;
    lock_acquire(&lock);
    Arrival arrival = {assembly, time_of_scanned_method ?: entered.count};
    uint32_t position = arrivals.count;
    LIST_PUSH(&arena, arrivals, arrival);
    for (; position > 0 && arrivals.items[position - 1].time > arrival.time; position--)
        arrivals.items[position] = arrivals.items[position - 1];
    arrivals.items[position] = arrival;
    lock_release(&lock);
}

static Assembly *arrival_at(uint32_t index) {
    lock_acquire(&lock);
    Assembly *assembly = index < arrivals.count ? arrivals.items[index].assembly : NULL;
    lock_release(&lock);
    return assembly;
}

// The loader lists saved assemblies in the order of the run that saved them. They trade places, and the others stay.
static void put_in_order_of_arrival(Array *assemblies) {
    Object **objects = (Object **)assemblies->data;
    size_t next = 1; // CoreLib is first.
    const Assembly *assembly;
    for (uint32_t index = 0; (assembly = arrival_at(index)) != NULL; index++) {
        while (next < assemblies->length && is_transient(assembly_from_object(objects[next])))
            next++;
        size_t found = next;
        while (found < assemblies->length && assembly_from_object(objects[found]) != assembly)
            found++;
        if (found == assemblies->length)
            continue;
        Object *displaced = objects[next];
        vector_store(assemblies, next++, objects[found]);
        vector_store(assemblies, found, displaced);
    }
}

static void prepare_for_listener(void) {
    STORE_RELEASE(has_listener, true);
    catch_up();
}

NATIVE_ENTRIES(saved_assemblies, {"Host.AnnounceAssemblies", catch_up},
               {"Host.OrderAssemblies", put_in_order_of_arrival}, {"Host.PrepareForListener", prepare_for_listener});

static bool wrap_listing(Method *method, MethodBody **result, Error *error) {
    Type *nothing = primitive_type(KIND_VOID);
    IlBuilder builder = {0};
    il_emit_method(
        &builder, IL_CALL,
        method_create_internal_call("Host.AnnounceAssemblies", signature_make(false, nothing, (TypeList){0})));
    TRY(wrapper_call_original(&builder, method, error));
    il_emit(&builder, IL_DUP);
    il_emit_method(
        &builder, IL_CALL,
        method_create_internal_call("Host.OrderAssemblies", SIGNATURE_OF(false, nothing, known_type(KNOWN_OBJECT))));
    return wrapper_finish(&builder, result);
}

static bool wrap_subscription(Method *method, MethodBody **result, Error *error) {
    return wrapper_with_prelude("Host.PrepareForListener", method, result, error);
}

REPLACE_METHOD("AssemblyLoadContext", "GetLoadedAssemblies", 0, wrap_listing);
REPLACE_METHOD("AssemblyLoadContext", "add_AssemblyLoad", 1, wrap_subscription);
