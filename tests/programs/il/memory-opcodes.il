// Loads and stores of every width, block operations, typed references and their prefixes.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly 'memory-opcodes' {}
#define OBJECT "[System.Runtime]System.Object"
#define INT32 "[System.Runtime]System.Int32"
#define VALUE_TYPE "[System.Runtime]System.ValueType"
#define EXCEPTION "[System.Runtime]System.Exception"
#define NEW_OBJECT "newobj instance void [System.Runtime]System.Object::.ctor()"
#define THROW "newobj instance void [System.Runtime]System.InvalidOperationException::.ctor() throw"
#define SHOW "call void Program::Show"

.class sequential sealed Pair extends VALUE_TYPE { .field public int32 Number .field public object Item }
.class sequential sealed Small extends VALUE_TYPE { .field public int8 Low .field public uint16 High }
.class sealed Color extends [System.Runtime]System.Enum { .field public specialname rtspecialname int32 value__ }
.class Holder extends OBJECT {
  .field public int8 Tiny .field public float32 Single .field public native int Word .field public valuetype Pair Both
  .field public static uint8 Shared .field public static int64 Table at DATA
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void OBJECT::.ctor() ret }
  .method public static int32 Wide(int32 a, int32 b, int32 c, int32 d, int8 e) {
    ldarg.s e ldarg 3 add ldarg.3 add starg.s a ldc.i4 0x180 starg 4 ldarga 0 ldind.i4 ldarga.s e ldind.i1 add ret
  }
  .method public static uint8 Narrow(int32 number) { ldarg.0 ret }
  .method public static int32 Widen(int8 number) { ldarg.0 ret }
}
.data DATA = int64(0x0102030405060708)

