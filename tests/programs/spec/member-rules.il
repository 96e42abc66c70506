// How references find members, when class constructors run, and what synchronized methods lock.
// test: library libraries/Cases.cs libraries/Guarded.cs libraries/Forwarder.il
.assembly extern System.Runtime { }
.assembly extern System.Threading { }
.assembly extern Cases { }
.assembly extern Guarded { }
.assembly extern Forwarder { }
.assembly 'member-rules' { }
#define STRUCT "extends [System.Runtime]System.ValueType"
#define CONSTRUCTOR ".method public specialname rtspecialname instance void .ctor() { ret }"
#define NOTES ".method static specialname rtspecialname void .cctor() { ldsfld int32 runs ldc.i4.1 add stsfld int32 runs ret }"
#define FAILS ".method static specialname rtspecialname void .cctor() { ldnull throw }"
#define RUNS "ldsfld int32 runs ldc.i4.0 stsfld int32 runs ret"
#define CONST "modopt([System.Runtime]System.Runtime.CompilerServices.IsConst)"
#define NEEDS_CONST "modreq([System.Runtime]System.Runtime.CompilerServices.IsConst)"
#define VOLATILE "modopt([System.Runtime]System.Runtime.CompilerServices.IsVolatile)"
#define VIRTUAL ".method public newslot virtual instance"
#define TYPE_OF "call class [System.Runtime]System.Type [System.Runtime]System.Type::GetTypeFromHandle(valuetype [System.Runtime]System.RuntimeTypeHandle)"
#define METHOD_OF "call class [System.Runtime]System.Reflection.MethodBase [System.Runtime]System.Reflection.MethodBase::GetMethodFromHandle(valuetype [System.Runtime]System.RuntimeMethodHandle)"
#define IS_ENTERED "call bool [System.Threading]System.Threading.Monitor::IsEntered(object)"
#define CASE ".method static"

.field assembly static int32 runs
.method static void Main() { .entrypoint ldc.i4.0 call void [Cases]Cases::Call(bool) ret }

