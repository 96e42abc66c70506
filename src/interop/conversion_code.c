#include "interop/conversion_code.h"

#include "heap/object.h"
#include "types/known.h"

#define STUB_HELPER(name) "System.StubHelpers." name
#define NATIVE_MEMORY "System.Runtime.InteropServices.NativeMemory"
#define STRING_BUILDER "System.Text.StringBuilder"

static void emit_step(IlBuilder *builder, const Site *site, MarshalStep step);

static Type *word_type(void) {
    return primitive_type(KIND_NINT);
}

Type *cleanup_list_type(void) {
    return corelib_type(STUB_HELPER("CleanupWorkListElement"));
}

Field *conversion_handle_field(const Conversion *conversion) {
    return corelib_field(conversion->kind == CONVERT_SAFE_HANDLE ? "System.Runtime.InteropServices.SafeHandle"
                                                                 : "System.Runtime.InteropServices.CriticalHandle",
                         "handle");
}

void emit_place_address(IlBuilder *builder, Place place) {
    if (place.is_argument)
        (place.is_indirect ? il_load_argument : il_load_argument_address)(builder, place.index);
    else
        (place.is_indirect ? il_load_local : il_load_local_address)(builder, place.index);
    il_add_offset(builder, place.offset);
}

void emit_load_managed(IlBuilder *builder, const Site *site) {
    emit_place_address(builder, site->managed);
    il_load_indirect(builder, site->conversion->type);
}

static void load_native_word(IlBuilder *builder, const Site *site) {
    emit_place_address(builder, site->native);
    il_emit(builder, IL_LDIND_I);
}

static void load_native_address(IlBuilder *builder, const Site *site) {
    emit_place_address(builder, site->native);
    il_emit(builder, IL_CONV_U);
}

// These store the value on the stack.
static void store_at(IlBuilder *builder, Place place, Type *type) {
    uint32_t value = il_new_local(builder, type);
    il_store_local(builder, value);
    emit_place_address(builder, place);
    il_load_local(builder, value);
    il_store_indirect(builder, type);
}

static void store_managed(IlBuilder *builder, const Site *site) {
    store_at(builder, site->managed, site->conversion->type);
}

static void store_native_word(IlBuilder *builder, const Site *site) {
    store_at(builder, site->native, word_type());
}

void emit_interior_address(IlBuilder *builder, uint32_t offset) {
    il_emit_field(builder, IL_LDFLDA, corelib_field("System.Runtime.CompilerServices.RawData", "Data"));
    il_add_offset(builder, offset - OBJECT_FIELDS_OFFSET);
}

// Both return the label to place after the code that is skipped.
static IlLabel skip_if_managed_is_null(IlBuilder *builder, const Site *site) {
    IlLabel skip = il_new_label(builder);
    emit_load_managed(builder, site);
    il_branch(builder, IL_BRFALSE, skip);
    return skip;
}

static IlLabel skip_if_native_is_null(IlBuilder *builder, const Site *site) {
    IlLabel skip = il_new_label(builder);
    load_native_word(builder, site);
    il_branch(builder, IL_BRFALSE, skip);
    return skip;
}

// Clears the destination of a step, and skips what follows if its source is null.
static IlLabel begin_nullable(IlBuilder *builder, const Site *site, MarshalStep step) {
    if (step == MARSHAL_TO_NATIVE) {
        il_load_address(builder, NULL);
        store_native_word(builder, site);
        return skip_if_managed_is_null(builder, site);
    }
    if (step == MARSHAL_TO_MANAGED && type_is_reference(site->conversion->type)) {
        il_emit(builder, IL_LDNULL);
        store_managed(builder, site);
    }
    return skip_if_native_is_null(builder, site);
}

// Takes a count from the stack, and stores a pointer to that many zeroed items.
static void allocate_native(IlBuilder *builder, const Site *site, uint32_t item_size) {
    // Not AllocZeroed, since calloc passes by malloc's cache for the thread.
    uint32_t size = il_new_local(builder, primitive_type(KIND_NUINT));
    il_emit(builder, IL_CONV_U);
    il_load_int32(builder, (int32_t)item_size);
    il_emit(builder, IL_CONV_U);
    il_emit(builder, IL_MUL);
    il_emit(builder, IL_DUP);
    il_store_local(builder, size);
    il_call_corelib(builder, NATIVE_MEMORY, "Alloc", 1);
    il_emit(builder, IL_DUP);
    il_load_local(builder, size);
    il_call_corelib(builder, NATIVE_MEMORY, "Clear", 2);
    store_native_word(builder, site);
}

