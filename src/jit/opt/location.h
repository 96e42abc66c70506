// location.h: where an access points, and which accesses can overlap.
#pragma once

#include "jit/opt/facts.h"

// The bytes at base + index * scale + offset, or in a Local. With neither base nor Local, the offset is an address.
typedef struct {
    Node *base, *index;
    Local *local;
    Type *exact_class; // Of the base, if a guard or an allocation shows it.
    int64_t offset;
    uint16_t scale;
    Scalar scalar;
    Alias alias;
} Location;

// Whether the node is a load or store, of memory or a Local, that is neither volatile nor bound to stay.
bool is_plain_access(const Node *node);
Location location_of(Node *access);
// Whether it cannot be native memory, which any call may unmap.
bool location_is_managed(const Location *location);
bool locations_are_same(const Location *one, const Location *other);
bool locations_are_in_different_objects(const Location *one, const Location *other);
// Both must be meant for one moment, or else the base and index of `read` must not have changed in between.
bool store_may_change(const Location *written, const Location *read);
// Whether the object of a load, load_class or length is known, at this place, to be null or to have what that reads.
bool object_has_part_at(const Facts *facts, Place at, Node *access);
