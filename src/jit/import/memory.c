// memory.c: instructions that reach memory through pointers, fields, statics and array elements.
#include "jit/import/importer.h"

#include "code/facts.h"
#include "code/module_initializer.h"
#include "threads/thread.h"
#include "types/access.h"

// Blocks of a constant size up to this are copied or cleared inline.
enum { MAXIMUM_INLINE_BLOCK = 128 };

static uint16_t prefix_flags(const Importer *importer) {
    return importer->prefixes.is_volatile ? NODE_VOLATILE : 0;
}

Place pointer_place(Importer *importer, Node *pointer) {
    pointer = coerce(importer, pointer, SCALAR_I64);
    build_check_null(&importer->builder, pointer);
    return (Place){.address = pointer, .flags = prefix_flags(importer)};
}

void import_load_indirect(Importer *importer, Type *type) {
    push(importer, load_value(importer, pointer_place(importer, pop_node(importer)), type));
}

void import_store_indirect(Importer *importer, Type *type) {
    Value value = pop(importer);
    store_value(importer, pointer_place(importer, pop_node(importer)), type, value);
}

// Sizes are unsigned.
static Node *pop_size(Importer *importer) {
    Node *size = pop_node(importer);
    return size->type == SCALAR_I32 ? build_unary(&importer->builder, OP_ZERO_EXTEND, SCALAR_I64, size)
                                    : coerce(importer, size, SCALAR_I64);
}

static bool is_small_constant(const Node *size) {
    return node_is_constant(size) && size->integer > 0 && size->integer <= MAXIMUM_INLINE_BLOCK;
}

// Overlapping ranges are unspecified in IL, yet stock moves them correctly; so does the helper, and one load and store.
void import_copy_bytes(Importer *importer) {
    Node *size = pop_size(importer), *source = pop_as(importer, SCALAR_I64),
         *destination = pop_as(importer, SCALAR_I64);
    static const Scalar scalars[9] = {[1] = SCALAR_U8, [2] = SCALAR_U16, [4] = SCALAR_I32, [8] = SCALAR_I64};
    if (!is_small_constant(size) || size->integer > 8 || scalars[size->integer] == SCALAR_NONE) {
        BUILD_HELPER(&importer->builder, HELPER_MOVE_BYTES, SCALAR_NONE, destination, source, size);
        return;
    }
    Node *value = load_scalar(importer, pointer_place(importer, source), 0, scalars[size->integer]);
    store_scalar(importer, pointer_place(importer, destination), 0, scalars[size->integer], value);
}

void import_fill_bytes(Importer *importer) {
    Builder *builder = &importer->builder;
    Node *size = pop_size(importer), *byte = pop_as(importer, SCALAR_I32), *destination = pop_as(importer, SCALAR_I64);
    if (!is_small_constant(size) || !node_is_constant(byte) || byte->integer != 0) {
        BUILD_HELPER(builder, HELPER_FILL_BYTES, SCALAR_NONE, destination, byte, size);
        return;
    }
    build_check_null(builder, destination);
    BUILD(builder, OP_ZERO_BLOCK, SCALAR_NONE, destination)->block_shape.size = (uint32_t)size->integer;
}

// A small block that is allocated at most once is just a local.
void import_stack_allocate(Importer *importer) {
    enum { MAXIMUM_LOCAL_BLOCK = 1024 };
    Builder *builder = &importer->builder;
    Node *size = pop_size(importer);
    const IlBlock *block = &importer->il_blocks[importer->il_block];
    if (importer->depth != 0) {
        push_node(importer, invalid(importer, "`localloc` finds more than its size on the stack"));
    } else if (importer->loop != NULL || block->handler_clause != NO_CLAUSE) {
        push_node(importer, invalid(importer, "`localloc` lies where its memory would not last"));
    } else if (node_is_constant(size) && size->integer > 0 && size->integer <= MAXIMUM_LOCAL_BLOCK &&
               block->loop_depth == 0) {
        Node *address = build_local_address(
            builder, local_create(importer->graph, NULL, (uint32_t)align_up((size_t)size->integer, 8), 16), 0);
        if (importer->body->zeroes_locals)
            BUILD(builder, OP_ZERO_BLOCK, SCALAR_NONE, address)->block_shape.size = (uint32_t)size->integer;
        push_node(importer, address);
    } else if (importer->inlinee != NULL) {
        push_node(importer, invalid(importer, "`localloc` lies where its memory would not be freed"));
    } else {
        importer->graph->has_stack_allocation = true;
        Node *address = BUILD(builder, OP_STACK_ALLOCATE, SCALAR_I64, size);
        address->zeroes = importer->body->zeroes_locals;
        push_node(importer, address);
    }
}