static void free_native(IlBuilder *builder, const Site *site) {
    load_native_word(builder, site);
    il_call_corelib(builder, MARSHAL, site->conversion->kind == CONVERT_COUNTED_STRING ? "FreeBSTR" : "FreeCoTaskMem",
                    1);
}

// The destination and source addresses are on the stack.
static void copy_bytes(IlBuilder *builder, uint32_t size) {
    il_load_int32(builder, (int32_t)size);
    il_emit(builder, IL_CPBLK);
}

static void emit_layout_step(IlBuilder *builder, const NativeLayout *layout, Place managed, Place native, Place cleanup,
                             MarshalStep step) {
    if (step == MARSHAL_RELEASE && !layout->needs_release)
        return;
    if (layout->marshaler == NULL) {
        emit_place_address(builder, step == MARSHAL_TO_NATIVE ? native : managed);
        emit_place_address(builder, step == MARSHAL_TO_NATIVE ? managed : native);
        copy_bytes(builder, layout->size);
        return;
    }
    if (step == MARSHAL_RELEASE)
        il_load_address(builder, NULL);
    else
        emit_place_address(builder, managed);
    emit_place_address(builder, native);
    il_emit(builder, IL_CONV_U);
    il_load_int32(builder, step);
    emit_place_address(builder, cleanup);
    il_emit_method(builder, IL_CALL, layout->marshaler);
}

// Takes an address from the stack.
static Place place_at_address(IlBuilder *builder, bool is_managed) {
    Place place = {.is_indirect = true,
                   .index = il_new_local(builder, is_managed ? type_byref_to(primitive_type(KIND_U1)) : word_type())};
    il_store_local(builder, place.index);
    return place;
}

// Where the contents of an array or class lie on the native side.
static Place native_contents(IlBuilder *builder, const Site *site) {
    if (site->conversion->kind == CONVERT_INLINE_ARRAY || site->conversion->kind == CONVERT_INLINE_CLASS)
        return site->native;
    load_native_word(builder, site);
    return place_at_address(builder, false);
}

static Place managed_contents(IlBuilder *builder, const Site *site, MarshalStep step) {
    Type *type = site->conversion->type;
    if (step == MARSHAL_RELEASE)
        return (Place){0};
    emit_load_managed(builder, site);
    emit_interior_address(builder, type_is_array(type) ? type->allocation_size : OBJECT_FIELDS_OFFSET);
    return place_at_address(builder, true);
}

static void load_count(IlBuilder *builder, const Site *site) {
    if (site->conversion->kind == CONVERT_INLINE_ARRAY)
        il_load_int32(builder, (int32_t)site->conversion->count);
    else
        il_load_local(builder, site->count);
}

// Takes a number from the stack.
static void multiply(IlBuilder *builder, uint32_t size) {
    il_emit(builder, IL_CONV_U);
    il_load_int32(builder, (int32_t)size);
    il_emit(builder, IL_CONV_U);
    il_emit(builder, IL_MUL);
}

static Place element_place(IlBuilder *builder, Place first, uint32_t index, uint32_t size, bool is_managed) {
    emit_place_address(builder, first);
    if (!is_managed)
        il_emit(builder, IL_CONV_U);
    il_load_local(builder, index);
    multiply(builder, size);
    il_emit(builder, IL_ADD);
    return place_at_address(builder, is_managed);
}

