// A struct goes to C by value, and is compared, although one of its statics has a type from an assembly that is not there.
.assembly extern System.Runtime {}
.assembly extern System.Console {}
.assembly extern Absent {}
.assembly 'absent-field-types' {}

.class public sequential sealed Number extends [System.Runtime]System.ValueType
{
    .field public static class [Absent]Logger log
    .field public int64 Value
}

.method static pinvokeimpl("libc" as "labs") int64 Magnitude(valuetype Number) preservesig {}

.method static void Main()
{
    .entrypoint
    .locals init (valuetype Number number)
    ldloca number
    ldc.i8 -42
    stfld int64 Number::Value
    ldloc number
    call int64 Magnitude(valuetype Number)
    call void [System.Console]System.Console::WriteLine(int64)
    ldloc number
    box Number
    ldloc number
    box Number
    callvirt instance bool [System.Runtime]System.Object::Equals(object)
    call void [System.Console]System.Console::WriteLine(bool)
    ret
}