void emit_class_initialization(Importer *importer, Type *type) {
    if (!type_has(type, TRAIT_HAS_CLASS_CONSTRUCTOR) || type == importer->initialized_class)
        return;
    if (importer->method->owner == type && text_equals(importer->method->name, ".cctor"))
        return;
    // Baseline code is saved, so it assumes nothing about this run.
    if (importer->is_optimizing && fact_class_is_initialized(type))
        return;
    BUILD_LEAF(&importer->builder, OP_INITIALIZE_CLASS, SCALAR_NONE)->class_type = type;
    importer->initialized_class = type;
}

bool emit_module_initialization(Importer *importer, Assembly *assembly) {
    // The first call of the compiled method has seen to its own module.
    Type *module_type = NULL;
    if (assembly != importer->graph->method->owner->assembly)
        TRY(module_find_initialized_type(assembly, &module_type, importer->error));
    if (module_type != NULL)
        emit_class_initialization(importer, module_type);
    return true;
}

static bool is_read_only_static(const Field *field) {
    return field != NULL && (field->attributes & (FIELD_STATIC | FIELD_READ_ONLY)) == (FIELD_STATIC | FIELD_READ_ONLY);
}

static Node *fold_static_reference(Builder *builder, Node *load, Object *const *slot) {
    Type *type;
    if (!fact_static_object(load->memory.field, slot, &type, NULL))
        return NULL;
    if (type == NULL)
        return build_object(builder, NULL);
    load->flags |= NODE_IMMUTABLE | NODE_NOT_NULL | NODE_EXACT_CLASS;
    load->known_class = type;
    return NULL;
}

Node *import_fold_static(Graph *graph, Node *load) {
    Node *base = node_input(load, 0);
    Field *field = load->memory.field;
    StaticLocation location;
    Error ignored;
    if (graph->tier != TIER_OPTIMIZED || !node_is_constant(base) || (load->flags & NODE_IMMUTABLE) != 0 ||
        !is_read_only_static(field) || load->memory.scalar > SCALAR_F64 ||
        !field_static_location(field, &location, &ignored))
        return NULL;
    const char *address = (const char *)base->integer + load->memory.offset;
    size_t size = type_has(field->type, TRAIT_VALUE_TYPE) ? field->type->size : sizeof(void *);
    if (address < (char *)location.address ||
        address + scalar_size(load->memory.scalar) > (char *)location.address + size)
        return NULL;
    Builder builder = builder_before(graph, load);
    if (load->memory.scalar == SCALAR_REF)
        return fold_static_reference(&builder, load, (Object *const *)address);
    int64_t bits;
    if (!fact_static_bits(field, address, scalar_size(load->memory.scalar), &bits))
        return NULL;
    return build_narrow(&builder, load->memory.scalar, build_constant(&builder, load->type, bits));
}

static bool static_place(Importer *importer, Field *field, Place *place) {
    Builder *builder = &importer->builder;
    StaticLocation location;
    TRY(field_static_location(field, &location, importer->error));
    TRY(emit_module_initialization(importer, field->owner->assembly));
    // On entry to its own method, a class without beforefieldinit is initialized, or this thread is initializing it.
    if (field->owner != importer->method->owner || !entry_initializes_class(importer->method))
        emit_class_initialization(importer, field->owner);
    *place = (Place){.access = {.alias = ALIAS_STATIC, .field = field}, .flags = prefix_flags(importer)};
    if (location.address != NULL) {
        place->address = build_pointer(builder, location.address);
    } else {
        place->address = BUILD_LEAF(builder, OP_CURRENT_THREAD, SCALAR_I64);
        place->address->flags = NODE_NOT_NULL;
        place->access.offset = (int32_t)(THREAD_STATICS_OFFSET + location.thread_offset);
    }
    return true;
}

static bool is_corelib_field(const Field *field, const char *owner, const char *name) {
    return type_has(field->owner, TRAIT_CORELIB) && text_equals(field->owner->name, owner) &&
           (name == NULL || text_equals(field->name, name));
}

// These read-only statics are set by no class constructor.
static Node *intrinsic_static(Importer *importer, const Field *field) {
    if (is_corelib_field(field, "BitConverter", "IsLittleEndian"))
        return build_int32(&importer->builder, 1);
    if (is_corelib_field(field, "IntPtr", "Zero") || is_corelib_field(field, "UIntPtr", "Zero"))
        return build_constant(&importer->builder, SCALAR_I64, 0);
    return NULL;
}

