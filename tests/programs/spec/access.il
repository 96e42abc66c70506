// Code and types that reach for what their assembly or class may not see (ECMA-335 I.8.5.3).
// test: library libraries/Cases.cs libraries/Guarded.cs
.assembly extern System.Runtime { }
.assembly extern Cases { }
.assembly extern Guarded { }
.assembly access { }
#define OPEN "[Guarded]Open"
#define CLOSED "[Guarded]Closed"
#define VALUE "valuetype [Guarded]ClosedValue"
#define SHOW "call void [Cases]Cases::"

.method static void Main() { .entrypoint ldc.i4.1 SHOW Call(bool) ldc.i4.1 SHOW Load(bool) ret }

.class public Own {
  .field private static int32 secret
  .method private static int32 Private() { ldc.i4.1 ret }
  .method privatescope static int32 Scoped() { ldc.i4.2 ret }
  .method family static int32 Family() { ldc.i4.3 ret }
  .method public static int32 IntoNested() { call int32 Own/Nested::Private() ret }
  .method public static int32 ThroughNested() { call int32 Own/Nested/Deeper::Outwards() ret }
  .class nested private Nested {
    .method private static int32 Private() { ldc.i4.4 ret }
    .class nested public Deeper {
      .method public static int32 Outwards() { call int32 Own::Private() call int32 Own/Nested::Private() add ret }
    }
  }
}
.class public Derived extends OPEN implements [Guarded]IOpen {
  .method public static int32 A() { call int32 OPEN::Family() call int32 OPEN::FamilyOrAssembly() add ret }
  .method public static int32 B() { call int32 OPEN::FamilyAndAssembly() ret }
  .method public static int32 D() { call int32 Derived::Private() ret }
  .method public static int32 E() { call int32 [Guarded]IOpen::Family() ret }
  .method public static object F() { ldc.i4.0 newarr OPEN/FamilyNested ret }
  .class nested public Nested { .method public static int32 A() { call int32 OPEN::Family() ret } }
}
.class public DerivedGeneric extends class [Guarded]Open`1<int32> {
  .method public static int32 A() { call int32 class [Guarded]Open`1<string>::Family() ret }
}
.class public Generic`1<T> { .method public static int32 A<U>(!T, !!U) { call int32 OPEN::Private() ret } }
.method private static int32 Global() { ldc.i4.1 ret }
.class public Impossible { .field private static int32& f }
.class public UsesGlobal { .method public static int32 A() { call int32 Global() ret } }

.method static int32 'public method'() { call int32 OPEN::Public() ret }
.method static int32 'internal method'() { call int32 OPEN::Internal() ret }
.method static int32 'private method'() { call int32 OPEN::Private() ret }
.method static int32 'family method'() { call int32 OPEN::Family() ret }
.method static int32 'family or assembly'() { call int32 OPEN::FamilyOrAssembly() ret }
.method static int32 'public method of internal class'() { call int32 CLOSED::Public() ret }
.method static int32 'private accessor'() { newobj instance void OPEN::.ctor() call instance int32 OPEN::get_Property() ret }
.method static object 'private constructor'() { ldc.i4.0 newobj instance void OPEN::.ctor(int32) ret }
.method static int32 'internal virtual'() { ldnull callvirt instance int32 OPEN::InternalVirtual() ret }
.method static int32 'private in generic'() { ldc.i4.0 call int32 class [Guarded]Open`1<int32>::Private(!0) ret }
.method static int32 'rich signature'() {
  ldc.i4.0 ldnull ldnull ldc.i4.0 conv.u ldnull ldnull
  call int32 OPEN::Rich<string>(int32, string, !!0[], int64&, class [Guarded]Open`1<!!0>, class OPEN/PublicNested) ret
}
.method static int32 'from generic'() { ldc.i4.0 ldc.i8 0 call int32 class Generic`1<int32>::A<int64>(!0, !!0) ret }
.method static void 'ldftn private'() { ldftn int32 OPEN::Private() pop ret }
.method static void 'ldvirtftn internal'() { newobj instance void OPEN::.ctor() ldvirtftn instance int32 OPEN::InternalVirtual() pop ret }
.method static int32 'jmp private'() { jmp int32 OPEN::Private() }
.method static int32 'public field'() { ldsfld int32 OPEN::PublicField ret }
.method static int32 'internal field'() { ldsfld int32 OPEN::InternalField ret }
.method static void 'private field'() { ldc.i4.0 stsfld int32 OPEN::PrivateField ret }
.method static void 'private field address'() { ldnull ldflda int32 OPEN::instanceField pop ret }
.method static int32 'field of internal class'() { ldsfld int32 CLOSED::Field ret }
.method static int32 'field of hidden instantiation'() { ldsfld int32 class [Guarded]Open`1<class CLOSED>::Field ret }
.method static string 'hidden method argument'() { call string OPEN::Name<class CLOSED[]>() ret }
.method static string 'hidden argument through a variable'() { call string OPEN::NameHidden() ret }

.method static int32 'own private'() { call int32 Own::Private() ret }
.method static int32 'own private field'() { ldsfld int32 Own::secret ret }
.method static void 'impossible private field'() { ldsflda int32& Impossible::f pop ret }
.method static int32 'own family'() { call int32 Own::Family() ret }
.method static int32 'own privatescope'() { call int32 Own::Scoped() ret }
.method static int32 'outer into nested'() { call int32 Own::IntoNested() ret }
.method static int32 'nested into outer'() { call int32 Own::ThroughNested() ret }
.method static int32 'inside private nested'() { call int32 Own/Nested/Deeper::Outwards() ret }
.method static int32 'private global'() { call int32 UsesGlobal::A() ret }
.method static int32 'derived family'() { call int32 Derived::A() ret }
.method static int32 'derived family and assembly'() { call int32 Derived::B() ret }
.method static int32 'private named through self'() { call int32 Derived::D() ret }
.method static int32 'family of interface'() { call int32 Derived::E() ret }
.method static object 'derived family type'() { call object Derived::F() ret }
.method static int32 'nested in derived'() { call int32 Derived/Nested::A() ret }
.method static int32 'family of other instantiation'() { call int32 DerivedGeneric::A() ret }

.method static int32 'never reached'() { ldsfld int32 OPEN::PublicField brtrue past call int32 OPEN::Private() ret past: ldc.i4.7 ret }
.method static int32 'caught in place'() {
  .try { call int32 OPEN::Private() pop leave done } catch [System.Runtime]System.MemberAccessException { pop leave done }
  done: ldc.i4.8 ret
}

.method static object 'newarr internal'() { ldc.i4.0 newarr CLOSED ret }
.method static object 'newarr private nested'() { ldc.i4.0 newarr OPEN/PrivateNested ret }
.method static object 'newarr inside internal nested'() { ldc.i4.0 newarr OPEN/InternalNested/Inner ret }
.method static object 'newarr hidden argument'() { ldc.i4.0 newarr class [Guarded]Open`1<class CLOSED> ret }
.method static object 'newarr pointer'() { ldc.i4.0 newarr VALUE* ret }
.method static object 'newarr function pointer'() { ldc.i4.0 newarr method void *(VALUE) ldnull ceq box int32 ret }
.method static object 'castclass internal'() { ldnull castclass CLOSED ret }
.method static object 'isinst internal'() { ldstr "" isinst CLOSED ret }
.method static object 'box internal'() { ldc.i4.0 box [Guarded]ClosedEnum ret }
.method static object 'box internal class'() { ldnull box CLOSED ret }
.method static void 'unbox internal'() { ldc.i4.0 box int32 unbox [Guarded]ClosedEnum pop ret }
.method static int32 'unbox.any internal'() { ldc.i4.0 box int32 unbox.any [Guarded]ClosedEnum ret }
.method static int32 'sizeof internal'() { sizeof VALUE ret }
.method static void 'initobj internal'() { .locals (VALUE v) ldloca v initobj VALUE ret }
.method static void 'ldobj and stobj internal'() { .locals (VALUE v) ldloca v dup ldobj VALUE stobj VALUE ret }
.method static void 'cpobj internal'() { .locals (VALUE v) ldloca v dup cpobj VALUE ret }
.method static void 'mkrefany internal'() { .locals (VALUE v) ldloca v mkrefany VALUE pop ret }
.method static void 'refanyval internal'() { .locals (int32 v) ldloca v mkrefany int32 refanyval VALUE pop ret }
.method static void 'ldelem internal'() { ldc.i4.1 newarr int32 ldc.i4.0 ldelem VALUE pop ret }
.method static void 'ldelema internal'() { ldc.i4.1 newarr int32 ldc.i4.0 ldelema VALUE pop ret }
.method static void 'stelem internal'() { ldc.i4.1 newarr int32 ldc.i4.0 ldc.i4.0 stelem [Guarded]ClosedEnum ret }
.method static object 'constrained internal'() { .locals (VALUE v) ldloca v constrained. VALUE callvirt instance string object::ToString() ret }
.method static void 'catch internal'() { .try { leave done } catch CLOSED { pop leave done } done: ret }
.method static void 'ldtoken type'() { ldtoken CLOSED pop ret }
.method static void 'ldtoken method'() { ldtoken method int32 OPEN::Private() pop ret }
.method static void 'ldtoken field'() { ldtoken field int32 OPEN::PrivateField pop ret }

.class public 'internal base' extends CLOSED { }
.class public 'private nested base' extends Own/Nested { }
.class public 'hidden argument of base' extends class [Guarded]Open`1<class CLOSED> { }
.class public 'own private argument of base' extends class [Guarded]Open`1<class Own/Nested> { }
.class public 'internal interface' implements [Guarded]IClosed { }
.class interface public abstract Marker`1<T> { }
.class public 'hidden argument of interface' implements class Marker`1<class CLOSED> { }
.class public 'internal class field' { .field class CLOSED f }
.class public 'internal struct field' { .field VALUE f }
.class public 'internal enum field' { .field valuetype [Guarded]ClosedEnum f }
.class public 'internal constraint'<(CLOSED) T> { }
.class public 'internal parameter' { .method public static void F(VALUE) { ret } }
.class public 'overrides internal' extends OPEN { .method assembly virtual instance int32 InternalVirtual() { ldc.i4.0 ret } }
.class public 'hides internal' extends OPEN { .method assembly newslot virtual instance int32 InternalVirtual() { ldc.i4.0 ret } }
.class public 'names internal' extends OPEN {
  .method private newslot virtual instance int32 F() { .override OPEN::InternalVirtual ldc.i4.0 ret }
}
.class public 'names internal of interface' implements [Guarded]IOpen {
  .method private newslot virtual instance int32 F() { .override [Guarded]IOpen::Internal ldc.i4.0 ret }
}
.class public 'narrows public' extends OPEN { .method family virtual instance int32 PublicVirtual() { ldc.i4.0 ret } }
.class public 'narrows family' extends OPEN { .method assembly virtual instance int32 FamilyVirtual() { ldc.i4.0 ret } }
.class public 'widens family' extends OPEN { .method public virtual instance int32 FamilyVirtual() { ldc.i4.0 ret } }
.class public Strict {
  .method private strict newslot virtual instance void A() { ret }
  .method private newslot virtual instance void B() { ret }
  .method famorassem newslot virtual instance void C() { ret }
}
.class public 'overrides strict private' extends Strict { .method private virtual instance void A() { ret } }
.class public 'overrides lax private' extends Strict { .method private virtual instance void B() { ret } }
.class public 'names lax private' extends Strict { .method private virtual instance void F() { .override Strict::B ret } }
.class public 'narrows to family at home' extends Strict { .method family virtual instance void C() { ret } }
