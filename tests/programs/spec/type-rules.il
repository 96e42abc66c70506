// Type definitions that break a rule of ECMA-335 partition II, beside odd ones that do not.
// test: library libraries/Cases.cs
.assembly extern System.Runtime { }
.assembly extern Cases { }
.assembly 'type-rules' { }
#define STRUCT "extends [System.Runtime]System.ValueType"
#define ENUM "extends [System.Runtime]System.Enum"
#define DELEGATE "extends [System.Runtime]System.MulticastDelegate"
#define VALUE ".field public specialname rtspecialname int32 value__"
#define NEW ".method public specialname rtspecialname instance void .ctor(object, native int) runtime { }"
#define INVOKE ".method public newslot virtual instance void Invoke() runtime { }"
#define VIRTUAL ".method public newslot virtual instance"
#define ABSTRACT ".method public newslot abstract virtual instance"
#define REF_STRUCT ".custom instance void [System.Runtime]System.Runtime.CompilerServices.IsByRefLikeAttribute::.ctor()"
#define INLINE ".custom instance void [System.Runtime]System.Runtime.CompilerServices.InlineArrayAttribute::.ctor(int32) = { int32(2) }"
#define PRESERVE ".custom instance void [System.Runtime]System.Runtime.CompilerServices.PreserveBaseOverridesAttribute::.ctor()"
#define CONST "modopt([System.Runtime]System.Runtime.CompilerServices.IsConst)"

.method static void Main() { .entrypoint ldc.i4.0 call void [Cases]Cases::Load(bool) ret }

.class public Base {
  VIRTUAL object F() { ldnull ret }
  VIRTUAL int32 Number() { ldc.i4.0 ret }
  VIRTUAL void G<T>() { ret }
  .method public instance void Plain() { ret }
}
.class public Narrower extends Base { VIRTUAL string F() { PRESERVE .override method instance object Base::F() ldnull ret } }
.class public Base`1<T> { VIRTUAL !T F() { ldnull throw } VIRTUAL void G<(!T) U>() { ret } }
.class interface public abstract I { ABSTRACT object F() { } }
.class interface public abstract IGeneric { ABSTRACT void G<T>() { } }
.class interface public abstract IStatic { .method public static abstract virtual void S() { } }
.class interface public abstract IOut`1<+T> { }
.class public sealed Ref STRUCT { REF_STRUCT .field int32& r }