static bool import_static_access(Importer *importer, Field *field, VariableAccess access) {
    Node *constant = access == VARIABLE_LOAD ? intrinsic_static(importer, field) : NULL;
    if (constant != NULL) {
        push_node(importer, constant);
        return true;
    }
    Place place;
    TRY(static_place(importer, field, &place));
    if (access == VARIABLE_STORE) {
        store_value(importer, place, field->type, pop(importer));
    } else if (access == VARIABLE_ADDRESS) {
        // Code that takes the address may go on to write through it, so loads through that address are not folded.
        place.access.field = NULL;
        push_node(importer, place_address(importer, place));
    } else {
        Value value = load_value(importer, place, field->type);
        for (uint32_t index = 0; importer->is_optimizing && index < value.leaf_count; index++) {
            constant = import_fold_static(importer->graph, value.nodes[index]);
            value.nodes[index] = constant != NULL ? constant : value.nodes[index];
        }
        push(importer, value);
    }
    return true;
}

static Place field_place(Importer *importer, Field *field, Node *instance) {
    Place place = pointer_place(importer, instance);
    place.access = (MemoryAccess){.offset = (int32_t)field->offset, .field = field};
    // These classes are laid over the elements of strings and arrays, and over any object's fields.
    bool is_overlay = is_corelib_field(field, "String", NULL) || is_corelib_field(field, "RawData", NULL) ||
                      is_corelib_field(field, "RawArrayData", NULL);
    if (type_is_array(field->owner))
        place.flags |= NODE_IMMUTABLE;
    else if (!type_has(field->owner, TRAIT_VALUE_TYPE) && !is_overlay)
        place.access.alias = ALIAS_FIELD;
    return place;
}

static Value field_of_value(Importer *importer, Field *field, Value value) {
    const Leaf *leaves;
    value = coerce_value(importer, value, field->owner);
    for (uint32_t index = 0, count = register_leaves(field->owner, &leaves); index < count; index++) {
        if (leaves[index].offset == field->offset && leaves[index].scalar == scalar_of(field->type))
            return scalar_value(value.nodes[index]);
    }
    Place place = value.leaf_count == 0 ? address_place(value.nodes[0]) : spill_value(importer, value);
    place.access.offset = (int32_t)field->offset;
    return load_value(importer, place, field->type);
}

void import_instance_access(Importer *importer, Field *field, VariableAccess access) {
    Value stored = access == VARIABLE_STORE ? pop(importer) : (Value){0};
    Value instance = pop(importer);
    if (instance.type != NULL && (access != VARIABLE_LOAD || !type_is_struct(field->owner))) {
        push_node(importer, invalid(importer, "it uses a struct where an object or an address is needed"));
    } else if (instance.type != NULL) {
        push(importer, field_of_value(importer, field, instance));
        order_if_volatile(importer, prefix_flags(importer));
    } else if (access == VARIABLE_LOAD && field->offset == LENGTH_OFFSET && is_corelib_field(field, "String", NULL)) {
        push_node(importer, emit_length(importer, instance.nodes[0]));
    } else if (access == VARIABLE_LOAD) {
        push(importer, load_value(importer, field_place(importer, field, instance.nodes[0]), field->type));
    } else if (access == VARIABLE_STORE) {
        store_value(importer, field_place(importer, field, instance.nodes[0]), field->type, stored);
    } else {
        Node *address = place_address(importer, field_place(importer, field, instance.nodes[0]));
        // An object's field lies past its header, so its address is never null.
        if (!type_has(field->owner, TRAIT_VALUE_TYPE))
            address->flags |= NODE_NOT_NULL;
        push_node(importer, address);
    }
}

bool import_field_access(Importer *importer) {
    IlOpcode opcode = importer->instruction.opcode;
    static const VariableAccess accesses[] = {VARIABLE_LOAD, VARIABLE_ADDRESS, VARIABLE_STORE};
    VariableAccess access = accesses[(opcode - IL_LDFLD) % 3];
    Field *field;
    TRY(resolve_field(importer->method, (uint32_t)importer->instruction.operand, &field, importer->error));
    if (access_is_checked(importer->method) && !access_check_field(importer->method, field, importer->error))
        return defer_failure(importer);
    if (access != VARIABLE_ADDRESS)
        TRY(prepare_type(importer, field->type));
    if ((field->attributes & FIELD_STATIC) == 0) {
        if (opcode >= IL_LDSFLD)
            invalid(importer, "it uses an instance field as a static one");
        import_instance_access(importer, field, access);
        return true;
    }
    // The instance instructions may name a static, and then ignore the instance.
    if (opcode < IL_LDSFLD) {
        *stack_at(importer, access == VARIABLE_STORE) = *stack_at(importer, 0);
        pop(importer);
    }
    return import_static_access(importer, field, access);
}