// A loop over values that lie side by side. Takes their count from the stack.
static void emit_for_each(IlBuilder *builder, const Site *first, void (*emit)(IlBuilder *, const Site *, MarshalStep),
                          MarshalStep step) {
    const Conversion *element = first->conversion;
    uint32_t index = il_new_local(builder, primitive_type(KIND_I4));
    uint32_t count = il_new_local(builder, primitive_type(KIND_I4));
    il_store_local(builder, count);
    IlLabel done = il_new_label(builder);
    il_load_int32(builder, 0);
    il_store_local(builder, index);
    IlLabel next = il_label_here(builder);
    il_load_local(builder, index);
    il_load_local(builder, count);
    il_branch(builder, IL_BGE, done);
    Site item = {.conversion = element,
                 .cleanup = first->cleanup,
                 .native = element_place(builder, first->native, index, element->size, false)};
    if (step != MARSHAL_RELEASE)
        item.managed = element_place(builder, first->managed, index, element->type->size, true);
    emit(builder, &item, step);
    il_load_local(builder, index);
    il_add_offset(builder, 1);
    il_store_local(builder, index);
    il_branch(builder, IL_BR, next);
    il_place_label(builder, done);
}

static void emit_elements(IlBuilder *builder, const Site *site, MarshalStep step) {
    const Conversion *element = site->conversion->element;
    if (step == MARSHAL_RELEASE && !conversion_needs_release(element))
        return;
    Place managed = managed_contents(builder, site, step), native = native_contents(builder, site);
    if (element->kind == CONVERT_NOTHING) {
        emit_place_address(builder, step == MARSHAL_TO_NATIVE ? native : managed);
        emit_place_address(builder, step == MARSHAL_TO_NATIVE ? managed : native);
        load_count(builder, site);
        multiply(builder, element->size);
        il_call_corelib(builder, "System.SpanHelpers", "Memmove", 3);
        return;
    }
    load_count(builder, site);
    emit_for_each(builder, &(Site){element, managed, native, .cleanup = site->cleanup}, emit_step, step);
}

static void emit_builder_contents(IlBuilder *builder, const Site *site, MarshalStep step) {
    bool is_wide = site->conversion->is_wide;
    emit_load_managed(builder, site);
    load_native_word(builder, site);
    if (step == MARSHAL_TO_MANAGED && is_wide) {
        il_emit(builder, IL_DUP);
        il_call_corelib(builder, "System.String", "wcslen", 1);
        il_call_corelib(builder, STRING_BUILDER, "ReplaceBufferInternal", 2);
    } else if (step == MARSHAL_TO_MANAGED) {
        il_call_corelib(builder, STUB_HELPER("UTF8BufferMarshaler"), "ConvertToManaged", 2);
    } else if (is_wide) {
        emit_load_managed(builder, site);
        il_call_corelib(builder, STRING_BUILDER, "get_Length", 0);
        il_call_corelib(builder, STRING_BUILDER, "InternalCopy", 2);
        load_native_word(builder, site);
        emit_load_managed(builder, site);
        il_call_corelib(builder, STRING_BUILDER, "get_Length", 0);
        multiply(builder, sizeof(uint16_t));
        il_emit(builder, IL_ADD);
        il_load_int32(builder, 0);
        il_emit(builder, IL_STIND_I2);
    } else {
        il_load_int32(builder, 0);
        il_call_corelib(builder, STUB_HELPER("UTF8BufferMarshaler"), "ConvertToNative", 3);
        il_emit(builder, IL_POP);
    }
}

static void emit_present_contents(IlBuilder *builder, const Site *site, MarshalStep step) {
    if (site->conversion->element != NULL) {
        emit_elements(builder, site, step);
    } else if (site->conversion->layout != NULL) {
        Place managed = managed_contents(builder, site, step);
        emit_layout_step(builder, site->conversion->layout, managed, native_contents(builder, site), site->cleanup,
                         step);
    } else if (step != MARSHAL_RELEASE) {
        emit_builder_contents(builder, site, step);
    }
}

void emit_contents(IlBuilder *builder, const Site *site, MarshalStep step) {
    IlLabel skip = skip_if_managed_is_null(builder, site);
    emit_present_contents(builder, site, step);
    il_place_label(builder, skip);
}

