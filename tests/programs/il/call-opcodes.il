// Every way to call: call, callvirt, calli, jmp, tail., constrained. and function pointers.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly 'call-opcodes' {}
#define OBJECT "[System.Runtime]System.Object"
#define INT32 "[System.Runtime]System.Int32"
#define VALUE_TYPE "[System.Runtime]System.ValueType"
#define EXCEPTION "[System.Runtime]System.Exception"
#define NEW_OBJECT "newobj instance void [System.Runtime]System.Object::.ctor()"
#define THROW "newobj instance void [System.Runtime]System.InvalidOperationException::.ctor() throw"
#define SHOW "call void Program::Show"

.class sequential sealed Big extends VALUE_TYPE {
  .field public int64 A .field public int64 B .field public int64 C .field public int64 D .field public int64 E
  .method public virtual instance int32 GetHashCode() {
    ldarg.0 dup ldfld int64 Big::A ldc.i8 1 add stfld int64 Big::A ldc.i4.s 42 ret
  }
}
.class Base extends OBJECT {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void OBJECT::.ctor() ret }
  .method public virtual instance int32 Kind() { ldc.i4.1 ret }
  .method public instance int32 IsNull() { ldarg.0 ldnull ceq ret }
  .method public instance int32 Forward() { jmp instance int32 Base::Kind() }
  .method public instance int32 Replace(class Base other) { ldarg.1 starg 0 ldarg.0 callvirt instance int32 Base::Kind() ret }
}
.class Derived extends Base {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Base::.ctor() ret }
  .method public virtual instance int32 Kind() { ldc.i4.2 ret }
}
.class Calls extends OBJECT {
  .method public static float64 Mix(int32 a, float64 b) { ldarg.0 conv.r8 ldarg.1 add ret }
  .method public static float64 Jump(int32 a, float64 b) { ldc.i4.8 starg a jmp float64 Calls::Mix(int32, float64) }
  .method public static int32 Few(int32 left, int32 total) {
    .maxstack 12
    ldarg.0 brtrue MORE ldarg.1 ret
    MORE: ldarg.0 ldc.i4.1 ldc.i4.2 ldc.i4.3 ldc.i4.4 ldc.i4.5 ldc.i4.6 ldc.i4.7 ldc.i4.8 ldc.i4.0 ldc.i4.3 ldarg.1
    tail. call int32 Calls::Many(int32, int32, int32, int32, int32, int32, int32, int32, int32, int32, int32, int32) ret
  }
  .method public static int32 Many(int32, int32, int32, int32, int32, int32, int32, int32, int32, int32, int32, int32) {
    ldarg.0 ldc.i4.1 sub ldarg 10 ldarg 11 add ldftn int32 Calls::Few(int32, int32) tail. calli int32(int32, int32) ret
  }
  .method public static valuetype Big Swap(int32 left, valuetype Big a, valuetype Big b) {
    ldarg.0 brtrue MORE ldarg.1 ret
    MORE: ldarga a dup ldfld int64 Big::E ldc.i8 1 add stfld int64 Big::E
    ldarg.0 ldc.i4.1 sub ldarg.2 ldarg.1 tail. call valuetype Big Calls::Swap(int32, valuetype Big, valuetype Big) ret
  }
  .method public static int32 Ask(class Base item) { ldarg.0 tail. callvirt instance int32 Base::Kind() ret }
  .method public static int32 Hash<T>(!!T& item) {
    ldarg.0 constrained. !!T callvirt instance int32 OBJECT::GetHashCode() ret
  }
  .method public static void Jumps(int32 left) {
    ldarg.0 brtrue MORE ret
    MORE: ldarg.0 ldc.i4.1 sub starg left jmp void Calls::Jumps(int32)
  }
}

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
  .method static void Direct() {
    .maxstack 24
    newobj instance void Derived::.ctor() dup call instance int32 Base::Kind() SHOW(int32) callvirt instance int32 Base::Kind() SHOW(int32)
    newobj instance void Base::.ctor() newobj instance void Derived::.ctor() call instance int32 Base::Replace(class Base) SHOW(int32)
    ldnull call instance int32 Base::IsNull() SHOW(int32) ldnull callvirt instance int32 Base::IsNull() SHOW(int32)
    ret
  }
  .method static void Pointers() {
    .maxstack 24
    ldc.i4.1 ldc.r8 0.5 ldftn float64 Calls::Mix(int32, float64) calli float64(int32, float64) SHOW(float64)
    newobj instance void Derived::.ctor() ldftn instance int32 Base::Kind() calli instance int32() SHOW(int32)
    newobj instance void Derived::.ctor() dup ldvirtftn instance int32 Base::Kind() calli instance int32() SHOW(int32)
    newobj instance void Derived::.ctor() dup ldvirtftn instance int32 Base::Kind()
    calli instance explicit int32(class Base) SHOW(int32)
    ldc.i4.5 box INT32 dup ldvirtftn instance int32 OBJECT::GetHashCode() calli instance int32() SHOW(int32)
    ldnull ldvirtftn instance int32 Base::Kind() pop
    ret
  }
  .method static void Delegates() {
    .maxstack 24
    .locals init (native int code)
    ldftn instance int32 Base::Kind() stloc code
    newobj instance void Derived::.ctor() ldloc code
    newobj instance void class [System.Runtime]System.Func`1<int32>::.ctor(object, native int)
    callvirt instance !0 class [System.Runtime]System.Func`1<int32>::Invoke() SHOW(int32)
    ldnull ldftn instance int32 Base::Kind()
    newobj instance void class [System.Runtime]System.Func`2<class Base, int32>::.ctor(object, native int)
    newobj instance void Derived::.ctor() callvirt instance !1 class [System.Runtime]System.Func`2<class Base, int32>::Invoke(!0) SHOW(int32)
    newobj instance void Derived::.ctor() ldftn int32 Calls::Ask(class Base)
    newobj instance void class [System.Runtime]System.Func`1<int32>::.ctor(object, native int)
    call instance !0 class [System.Runtime]System.Func`1<int32>::Invoke() SHOW(int32)
    ldnull ldftn instance int32 Base::Kind()
    newobj instance void class [System.Runtime]System.Func`1<int32>::.ctor(object, native int) pop
    ret
  }
  .method static void Jumps() {
    .maxstack 24
    ldc.i4.1 ldc.r8 0.25 call float64 Calls::Jump(int32, float64) SHOW(float64)
    newobj instance void Derived::.ctor() call instance int32 Base::Forward() SHOW(int32)
    ldc.i4 5000000 call void Calls::Jumps(int32)
    ret
  }
  .method static void TailCalls() {
    .maxstack 24
    .locals init (valuetype Big a, valuetype Big b)
    ldc.i4 3000000 ldc.i4.0 call int32 Calls::Few(int32, int32) SHOW(int32)
    ldloca b ldc.i8 1000 stfld int64 Big::E
    ldc.i4 1000001 ldloc a ldloc b call valuetype Big Calls::Swap(int32, valuetype Big, valuetype Big) ldfld int64 Big::E SHOW(int64)
    newobj instance void Derived::.ctor() call int32 Calls::Ask(class Base) SHOW(int32) ldnull call int32 Calls::Ask(class Base) SHOW(int32)
    ret
  }
  .method static void Constrained() {
    .maxstack 24
    .locals init (valuetype Big big, object item)
    ldloca big call int32 Calls::Hash<valuetype Big>(!!0&) SHOW(int32) ldloc big ldfld int64 Big::A SHOW(int64)
    ldloca big constrained. Big callvirt instance string OBJECT::ToString() SHOW(object)
    ldc.i4.6 box INT32 stloc item ldloca item call int32 Calls::Hash<object>(!!0&) SHOW(int32)
    ldloca item initobj OBJECT ldloca item call int32 Calls::Hash<object>(!!0&) SHOW(int32)
    ret
  }
  .method static void Construction() {
    .maxstack 24
    .locals init (class Base item)
    ldc.i4.1 ldc.i4.2 ldc.i4.3 newobj instance void valuetype [System.Runtime]System.ValueTuple`2<int32, int32>::.ctor(!0, !1)
    ldfld !1 valuetype [System.Runtime]System.ValueTuple`2<int32, int32>::Item2 add SHOW(int32)
    ldc.i4.s 120 ldc.i4.3 newobj instance void string::.ctor(char, int32) SHOW(object)
    newobj instance void Base::.ctor() dup call instance void Base::.ctor() SHOW(object)
    ret
  }
  .method static void Main() {
    .entrypoint
    ldstr "Direct" ldftn void Program::Direct() call void Program::Run(string, method void *())
    ldstr "Pointers" ldftn void Program::Pointers() call void Program::Run(string, method void *())
    ldstr "Delegates" ldftn void Program::Delegates() call void Program::Run(string, method void *())
    ldstr "Jumps" ldftn void Program::Jumps() call void Program::Run(string, method void *())
    ldstr "TailCalls" ldftn void Program::TailCalls() call void Program::Run(string, method void *())
    ldstr "Constrained" ldftn void Program::Constrained() call void Program::Run(string, method void *())
    ldstr "Construction" ldftn void Program::Construction() call void Program::Run(string, method void *())
    ret
  }
}