Node *emit_length(Importer *importer, Node *array) {
    array = coerce(importer, array, SCALAR_REF);
    build_check_null(&importer->builder, array);
    if (node_is_constant(array) && array->known_class != NULL && array->known_class == known_type(KNOWN_STRING))
        return build_int32(&importer->builder, ((const String *)array->integer)->length);
    return BUILD(&importer->builder, OP_LENGTH, SCALAR_I32, array);
}

Node *emit_element_address(Importer *importer, Node *base, Node *length, Node *index, MemoryAccess shape) {
    Builder *builder = &importer->builder;
    if (index->type != SCALAR_I32) {
        index = coerce(importer, index, SCALAR_I64);
        length = build_unary(builder, OP_ZERO_EXTEND, SCALAR_I64, length);
    }
    BUILD(builder, OP_CHECK_BOUNDS, SCALAR_NONE, index, length);
    Node *address = BUILD(builder, OP_ELEMENT_ADDRESS, SCALAR_I64, base, index);
    address->memory = shape;
    address->flags = NODE_NOT_NULL;
    return address;
}

// Takes the index and the array from the stack.
static Place element_place(Importer *importer, Type *type, Node **array) {
    Node *index = pop_node(importer);
    *array = pop_as(importer, SCALAR_REF);
    uint32_t size = type_is_struct(type) ? type->size : scalar_size(scalar_of(type));
    if (size == 0 || size > UINT16_MAX)
        invalid(importer, "no array has such elements");
    MemoryAccess shape = {.offset = VECTOR_DATA_OFFSET, .alias = ALIAS_ELEMENT, .scale = (uint16_t)size};
    Place place = address_place(emit_element_address(importer, *array, emit_length(importer, *array), index, shape));
    place.access.alias = ALIAS_ELEMENT;
    return place;
}

void import_load_element(Importer *importer, Type *type) {
    Node *array;
    Place place = element_place(importer, type, &array);
    if (type_is_reference(type) && array->known_class != NULL && type_is_array(array->known_class) &&
        type_is_reference(array->known_class->element))
        type = array->known_class->element;
    push(importer, load_value(importer, place, type));
}

void import_store_element(Importer *importer, Type *type) {
    Value value = coerce_value(importer, pop(importer), type);
    Node *array;
    Place place = element_place(importer, type, &array);
    bool is_null = node_is_constant(value.nodes[0]) && value.nodes[0]->integer == 0;
    if (type_is_reference(type) && !is_null)
        BUILD(&importer->builder, OP_CHECK_ARRAY_STORE, SCALAR_NONE, array, value.nodes[0]);
    store_value(importer, place, type, value);
}

bool import_element_address(Importer *importer, Type *type) {
    Builder *builder = &importer->builder;
    Node *array;
    Place place = element_place(importer, type, &array);
    if (type_is_reference(type) && !importer->prefixes.is_read_only && !type_is_exact(type)) {
        Type *expected = type_vector_of(type);
        TRY(type_load(expected, importer->error));
        Node *actual = BUILD(builder, OP_LOAD_CLASS, SCALAR_I64, array);
        emit_throw_if(importer, build_compare(builder, CONDITION_NOT_EQUAL, actual, build_pointer(builder, expected)),
                      ERROR_ARRAY_TYPE_MISMATCH);
    }
    push_node(importer, place.address);
    return true;
}

bool import_new_array(Importer *importer, Type *element) {
    Builder *builder = &importer->builder;
    Type *type = type_vector_of(element);
    TRY(type_load(type, importer->error));
    Node *length = pop_node(importer), *array;
    if (length->type == SCALAR_I32) {
        array = BUILD(builder, OP_NEW_ARRAY, SCALAR_REF, length);
        array->class_type = type;
    } else {
        array = BUILD_HELPER(builder, HELPER_NEW_ARRAY, SCALAR_REF, build_pointer(builder, type),
                             coerce(importer, length, SCALAR_I64));
    }
    array->known_class = type;
    array->flags = NODE_NOT_NULL | NODE_EXACT_CLASS;
    push_node(importer, array);
    return true;
}