// As on stock, an object that comes from C is not constructed.
static void new_managed_container(IlBuilder *builder, const Site *site) {
    Type *type = site->conversion->type;
    if (type_is_array(type)) {
        load_count(builder, site);
        il_emit_type(builder, IL_NEWARR, type->element);
    } else if (site->conversion->kind == CONVERT_STRING_BUILDER) {
        il_emit_method(builder, IL_NEWOBJ, type_default_constructor(type));
    } else {
        il_emit_type(builder, IL_LDTOKEN, type);
        il_call_corelib(builder, "System.Type", "GetTypeFromHandle", 1);
        il_call_corelib(builder, "System.Runtime.CompilerServices.RuntimeHelpers", "GetUninitializedObject", 1);
    }
    store_managed(builder, site);
}

static void new_native_container(IlBuilder *builder, const Site *site) {
    const Conversion *conversion = site->conversion;
    if (conversion->kind == CONVERT_CLASS) {
        il_load_int32(builder, 1);
        allocate_native(builder, site, conversion->layout->size);
        return;
    }
    emit_load_managed(builder, site);
    if (conversion->kind == CONVERT_ARRAY) {
        il_call_corelib(builder, "System.Array", "get_Length", 0);
        il_emit(builder, IL_DUP);
        il_store_local(builder, site->count);
        allocate_native(builder, site, conversion->element->size);
    } else {
        // Room for a terminator, and for one more that C does not know of. A UTF-16 unit takes up to 3 bytes of UTF-8.
        il_call_corelib(builder, STRING_BUILDER, "get_Capacity", 0);
        il_add_offset(builder, 2);
        allocate_native(builder, site, conversion->is_wide ? 2 : 3);
    }
}

// An array, class or builder behind a pointer.
static void emit_container(IlBuilder *builder, const Site *site, MarshalStep step) {
    IlLabel skip = begin_nullable(builder, site, step);
    if (step == MARSHAL_TO_NATIVE)
        new_native_container(builder, site);
    else if (step == MARSHAL_TO_MANAGED)
        new_managed_container(builder, site);
    if (step == MARSHAL_RELEASE || !site->skips_contents)
        emit_present_contents(builder, site, step);
    if (step == MARSHAL_RELEASE)
        free_native(builder, site);
    il_place_label(builder, skip);
}

// An array or class inside a struct, which its marshaler has already zeroed.
static void emit_inline_container(IlBuilder *builder, const Site *site, MarshalStep step) {
    IlLabel skip = step == MARSHAL_TO_NATIVE ? skip_if_managed_is_null(builder, site) : il_new_label(builder);
    if (step == MARSHAL_TO_NATIVE && site->conversion->kind == CONVERT_INLINE_ARRAY) {
        IlLabel is_long_enough = il_new_label(builder);
        emit_load_managed(builder, site);
        il_call_corelib(builder, "System.Array", "get_Length", 0);
        load_count(builder, site);
        il_branch(builder, IL_BGE, is_long_enough);
        il_throw(builder, ERROR_ARGUMENT,
                 "Type could not be marshaled because the length of an embedded array instance does not match the "
                 "declared length in the layout.");
        il_place_label(builder, is_long_enough);
    } else if (step == MARSHAL_TO_MANAGED) {
        new_managed_container(builder, site);
    }
    emit_present_contents(builder, site, step);
    il_place_label(builder, skip);
}

static void emit_inline_string(IlBuilder *builder, const Site *site, MarshalStep step) {
    bool is_wide = site->conversion->is_wide, is_outward = step == MARSHAL_TO_NATIVE;
    if (is_outward && !is_wide)
        il_load_int32(builder, 0);
    if (is_outward)
        emit_load_managed(builder, site);
    load_native_address(builder, site);
    il_load_int32(builder, (int32_t)site->conversion->count);
    if (is_wide)
        il_call_corelib(builder, STUB_HELPER("FixedWSTRMarshaler"), is_outward ? "ConvertToNative" : "ConvertToManaged",
                        -1);
    else
        il_call_corelib(builder, STUB_HELPER("CSTRMarshaler"),
                        is_outward ? "ConvertFixedToNative" : "ConvertFixedToManaged", -1);
    if (!is_outward)
        store_managed(builder, site);
}