.class Program extends OBJECT {
  .method static public void Show(int32 number) noinlining {
    ldstr " " call void [System.Console]System.Console::Write(string)
    ldarg.0 call void [System.Console]System.Console::Write(int32) ret
  }
  .method static public void Show(int64 number) noinlining {
    ldstr " " call void [System.Console]System.Console::Write(string)
    ldarg.0 call void [System.Console]System.Console::Write(int64) ret
  }
  .method static public void Show(float64 number) noinlining {
    ldstr " " call void [System.Console]System.Console::Write(string)
    ldarg.0 call void [System.Console]System.Console::Write(float64) ret
  }
  .method static public void Show(object number) noinlining {
    ldstr " " call void [System.Console]System.Console::Write(string)
    ldarg.0 call void [System.Console]System.Console::Write(object) ret
  }
  .method static void Run(string name, method void *() test) {
    ldarg.0 call void [System.Console]System.Console::Write(string)
    .try { ldarg.1 calli void() leave DONE }
    catch OBJECT { callvirt instance class [System.Runtime]System.Type OBJECT::GetType() SHOW(object) leave DONE }
    DONE: call void [System.Console]System.Console::WriteLine() ret
  }
  .method static void Constants() {
    .maxstack 24
    ldc.i4.m1 ldc.i4.0 add ldc.i4.1 add ldc.i4.2 add ldc.i4.3 mul ldc.i4.4 add ldc.i4.5 mul ldc.i4.6 add SHOW(int32)
    ldc.i4.7 ldc.i4.8 mul ldc.i4.s -100 add ldc.i4 0x7FFFFFFF add SHOW(int32) nop break
    ldc.i8 0x8000000000000001 SHOW(int64) ldc.r4 0.1 conv.r8 SHOW(float64) ldc.r8 0.1 SHOW(float64) ldnull SHOW(object)
    ldc.i4.m1 conv.u conv.u8 SHOW(int64) ldc.i4.m1 conv.i conv.u8 SHOW(int64)
    ret
  }
  .method static void Variables() {
    .maxstack 24
    .locals init (int8 a, uint16 b, float32 c, native int d, int32 e, bool f, float64 g)
    ldc.i4 0x1FF stloc.0 ldloc.0 SHOW(int32) ldc.i4.m1 stloc.1 ldloc.1 SHOW(int32)
    ldc.r8 0.1 stloc.2 ldloc.2 conv.r8 SHOW(float64) ldc.i4.m1 stloc.3 ldloc.3 conv.i8 SHOW(int64)
    ldc.i8 0x100000005 conv.i stloc.s e ldloc.s e SHOW(int32) ldc.i4 0x102 stloc 5 ldloc 5 SHOW(int32)
    ldc.r4 0.1 stloc g ldloca 6 ldind.r8 SHOW(float64)
    ldloc e ldc.i4.1 stloc e ldloc e add SHOW(int32)
    ldloc e ldloca.s e ldc.i4.7 stind.i4 ldloc e add SHOW(int32)
    ldc.i4.1 ldc.i4.2 ldc.i4.3 ldc.i4.4 ldc.i4 0x1F0 call int32 Holder::Wide(int32, int32, int32, int32, int8) SHOW(int32)
    ldc.i4 0x1234 call uint8 Holder::Narrow(int32) SHOW(int32) ldc.i4 0x1F0 call int32 Holder::Widen(int8) SHOW(int32)
    ret
  }
  .method static void Indirect() {
    .maxstack 24
    .locals init (int64 cell, object item)
    ldloca cell ldc.i8 -1 stind.i8 ldloca cell ldc.i4 0x180 stind.i1 ldloc cell SHOW(int64)
    ldloca cell ldind.i1 SHOW(int32) ldloca cell ldind.u1 SHOW(int32) ldloca cell ldind.i2 SHOW(int32) ldloca cell ldind.u2 SHOW(int32)
    ldloca cell ldind.i4 SHOW(int32) ldloca cell ldind.u4 conv.i8 SHOW(int64) ldloca cell ldind.i conv.i8 SHOW(int64) ldloca cell ldind.i8 SHOW(int64)
    ldloca cell ldc.i4 0x12345 stind.i2 ldloc cell SHOW(int64) ldloca cell ldc.i4.3 stind.i4 ldloc cell SHOW(int64)
    ldloca cell ldc.i4.m1 stind.i ldloc cell SHOW(int64)
    ldloca cell ldc.r8 0.1 stind.r4 ldloca cell ldind.r4 conv.r8 SHOW(float64) ldloca cell ldc.r4 0.1 stind.r8 ldloca cell ldind.r8 SHOW(float64)
    ldloca item ldstr "text" volatile. stind.ref ldloca item volatile. ldind.ref SHOW(object)
    ldloca cell ldc.i4.1 add ldc.i4 0x11223344 unaligned. 1 stind.i4
    ldloca cell ldc.i4.2 add unaligned. 2 volatile. ldind.u2 SHOW(int32)
    ldloca cell ldc.i4.5 add ldloca cell sub conv.i8 SHOW(int64)
    ret
  }
  .method static void NullIndirect() {
    .maxstack 24
    ldc.i4.0 conv.u ldind.i4 pop
    ret
  }
  .method static void Blocks() {
    .maxstack 24
    .locals init (native int block, int32 size)
    ldc.i4 64 localloc stloc block ldloc block ldc.i4 56 add ldind.i8 SHOW(int64)
    ldloc block ldc.i4 0x1AB ldc.i4 13 initblk ldloc block ldc.i4.8 add ldind.i8 SHOW(int64)
    ldloc block ldc.i4 33 add ldloc block ldc.i4.7 add ldc.i4.7 unaligned. 1 cpblk ldloc block ldc.i4 32 add ldind.i8 SHOW(int64)
    ldstr "four" call instance int32 string::get_Length() stloc size
    ldloc block ldloc size ldloc size volatile. initblk ldloc block ldind.i8 SHOW(int64)
    ldloc block ldc.i4 48 add ldloc block ldloc size cpblk ldloc block ldc.i4 48 add ldind.i8 SHOW(int64)
    ldc.i4.0 conv.u ldc.i4.0 conv.u ldloc size ldc.i4.4 sub cpblk
    ldloc size ldc.i4 5000 mul localloc ldc.i4 19992 add ldind.i8 SHOW(int64)
    ldc.i4.0 conv.u ldloc block ldloc size cpblk
    ret
  }
  .method static void Values() {
    .maxstack 24
    .locals init (valuetype Pair a, valuetype Pair b, object c, object d, int32 e, valuetype Small f)
    ldloca a ldc.i4.5 stfld int32 Pair::Number ldloca a ldstr "item" stfld object Pair::Item
    ldloca b ldloca a cpobj Pair ldloc b ldfld object Pair::Item SHOW(object)
    ldloca a ldobj Pair ldloca a initobj Pair ldfld int32 Pair::Number SHOW(int32) ldloc a ldfld object Pair::Item SHOW(object)
    ldloca a ldloc b stobj Pair ldloca a conv.u ldfld int32 Pair::Number SHOW(int32)
    ldloc a dup ldfld int32 Pair::Number SHOW(int32) ldfld object Pair::Item SHOW(object)
    ldstr "copied" stloc c ldloca d ldloca c cpobj OBJECT ldloca d ldobj OBJECT SHOW(object) ldloca d initobj OBJECT ldloc d SHOW(object)
    ldloca e ldc.i4 0x1FF stobj int8 ldloca e ldobj int8 SHOW(int32) ldloca e ldobj INT32 SHOW(int32)
    ldloca f ldc.i4.m1 stfld uint16 Small::High ldloc f ldfld uint16 Small::High SHOW(int32)
    sizeof Pair SHOW(int32) sizeof Small SHOW(int32) sizeof OBJECT SHOW(int32) sizeof int16 SHOW(int32) sizeof int32* SHOW(int32) sizeof typedref SHOW(int32)
    ret
  }
  .method static void Fields() {
    .maxstack 24
    .locals init (class Holder holder, valuetype Pair pair)
    newobj instance void Holder::.ctor() stloc holder
    ldloc holder ldc.i4 0x1F0 stfld int8 Holder::Tiny ldloc holder volatile. ldfld int8 Holder::Tiny SHOW(int32)
    ldloc holder ldc.r8 0.1 stfld float32 Holder::Single ldloc holder ldfld float32 Holder::Single conv.r8 SHOW(float64)
    ldloc holder ldc.i4.m1 stfld native int Holder::Word ldloc holder ldfld native int Holder::Word conv.i8 SHOW(int64)
    ldloc holder ldflda valuetype Pair Holder::Both ldc.i4.3 stfld int32 Pair::Number
    ldloc holder ldfld valuetype Pair Holder::Both ldloc holder ldloc pair stfld valuetype Pair Holder::Both
    ldfld int32 Pair::Number SHOW(int32)
    ldc.i4.m1 volatile. stsfld uint8 Holder::Shared ldsfld uint8 Holder::Shared SHOW(int32) ldsflda uint8 Holder::Shared ldind.i1 SHOW(int32)
    ldnull ldc.i4.7 stfld uint8 Holder::Shared ldnull ldfld uint8 Holder::Shared SHOW(int32)
    ldnull ldflda uint8 Holder::Shared ldind.u1 SHOW(int32) ldsfld int64 Holder::Table SHOW(int64)
    ldnull ldflda int8 Holder::Tiny pop
    ret
  }
  .method static void Boxes() {
    .maxstack 24
    ldc.i4.7 box INT32 dup unbox INT32 ldc.i4.8 stind.i4 SHOW(object)
    ldc.i4.2 box Color unbox.any INT32 SHOW(int32) ldc.i4.3 box INT32 unbox Color ldind.i4 SHOW(int32)
    ldc.i4 0x1FF box int8 SHOW(object) ldc.r8 0.1 box float32 SHOW(object) ldstr "same" box string unbox.any string SHOW(object)
    ldc.i4.4 box INT32 unbox valuetype [System.Runtime]System.Nullable`1<int32>
    call instance !0 valuetype [System.Runtime]System.Nullable`1<int32>::get_Value() SHOW(int32)
    ldc.i4.5 box INT32 isinst valuetype [System.Runtime]System.Nullable`1<int32> SHOW(object)
    ldc.i4.6 box INT32 castclass INT32 SHOW(object) ldc.i4.6 box INT32 isinst Color SHOW(object)
    ldc.i4.1 box INT32 unbox.any uint32 SHOW(int32)
    ret
  }
  .method static void UnboxNull() {
    .maxstack 24
    ldnull unbox INT32 pop
    ret
  }
  .method static void Elements() {
    .maxstack 24
    ldc.i4.2 newarr int8 dup ldc.i4.1 ldc.i4 0x1F0 stelem.i1 dup ldc.i4.1 ldelem.i1 SHOW(int32) ldc.i4.1 conv.i ldelem.u1 SHOW(int32)
    ldc.i4.2 newarr int16 dup ldc.i4.1 ldc.i4.m1 stelem.i2 dup ldc.i4.1 ldelem.i2 SHOW(int32) ldc.i4.1 ldelem.u2 SHOW(int32)
    ldc.i4.2 conv.i newarr INT32 dup ldc.i4.1 ldc.i4.m1 stelem.i4 dup ldc.i4.1 ldelem.i4 SHOW(int32) ldc.i4.1 ldelem.u4 SHOW(int32)
    ldc.i4.2 newarr int64 dup ldc.i4.1 ldc.i8 -5 stelem.i8 dup ldlen conv.i4 SHOW(int32) ldc.i4.1 ldelem.i8 SHOW(int64)
    ldc.i4.2 newarr native int dup ldc.i4.1 ldc.i4.m1 stelem.i ldc.i4.1 ldelem.i conv.i8 SHOW(int64)
    ldc.i4.2 newarr float32 dup ldc.i4.1 ldc.r8 0.1 stelem.r4 ldc.i4.1 ldelem.r4 conv.r8 SHOW(float64)
    ldc.i4.2 newarr float64 dup ldc.i4.1 ldc.r4 0.1 stelem.r8 ldc.i4.1 ldelem.r8 SHOW(float64)
    ldc.i4.2 newarr string dup ldc.i4.1 ldstr "one" stelem.ref dup ldc.i4.1 ldelem.ref SHOW(object) ldc.i4.1 ldelem string SHOW(object)
    ldc.i4.2 newarr uint16 dup ldc.i4.1 ldc.i4.m1 stelem uint16 ldc.i4.1 ldelema uint16 ldind.u2 SHOW(int32)
    ldc.i4.2 newarr INT32 ldc.i8 0x100000001 conv.i ldelem.i4 SHOW(int32)
    ret
  }
  .method static void NegativeLength() {
    .maxstack 24
    ldc.i4.m1 newarr INT32 pop
    ret
  }
  .method static void HugeLength() {
    .maxstack 24
    ldc.i8 0x100000001 conv.i newarr INT32 pop
    ret
  }
  .method static void ReadOnlyElement() {
    .maxstack 24
    ldc.i4.1 newarr string dup ldc.i4.0 readonly. ldelema OBJECT ldind.ref SHOW(object) ldc.i4.0 ldelema OBJECT pop
    ret
  }
  .method static void ReadOnlyAddress() {
    .maxstack 24
    ldc.i4.1 ldc.i4.1 newobj instance void string[,]::.ctor(int32, int32)
    dup ldc.i4.0 ldc.i4.0 readonly. call instance object& object[,]::Address(int32, int32) ldind.ref SHOW(object) ldc.i4.1 SHOW(int32)
    ldc.i4.0 ldc.i4.0 call instance object& object[,]::Address(int32, int32) pop
    ret
  }
  .method static void CovariantSet() {
    .maxstack 24
    ldc.i4.1 ldc.i4.1 newobj instance void string[,]::.ctor(int32, int32)
    dup ldc.i4.0 ldc.i4.0 ldstr "fits" call instance void object[,]::Set(int32, int32, object) ldc.i4.1 SHOW(int32)
    ldc.i4.0 ldc.i4.0 NEW_OBJECT call instance void object[,]::Set(int32, int32, object)
    ret
  }
  .method static void ArrayMethods() {
    .maxstack 24
    ldc.i4.2 ldc.i4.3 newobj instance void int32[][]::.ctor(int32, int32) ldc.i4.1 ldelem.ref ldlen conv.i4 SHOW(int32)
    ldc.i4.2 newobj instance void int32[]::.ctor(int32)
    dup ldc.i4.1 ldc.i4.6 call instance void int32[]::Set(int32, int32) ldc.i4.1 call instance int32 int32[]::Get(int32) SHOW(int32)
    ldc.i4.0 ldc.i4.2 newobj instance void int32[0...]::.ctor(int32, int32) dup SHOW(object)
    dup ldc.i4.1 ldc.i4.7 call instance void int32[0...]::Set(int32, int32) ldc.i4.1 ldelem.i4 SHOW(int32)
    ldc.i4.m1 ldc.i4.2 newobj instance void int32[0...]::.ctor(int32, int32) dup SHOW(object)
    dup ldc.i4.m1 ldc.i4.8 call instance void int32[0...]::Set(int32, int32)
    dup ldc.i4.m1 call instance int32& int32[0...]::Address(int32) ldind.i4 SHOW(int32)
    ldc.i4.1 call instance int32 int32[0...]::Get(int32) SHOW(int32)
    ret
  }
  .method static void TypedReferences() {
    .maxstack 24
    .locals init (int32 number, typedref reference)
    ldloca number mkrefany INT32 stloc reference ldloc reference refanyval INT32 ldc.i4.5 stind.i4 ldloc number SHOW(int32)
    ldloc reference refanytype
    call class [System.Runtime]System.Type [System.Runtime]System.Type::GetTypeFromHandle(
        valuetype [System.Runtime]System.RuntimeTypeHandle) SHOW(object)
    ldloc reference call object [System.Runtime]System.TypedReference::ToObject(typedref) SHOW(object)
    ldloc reference refanyval uint32 pop
    ret
  }
  .method static void Tokens() {
    .maxstack 24
    ldtoken field int8 Holder::Tiny
    call class [System.Runtime]System.Reflection.FieldInfo [System.Runtime]System.Reflection.FieldInfo::GetFieldFromHandle(
        valuetype [System.Runtime]System.RuntimeFieldHandle) SHOW(object)
    ldtoken method uint8 Holder::Narrow(int32)
    call class [System.Runtime]System.Reflection.MethodBase [System.Runtime]System.Reflection.MethodBase::GetMethodFromHandle(
        valuetype [System.Runtime]System.RuntimeMethodHandle) SHOW(object)
    ret
  }
  .method static void Main() {
    .entrypoint
    ldstr "Constants" ldftn void Program::Constants() call void Program::Run(string, method void *())
    ldstr "Variables" ldftn void Program::Variables() call void Program::Run(string, method void *())
    ldstr "Indirect" ldftn void Program::Indirect() call void Program::Run(string, method void *())
    ldstr "NullIndirect" ldftn void Program::NullIndirect() call void Program::Run(string, method void *())
    ldstr "Blocks" ldftn void Program::Blocks() call void Program::Run(string, method void *())
    ldstr "Values" ldftn void Program::Values() call void Program::Run(string, method void *())
    ldstr "Fields" ldftn void Program::Fields() call void Program::Run(string, method void *())
    ldstr "Boxes" ldftn void Program::Boxes() call void Program::Run(string, method void *())
    ldstr "UnboxNull" ldftn void Program::UnboxNull() call void Program::Run(string, method void *())
    ldstr "Elements" ldftn void Program::Elements() call void Program::Run(string, method void *())
    ldstr "NegativeLength" ldftn void Program::NegativeLength() call void Program::Run(string, method void *())
    ldstr "HugeLength" ldftn void Program::HugeLength() call void Program::Run(string, method void *())
    ldstr "ReadOnlyElement" ldftn void Program::ReadOnlyElement() call void Program::Run(string, method void *())
    ldstr "ReadOnlyAddress" ldftn void Program::ReadOnlyAddress() call void Program::Run(string, method void *())
    ldstr "CovariantSet" ldftn void Program::CovariantSet() call void Program::Run(string, method void *())
    ldstr "ArrayMethods" ldftn void Program::ArrayMethods() call void Program::Run(string, method void *())
    ldstr "TypedReferences" ldftn void Program::TypedReferences() call void Program::Run(string, method void *())
    ldstr "Tokens" ldftn void Program::Tokens() call void Program::Run(string, method void *())
    ret
  }
}
