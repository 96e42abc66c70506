#include "engine/dynamic_interfaces.h"

#include "engine/engine.h"
#include "heap/immortal.h"
#include "types/known.h"

#define HELPERS "System.Runtime.InteropServices.DynamicInterfaceCastableHelpers"

bool object_claims_type(Object *object, Type *type, bool must_match, bool *result, Error *error) {
    uintptr_t answer = false;
    if (type_may_claim(object_type(object), type))
        TRY(engine_call(LOOKED_UP_ONCE(corelib_method(HELPERS, "IsInterfaceImplemented", 3)),
                        ARGUMENTS((uintptr_t)object, (uintptr_t)type_object(type), must_match), &answer, error));
    *result = (uint8_t)answer != 0;
    return true;
}

bool object_resolve_virtual(Object *receiver, Method *declared, Method **result, Error *error) {
    Type *type = object_type(receiver), *interface = declared->owner;
    if (type_may_claim(type, interface) && !type_is_instance_of(type, interface)) {
        uintptr_t implementation;
        TRY(engine_call(corelib_method(HELPERS, "GetInterfaceImplementation", 2),
                        ARGUMENTS((uintptr_t)receiver, (uintptr_t)type_object(interface)), &implementation, error));
        type = type_from_object((Object *)implementation);
    }
    return method_resolve_virtual(type, declared, result, error);
}