// MethodImpl rows (II.22.27) and covariant returns.
.class public 'other parameters' extends Base { VIRTUAL object X(int32) { .override method instance object Base::F() ldnull ret } }
.class public 'other arity' extends Base { VIRTUAL void X() { .override method instance void Base::G<[1]>() ret } }
.class public 'other modifier' extends Base { VIRTUAL int32 CONST X() { .override method instance int32 Base::Number() ldc.i4.0 ret } }
.class public 'covariant class' extends Base { VIRTUAL string X() { .override method instance object Base::F() ldnull ret } }
.class public 'covariant struct' extends Base { VIRTUAL int32 X() { .override method instance object Base::F() ldc.i4.0 ret } }
.class public 'covariant unsigned' extends Base { VIRTUAL uint32 X() { .override method instance int32 Base::Number() ldc.i4.0 ret } }
.class public 'covariant variable'<T> extends Base { VIRTUAL !T X() { .override method instance object Base::F() ldnull throw } }
.class public 'covariant class variable'<class T> extends Base { VIRTUAL !T X() { .override method instance object Base::F() ldnull throw } }
.class public 'covariant by variance' extends class Base`1<class IOut`1<object>> {
  VIRTUAL class IOut`1<string> X() { .override method instance !0 class Base`1<class IOut`1<object>>::F() ldnull ret }
}
.class public 'wider result' extends Narrower { VIRTUAL object X() { .override method instance string Narrower::F() ldnull ret } }
.class public 'wider than the parent' extends Narrower { VIRTUAL class I X() { .override method instance object Base::F() ldnull ret } }
.class public 'covariant for interface' implements I { VIRTUAL string X() { .override method instance object I::F() ldnull ret } }
.class public sealed 'covariant in struct' STRUCT { VIRTUAL object X() { .override method instance string object::ToString() ldnull ret } }
.class public 'interface not implemented' { VIRTUAL object X() { .override I::F ldnull ret } }
.class public 'class not inherited' { VIRTUAL object X() { .override Base::F ldnull ret } }
.class public 'body not virtual' implements I { .method public instance object X() { .override I::F ldnull ret } }
.class public 'body static' implements I { .method public static object X() { .override method instance object I::F() ldnull ret } }
.class public 'declaration not virtual' extends Base { VIRTUAL void X() { .override Base::Plain ret } }
.class public 'declaration missing' implements I { VIRTUAL object F() { .override I::Absent ldnull ret } }
.class public 'instance for static' implements IStatic { VIRTUAL void X() { .override method void IStatic::S() ret } }
.class public 'static by name only' implements IStatic { .method public static void S() { ret } }
.class public 'static with other result' implements IStatic { .method public static int32 X() { .override method void IStatic::S() ldc.i4.0 ret } }
.class public abstract 'static left open' implements IStatic { }
.class interface public abstract 'default not final' implements I { VIRTUAL object X() { .override I::F ldnull ret } }

// Constraints of overrides (II.9.9).
.class public 'stricter by name' extends Base { .method public virtual instance void G<class T>() { ret } }
.class public 'stricter by row' extends Base { VIRTUAL void X<class T>() { .override method instance void Base::G<[1]>() ret } }
.class public 'stricter than interface' implements IGeneric { VIRTUAL void G<valuetype T>() { ret } }
.class public 'stricter than generic base' extends class Base`1<class Base> { .method public virtual instance void G<(Narrower) U>() { ret } }
.class public 'as strict as generic base' extends class Base`1<class Base> { .method public virtual instance void G<(Base) U>() { ret } }
.class public 'laxer than generic base' extends class Base`1<class Base> { .method public virtual instance void G<U>() { ret } }
.class interface public abstract IOfValue`1<valuetype T> { }
.class public 'interface breaks constraint' implements class IOfValue`1<string> { }

// Methods (II.22.26).
.class public sealed 'synchronized in struct' STRUCT { .method public instance void F() synchronized { ret } }
.class public sealed 'static synchronized in struct' STRUCT { .method public static void F() synchronized { ret } }
.class public 'runtime method' { .method public static void F() runtime { } }
.class public 'internal call' { .method public static void F() internalcall { } }
.class public 'generic import'<T> { .method public static pinvokeimpl("libc") void F() preservesig { } }
.class public 'initializer with parameter' { .method static specialname rtspecialname void .cctor(int32) { ret } }
.class public 'constructor with result' { .method public specialname rtspecialname instance int32 .ctor() { ldc.i4.0 ret } }
.class public 'generic constructor' { .method public specialname rtspecialname instance void .ctor<T>() { ret } }
.class public 'static virtual in class' { .method public static virtual void F() { ret } }

// Kinds of types (II.13, II.14).
.class public abstract sealed 'abstract struct' STRUCT { }
.class public 'extends array' extends [System.Runtime]System.Array { }
.class public 'extends delegate' extends [System.Runtime]System.Delegate { }
.class public 'unsealed delegate' DELEGATE { NEW INVOKE }
.class public sealed 'delegate without invoke' DELEGATE { NEW }
.class public sealed 'delegate with more' DELEGATE { NEW INVOKE .method public static void F() { ret } }
.class public sealed 'enum of bool' ENUM { .field public specialname rtspecialname bool value__ }
.class public sealed 'enum of double' ENUM { .field public specialname rtspecialname float64 value__ }
.class public sealed 'enum of string' ENUM { .field public specialname rtspecialname string value__ }
.class public sealed 'generic enum'<T> ENUM { VALUE }
.class public 'extends variable'<T> extends !T { }
.class public 'implements variable'<T> implements !T { }

// Fields and layout (II.10.7, II.16).
.class public 'ref struct attribute on class' { REF_STRUCT .field int32& f }
.class public 'typed reference field' { .field typedref f }
.class public sealed explicit 'byref over integer' STRUCT { REF_STRUCT .field [0] int32& a .field [0] int64 b }
.class public sealed explicit 'byref over byref' STRUCT { REF_STRUCT .field [0] int32& a .field [0] valuetype Ref b }
.class public sealed explicit 'byref over object' STRUCT { REF_STRUCT .field [0] int32& a .field [0] object b }
.class public sealed explicit 'inner byref over integer' STRUCT { REF_STRUCT .field [0] valuetype Ref a .field [4] int8 b }
.class public sealed explicit 'object over string' STRUCT { .field [0] object a .field [0] string b }
.class public sealed explicit 'object misaligned' STRUCT { .field [4] object a }
.class public sealed explicit 'offset missing' STRUCT { .field int32 a }
.class public sequential 'sequential below automatic' extends Base { }
.class public sealed sequential 'inline array with size' STRUCT { INLINE .size 16 .field int32 a }
.class public 'inline array class' { INLINE .field int32 a .field int32 b }
