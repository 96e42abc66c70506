// conversion_code.h: emits the IL that carries out a conversion. It calls CoreLib's own marshalling helpers.
#pragma once

#include "interop/conversion.h"
#include "types/thunks.h"

#define MARSHAL "System.Runtime.InteropServices.Marshal"

// Where a value lies: in a local or an argument, or at an offset from the address that one holds.
typedef struct {
    bool is_argument, is_indirect;
    uint32_t index, offset;
} Place;

// One value to convert.
typedef struct {
    const Conversion *conversion;
    Place managed, native;
    Place cleanup;       // The CleanupWorkListElement that holds handles and delegates until the call is over.
    uint32_t count;      // Of CONVERT_ARRAY: the int32 local with its length.
    bool skips_contents; // Of an array, class or builder that is only [Out]: allocate it, and copy nothing in.
} Site;

void emit_place_address(IlBuilder *builder, Place place);
void emit_load_managed(IlBuilder *builder, const Site *site);
// Replaces the object on the stack by a byref this far from its start.
void emit_interior_address(IlBuilder *builder, uint32_t offset);

// Each makes a new value on its side. Converting an array to native sets the site's count; the reverse reads it.
void emit_to_native(IlBuilder *builder, const Site *site);
void emit_to_managed(IlBuilder *builder, const Site *site);
// Frees what the native value owns. A value of all zeros owns nothing.
void emit_release(IlBuilder *builder, const Site *site);
// For an array, class or builder that exists on both sides, or is null: copies its contents one way.
void emit_contents(IlBuilder *builder, const Site *site, MarshalStep step);
// Calls ICustomMarshaler.CleanUpManagedData.
void emit_release_custom_object(IlBuilder *builder, const Site *site);

// The `handle` field of a SafeHandle or a CriticalHandle.
Field *conversion_handle_field(const Conversion *conversion);
Type *cleanup_list_type(void);
// See NativeLayout.marshaler.
Method *struct_marshaler_create(const NativeLayout *layout);