// Forwarders (II.6.8).
CASE int32 'forwarded method'() { call int32 [Forwarder]Open::Public() ret }
CASE object 'forwarded nested type'() { newobj instance void [Forwarder]Open/PublicNested::.ctor() isinst [Guarded]Open/PublicNested ret }
CASE object 'forwarded generic'() { ldtoken class [Forwarder]Open`1<class [Forwarder]Open> TYPE_OF ret }
CASE object 'forwarded to nothing'() { ldtoken [Forwarder]Gone TYPE_OF ret }

// Modifiers, conventions and results tell members apart (II.7.1.1, I.8.6.1).
.class public Overloads {
  CONSTRUCTOR
  .field public static int32 f
  .field public static int32 CONST f
  .field public static int64 f
  .method public static int32 F(int32) { ldc.i4.1 ret }
  .method public static int32 F(int32 CONST) { ldc.i4.2 ret }
  .method public static int32 F(int32 NEEDS_CONST) { ldc.i4.3 ret }
  .method public static int32 F(int32 CONST VOLATILE) { ldc.i4.4 ret }
  .method public static int32 F(int32 VOLATILE CONST) { ldc.i4.5 ret }
  .method public static int64 F(int32) { ldc.i8 6 ret }
  .method public static int32 F(int32[0...]) { ldc.i4.7 ret }
  .method public static int32 F(int32[]) { ldc.i4.8 ret }
  .method public static int32 F(method unmanaged cdecl void *()) { ldc.i4 9 ret }
  .method public static int32 F(method unmanaged stdcall void *()) { ldc.i4 10 ret }
  .method public static int32 F(int32[0...,0...]) { ldc.i4 11 ret }
  VIRTUAL int32 V(int32 CONST) { ldc.i4.1 ret }
}
.class public Heir extends Overloads { CONSTRUCTOR .method public virtual instance int32 V(int32) { ldc.i4.2 ret } }
CASE int32 'optional modifier'() { ldc.i4.0 call int32 Heir::F(int32 CONST) ret }
CASE int32 'required modifier'() { ldc.i4.0 call int32 Heir::F(int32 NEEDS_CONST) ret }
CASE int32 'order of modifiers'() { ldc.i4.0 call int32 Heir::F(int32 VOLATILE CONST) ret }
CASE int32 'absent modifier'() { ldc.i4.0 call int32 Heir::F(int32 VOLATILE) ret }
CASE int64 'by result'() { ldc.i4.0 call int64 Heir::F(int32) ret }
CASE int32 'by array kind'() { ldnull call int32 Heir::F(int32[0...]) ret }
CASE int32 'by other bounds'() { ldnull call int32 Heir::F(int32[,]) ret }
CASE int32 'by pointer convention'() { ldc.i4.0 conv.i call int32 Heir::F(method unmanaged stdcall void *()) ret }
CASE int32 'field by modifier'() { ldc.i4.1 stsfld int32 Overloads::f ldsfld int32 CONST Overloads::f ret }
CASE int32 'field is not inherited'() { ldsfld int32 Heir::f ret }
CASE int32 'modifier prevents override'() { newobj instance void Heir::.ctor() ldc.i4.0 callvirt instance int32 Overloads::V(int32 CONST) ret }
CASE object 'constructor is not inherited'() { newobj instance void Bare::.ctor() ret }
.class public Bare extends Overloads { }
.class public Generic`1<T> {
  .method public static int32 F(!T) { ldc.i4.1 ret }
  .method public static int32 F(int32) { ldc.i4.2 ret }
  .method public static void G<U>() { ret }
  .method public static bool Locks() synchronized { ldtoken class Generic`1<!T> TYPE_OF IS_ENTERED ret }
}
.class public BelowGeneric extends class Generic`1<int32> { }
CASE int32 'variable is not its argument'() { ldc.i4.0 call int32 class Generic`1<int32>::F(!0) ret }
CASE int32 'argument is not its variable'() { ldc.i4.0 call int32 class Generic`1<int32>::F(int32) ret }
CASE int32 'alike once inherited'() { ldc.i4.0 call int32 BelowGeneric::F(int32) ret }
CASE object 'token of generic method'() { ldtoken method void Generic<[1]>() METHOD_OF ret }
CASE object 'token of instantiated method'() { ldtoken method void Generic<string>() METHOD_OF ret }
CASE object 'token of open type'() { ldtoken Generic`1 TYPE_OF ret }
CASE object 'token of byref'() { ldtoken int32& TYPE_OF ret }
.method static void Generic<T>() { ret }

// What runs a class constructor (I.8.9.5).
.class public A { NOTES .method public instance void F() { ret } }
.class public sealed B STRUCT { NOTES .method public instance void F() { ret } }
.class public sealed C STRUCT { NOTES .field public int32 f }
.class public D { NOTES .method public static void F() { ret } }
.class public BelowD extends D { NOTES }
.class public E { NOTES .method public static void F() { ret } }
.class public beforefieldinit F { NOTES .field public static int32 f }
.class public G { NOTES .field public static int32 f at Data }
.class interface public abstract H { NOTES VIRTUAL void F() { ret } }
.class public HasH implements H { CONSTRUCTOR }
.class public sealed I STRUCT { NOTES .method public virtual instance int32 GetHashCode() { ldc.i4.0 ret } }
.class public K`1<T> { NOTES .method public static void F() { ret } }
.class public M { NOTES .method public static pinvokeimpl("libc") int32 getpid() preservesig { } }
.class public Failing { FAILS .field public static int32 f .method public static void F() { ret } }
.class public FailingToo { FAILS .method public static void F() { .try { leave done } catch object { pop leave done } done: ret } }
.data Data = int32(6)
CASE int32 'instance method on null'() { ldnull call instance void A::F() RUNS }
CASE int32 'method of a struct'() { .locals init (valuetype B v) ldloca v call instance void B::F() RUNS }
CASE int32 'field, box and array of a struct'() { .locals init (valuetype C v) ldloca v ldfld int32 C::f pop ldloc v box C pop ldc.i4.1 newarr C pop RUNS }
CASE int32 'inherited static method'() { call void BelowD::F() RUNS }
CASE int32 'address of a method'() { ldftn void E::F() pop RUNS }
CASE int32 'call through that address'() { ldftn void E::F() calli void() RUNS }
CASE int32 'address of a field'() { ldsflda int32 F::f pop RUNS }
CASE int32 'field with data'() { ldsfld int32 G::f pop RUNS }
CASE int32 'implementing an interface'() { newobj instance void HasH::.ctor() pop RUNS }
CASE int32 'default method'() { newobj instance void HasH::.ctor() callvirt instance void H::F() RUNS }
CASE int32 'virtual method of a box'() { .locals init (valuetype I v) ldloc v box I callvirt instance int32 object::GetHashCode() pop RUNS }
CASE int32 'each instantiation'() { call void class K`1<string>::F() call void class K`1<object>::F() call void class K`1<string>::F() RUNS }
CASE int32 'native method'() { call int32 M::getpid() pop RUNS }
CASE void 'failure at first use'() { call void Failing::F() ret }
CASE int32 'failure at later use'() { ldsfld int32 Failing::f ret }
CASE void 'failure passes own handlers'() { call void FailingToo::F() ret }
CASE int32 'data can be written'() { ldc.i4.7 stsfld int32 G::f ldsflda int32 G::f ldind.i4 ret }

// Synchronized methods (II.15.4.3.3).
.class public Locking {
  CONSTRUCTOR
  .method public instance bool Holds() synchronized { ldarg.0 IS_ENTERED ret }
  .method public instance void Replaces() synchronized { ldstr "other" starg 0 ret }
  .method public instance bool Tail() synchronized { ldarg.0 tail. IS_ENTERED ret }
}
CASE bool 'locks this'() { newobj instance void Locking::.ctor() call instance bool Locking::Holds() ret }
CASE bool 'locks the instantiation'() { call bool class Generic`1<string>::Locks() ret }
CASE bool 'tail call keeps the lock'() { newobj instance void Locking::.ctor() call instance bool Locking::Tail() ret }
CASE bool 'locks null'() { ldnull call instance bool Locking::Holds() ret }
CASE bool 'unlocks the first this'() { newobj instance void Locking::.ctor() dup call instance void Locking::Replaces() IS_ENTERED ret }

// Interface dispatch (II.12.2).
.class interface public abstract IOut`1<+T> { .method public newslot abstract virtual instance int32 F() { } }
.class public Two implements class IOut`1<class Heir>, class IOut`1<string> {
  CONSTRUCTOR
  VIRTUAL int32 A() { .override class IOut`1<string>::F ldc.i4.1 ret }
  VIRTUAL int32 B() { .override class IOut`1<class Heir>::F ldc.i4.2 ret }
}
.class public Exact implements class IOut`1<object> { CONSTRUCTOR VIRTUAL int32 F() { ldc.i4.3 ret } }
.class public BelowExact extends Exact implements class IOut`1<string> { CONSTRUCTOR VIRTUAL int32 F() { ldc.i4.4 ret } }
.class public HidesExact extends Exact { CONSTRUCTOR VIRTUAL int32 F() { ldc.i4.5 ret } }
.class public Renames extends HidesExact implements class IOut`1<object> { CONSTRUCTOR }
.class public Protects extends Exact implements class IOut`1<object> { CONSTRUCTOR .method family newslot virtual instance int32 F() { ldc.i4.6 ret } }
#define CALL_F "callvirt instance int32 class IOut`1<object>::F() ret"
CASE int32 'first variant wins'() { newobj instance void Two::.ctor() CALL_F }
CASE int32 'variant below exact'() { newobj instance void BelowExact::.ctor() CALL_F }
CASE int32 'new slot hides nothing'() { newobj instance void HidesExact::.ctor() CALL_F }
CASE int32 'named again without a method'() { newobj instance void Renames::.ctor() CALL_F }
CASE int32 'named again with a hidden method'() { newobj instance void Protects::.ctor() CALL_F }
CASE int32 'not implemented at all'() { newobj instance void Heir::.ctor() CALL_F }