static void emit_string(IlBuilder *builder, const Site *site, MarshalStep step) {
    bool is_wide = site->conversion->is_wide, is_counted = site->conversion->kind == CONVERT_COUNTED_STRING;
    IlLabel skip = begin_nullable(builder, site, step);
    if (step == MARSHAL_TO_NATIVE && is_counted && !is_wide) {
        il_load_int32(builder, 0);
        emit_load_managed(builder, site);
        il_call_corelib(builder, STUB_HELPER("AnsiBSTRMarshaler"), "ConvertToNative", 2);
        store_native_word(builder, site);
    } else if (step == MARSHAL_TO_NATIVE) {
        emit_load_managed(builder, site);
        il_call_corelib(builder, MARSHAL,
                        is_counted ? "StringToBSTR"
                        : is_wide  ? "StringToCoTaskMemUni"
                                   : "StringToCoTaskMemUTF8",
                        1);
        store_native_word(builder, site);
    } else if (step == MARSHAL_TO_MANAGED) {
        load_native_word(builder, site);
        il_call_corelib(builder, MARSHAL,
                        !is_wide     ? "PtrToStringUTF8"
                        : is_counted ? "PtrToStringBSTR"
                                     : "PtrToStringUni",
                        1);
        store_managed(builder, site);
    } else {
        free_native(builder, site);
    }
    il_place_label(builder, skip);
}

static void emit_struct_pointer(IlBuilder *builder, const Site *site, MarshalStep step) {
    Type *type = site->conversion->type;
    if (step == MARSHAL_TO_NATIVE) {
        il_load_int32(builder, 1);
        allocate_native(builder, site, type->size);
        load_native_word(builder, site);
        emit_load_managed(builder, site);
        il_store_indirect(builder, type);
    } else if (step == MARSHAL_TO_MANAGED) {
        load_native_word(builder, site);
        il_load_indirect(builder, type);
        store_managed(builder, site);
    } else {
        free_native(builder, site);
    }
}

// Marshal.StructureToPtr has no list, and leaves keeping the object alive to its caller.
static void keep_alive_in_list(IlBuilder *builder, const Site *site) {
    IlLabel skip = il_new_label(builder);
    emit_place_address(builder, site->cleanup);
    il_emit(builder, IL_CONV_U);
    il_branch(builder, IL_BRFALSE, skip);
    emit_place_address(builder, site->cleanup);
    emit_load_managed(builder, site);
    il_call_corelib(builder, STUB_HELPER("StubHelpers"), "KeepAliveViaCleanupList", 2);
    il_place_label(builder, skip);
}

static void emit_delegate(IlBuilder *builder, const Site *site, MarshalStep step) {
    IlLabel skip = begin_nullable(builder, site, step);
    if (step == MARSHAL_TO_NATIVE) {
        keep_alive_in_list(builder, site);
        emit_load_managed(builder, site);
        il_emit_method(builder, IL_CALL,
                       corelib_overload(corelib_type(MARSHAL), "GetFunctionPointerForDelegate",
                                        TYPE_LIST(known_type(KNOWN_DELEGATE))));
        store_native_word(builder, site);
    } else {
        load_native_word(builder, site);
        il_emit_type(builder, IL_LDTOKEN, site->conversion->type);
        il_call_corelib(builder, "System.Type", "GetTypeFromHandle", 1);
        il_call_corelib(builder, MARSHAL, "GetDelegateForFunctionPointerInternal", 2);
        il_emit_type(builder, IL_CASTCLASS, site->conversion->type);
        store_managed(builder, site);
    }
    il_place_label(builder, skip);
}

// Only a parameter can bring a new handle back, and the call's stub sees to that; a field must stay as it was.
static void emit_handle(IlBuilder *builder, const Site *site, MarshalStep step) {
    bool is_safe = site->conversion->kind == CONVERT_SAFE_HANDLE;
    if (step == MARSHAL_TO_NATIVE) {
        if (!is_safe)
            keep_alive_in_list(builder, site);
        emit_load_managed(builder, site);
        if (is_safe) {
            emit_place_address(builder, site->cleanup);
            il_call_corelib(builder, STUB_HELPER("HandleMarshaler"), "ConvertSafeHandleToNative", 2);
        } else {
            il_emit_field(builder, IL_LDFLD, conversion_handle_field(site->conversion));
        }
        store_native_word(builder, site);
        return;
    }
    IlLabel is_unchanged = il_new_label(builder), is_null = skip_if_managed_is_null(builder, site);
    emit_load_managed(builder, site);
    il_emit_field(builder, IL_LDFLD, conversion_handle_field(site->conversion));
    load_native_word(builder, site);
    il_branch(builder, IL_BEQ, is_unchanged);
    il_place_label(builder, is_null);
    il_call_corelib(builder, STUB_HELPER("HandleMarshaler"),
                    is_safe ? "ThrowSafeHandleFieldChanged" : "ThrowCriticalHandleFieldChanged", 0);
    il_place_label(builder, is_unchanged);
}

static void emit_custom(IlBuilder *builder, const Site *site, const char *helper) {
    Signature *signature =
        SIGNATURE_OF(false, corelib_type("System.Runtime.InteropServices.ICustomMarshaler"), word_type());
    il_load_address(builder, site->conversion->custom);
    il_emit_method(builder, IL_CALL, method_shared_internal_call("get_custom_marshaler", signature));
    emit_place_address(builder, site->managed);
    load_native_address(builder, site);
    il_call_corelib(builder, STUB_HELPER("MngdRefCustomMarshaler"), helper, 3);
}

void emit_release_custom_object(IlBuilder *builder, const Site *site) {
    emit_custom(builder, site, "ClearManaged");
}

static Type *native_scalar_type(const Conversion *conversion) {
    return primitive_type(conversion->kind == CONVERT_DATE ? KIND_R8
                          : conversion->size == 1          ? KIND_U1
                          : conversion->size == 4          ? KIND_I4
                                                           : KIND_I8);
}

// Converts the number on the stack.
static void convert_scalar(IlBuilder *builder, const Conversion *conversion, bool is_outward) {
    if (conversion->kind == CONVERT_BOOL) {
        il_load_int32(builder, 0);
        il_emit(builder, IL_CGT_UN);
    } else if (conversion->kind == CONVERT_NARROW_CHAR && is_outward) {
        il_load_int32(builder, true);
        il_load_int32(builder, false);
        il_call_corelib(builder, STUB_HELPER("AnsiCharMarshaler"), "ConvertToNative", 3);
    } else if (conversion->kind == CONVERT_NARROW_CHAR) {
        il_call_corelib(builder, STUB_HELPER("AnsiCharMarshaler"), "ConvertToManaged", 1);
    } else if (conversion->kind == CONVERT_DATE) {
        il_call_corelib(builder, is_outward ? STUB_HELPER("DateMarshaler") : "System.DateTime",
                        is_outward ? "ConvertToNative" : "FromOADate", 1);
    } else {
        il_call_corelib(builder, "System.Decimal", is_outward ? "ToOACurrency" : "FromOACurrency", 1);
    }
}

static void emit_scalar(IlBuilder *builder, const Site *site, MarshalStep step) {
    const Conversion *conversion = site->conversion;
    bool is_outward = step == MARSHAL_TO_NATIVE, is_copy = conversion->kind == CONVERT_NOTHING;
    Type *native_type = is_copy ? conversion->type : native_scalar_type(conversion);
    emit_place_address(builder, is_outward ? site->native : site->managed);
    emit_place_address(builder, is_outward ? site->managed : site->native);
    il_load_indirect(builder, is_outward ? conversion->type : native_type);
    if (!is_copy)
        convert_scalar(builder, conversion, is_outward);
    il_store_indirect(builder, is_outward ? native_type : conversion->type);
}

static void emit_step(IlBuilder *builder, const Site *site, MarshalStep step) {
    static const char *const custom_helpers[] = {"ConvertContentsToNative", "ConvertContentsToManaged", "ClearNative"};
    if (step == MARSHAL_RELEASE && !conversion_needs_release(site->conversion))
        return;
    switch (site->conversion->kind) {
    case CONVERT_NOTHING:
    case CONVERT_BOOL:
    case CONVERT_NARROW_CHAR:
    case CONVERT_DATE:
    case CONVERT_CURRENCY:
        emit_scalar(builder, site, step);
        break;
    case CONVERT_STRUCT:
        emit_layout_step(builder, site->conversion->layout, site->managed, site->native, site->cleanup, step);
        break;
    case CONVERT_INLINE_STRING:
        emit_inline_string(builder, site, step);
        break;
    case CONVERT_INLINE_ARRAY:
    case CONVERT_INLINE_CLASS:
        emit_inline_container(builder, site, step);
        break;
    case CONVERT_STRING:
    case CONVERT_COUNTED_STRING:
        emit_string(builder, site, step);
        break;
    case CONVERT_STRING_BUILDER:
    case CONVERT_ARRAY:
    case CONVERT_CLASS:
        emit_container(builder, site, step);
        break;
    case CONVERT_STRUCT_POINTER:
        emit_struct_pointer(builder, site, step);
        break;
    case CONVERT_DELEGATE:
        emit_delegate(builder, site, step);
        break;
    case CONVERT_SAFE_HANDLE:
    case CONVERT_CRITICAL_HANDLE:
        emit_handle(builder, site, step);
        break;
    case CONVERT_CUSTOM:
        emit_custom(builder, site, custom_helpers[step]);
        break;
    case CONVERT_HANDLE_REFERENCE:
    case CONVERT_ARRAY_WITH_OFFSET:
    case CONVERT_ANY:
        UNREACHABLE(); // Only ever passed by value to C, which the call's stub does itself.
    }
}

void emit_to_native(IlBuilder *builder, const Site *site) {
    emit_step(builder, site, MARSHAL_TO_NATIVE);
}

void emit_to_managed(IlBuilder *builder, const Site *site) {
    emit_step(builder, site, MARSHAL_TO_MANAGED);
}

void emit_release(IlBuilder *builder, const Site *site) {
    emit_step(builder, site, MARSHAL_RELEASE);
}

static void emit_field(IlBuilder *builder, const Site *site, MarshalStep step) {
    emit_step(builder, site, step);
    // Releasing twice, as fDeleteOld after DestroyStructure does, must be harmless.
    if (step == MARSHAL_RELEASE && site->conversion->size == sizeof(void *) &&
        conversion_needs_release(site->conversion)) {
        il_load_address(builder, NULL);
        store_native_word(builder, site);
    }
}

static void emit_fields(IlBuilder *builder, const NativeLayout *layout, MarshalStep step) {
    if (step == MARSHAL_TO_NATIVE) {
        il_load_argument(builder, 1);
        il_load_int32(builder, 0);
        il_load_int32(builder, (int32_t)layout->size);
        il_emit(builder, IL_INITBLK);
    }
    for (uint32_t index = 0; index < layout->field_count; index++) {
        const NativeField *field = &layout->fields[index];
        Site site = {
            .conversion = field->conversion,
            .managed = {true, true, 0, field->managed_offset},
            .native = {true, true, 1, field->native_offset},
            .cleanup = {true, true, 3, 0},
        };
        if (field->count == 1) {
            emit_field(builder, &site, step);
        } else {
            il_load_int32(builder, (int32_t)field->count);
            emit_for_each(builder, &site, emit_field, step);
        }
    }
    il_emit(builder, IL_RET);
}

Method *struct_marshaler_create(const NativeLayout *layout) {
    Type *byte = primitive_type(KIND_U1);
    Signature *signature = SIGNATURE_OF(false, primitive_type(KIND_VOID), type_byref_to(byte), type_pointer_to(byte),
                                        primitive_type(KIND_I4), type_byref_to(cleanup_list_type()));
    IlBuilder builder = {0};
    for (MarshalStep step = MARSHAL_TO_NATIVE; step < MARSHAL_RELEASE; step++) {
        IlLabel is_other_step = il_new_label(&builder);
        il_load_argument(&builder, 2);
        il_load_int32(&builder, step);
        il_branch(&builder, IL_BNE_UN, is_other_step);
        emit_fields(&builder, layout, step);
        il_place_label(&builder, is_other_step);
    }
    emit_fields(&builder, layout, MARSHAL_RELEASE);
    MethodBody *body = il_finish(&builder);
    Method *stub = method_create_stub_beside(body, known_type(KNOWN_OBJECT), "MarshalStruct", signature);
    stub->body = body;
    return stub;
}
