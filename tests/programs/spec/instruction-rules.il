// Instructions in forms that C# never writes (ECMA-335 partition III): some mean something, and some are refused.
// test: library libraries/Cases.cs
.assembly extern System.Runtime { }
.assembly extern Cases { }
.assembly 'instruction-rules' { }
#define STRUCT "extends [System.Runtime]System.ValueType"
#define EXCEPTION "[System.Runtime]System.Exception"
#define THROW "newobj instance void [System.Runtime]System.Exception::.ctor() throw"
#define CONSTRUCTOR ".method public specialname rtspecialname instance void .ctor() { ret }"
#define CASE ".method static"

.method static void Main() { .entrypoint ldc.i4.0 call void [Cases]Cases::Call(bool) ret }

// These hide their values from the compiler.
.method static int32 Int(int32) noinlining { ldarg.0 ret }
.method static native int Word(int64) noinlining { ldarg.0 conv.i ret }
.method static int32 OfByte(int8) noinlining { ldarg.0 ret }
.method static uint8 AsByte(int32) noinlining { ldarg.0 ret }
.method static uint64 OfUnsigned(native uint) noinlining { ldarg.0 conv.u8 ret }
.method static float64 OfSingle(float32) noinlining { ldarg.0 ret }
.method static int32 Assigned(int8) { ldc.i4 0x1FF starg 0 ldarg.0 ret }
.method static int32 Settled() noinlining { ldsfld int32 Plain::settled ret }
.method static int32 Zero() { ldc.i4.0 ret }

.class interface public abstract I {
  .method public newslot virtual instance int32 Default() { ldc.i4.1 ret }
  .method public newslot abstract virtual instance int32 Abstract() { }
}
.class interface public abstract IStatic {
  .method public static abstract virtual int32 Abstract() { }
  .method public static virtual int32 Default() { ldc.i4.2 ret }
}
.class public abstract Abstract { CONSTRUCTOR .method public newslot abstract virtual instance int32 F() { } }
.class public Plain {
  CONSTRUCTOR
  .field public int32 number
  .field public static initonly int32 settled
  .field public static literal int32 constant = int32(3)
  .field public static int32 mapped at Data
  .method public instance int32 F() { ldc.i4.4 ret }
  .method public static int32 Static() { ldc.i4.5 ret }
}
.data Data = int32(6)
.class public sealed Value STRUCT implements I {
  .field public int32 number
  .method public virtual instance int32 Abstract() { ldarg.0 ldfld int32 Value::number ret }
}
.class public sealed Ref STRUCT implements I {
  .custom instance void [System.Runtime]System.Runtime.CompilerServices.IsByRefLikeAttribute::.ctor()
  .method public virtual instance int32 Abstract() { ldc.i4.7 ret }
}
.class public Marked extends EXCEPTION implements IMark { .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void EXCEPTION::.ctor() ret } }
.class interface public abstract IMark { }
.class public sealed Small extends [System.Runtime]System.Enum { .field public specialname rtspecialname int32 value__ }
.class public sealed Flag extends [System.Runtime]System.Enum { .field public specialname rtspecialname bool value__ }
.method static int32 CallsAbstract<(IStatic) T>() { constrained. !!T call int32 IStatic::Abstract() ret }
.method static int32 Ignores<(IStatic) T>() { ldc.i4.0 ret }
.method static object Boxes<byreflike T>() { .locals init (!!T v) ldloc v box !!T ret }

// Implicit coercions (III.1.6).
CASE int32 'argument is cut'() { ldc.i4 0x1FF call int32 OfByte(int8) ret }
CASE int32 'word argument is cut'() { ldc.i8 0x100000180 conv.i call int32 OfByte(int8) ret }
CASE int32 'result is cut'() { ldc.i4 0x1FF call uint8 AsByte(int32) ret }
CASE int32 'starg cuts'() { ldc.i4.0 call int32 Assigned(int8) ret }
CASE int32 'stloc cuts'() { .locals (int16 a, bool b, char c) ldc.i4 0x18102 call int32 Int(int32) dup dup stloc a stloc b stloc c ldloc a ldloc b add ldloc c add ret }
CASE uint64 'unsigned word argument'() { ldc.i4.m1 call int32 Int(int32) call uint64 OfUnsigned(native uint) ret }
CASE native uint 'unsigned word local'() { .locals (native uint a) ldc.i4.m1 call int32 Int(int32) stloc a ldloc a ret }
CASE native uint 'unsigned word result'() { ldc.i4.m1 call int32 Int(int32) ret }
CASE float64 'double argument is rounded'() { ldc.r8 0.1 call float64 OfSingle(float32) ret }
CASE float64 'singles stay single'() { ldc.r4 16777216.0 ldc.r4 1.0 add ret }
CASE float64 'single beside double'() { ldc.r4 16777216.0 ldc.r8 1.0 add ret }
CASE object 'box cuts'() { ldc.i4 0x1FF box int8 ret }
CASE object 'box rounds'() { ldc.r8 0.1 box float32 ret }
CASE object 'box widens'() { ldc.i4.m1 call int32 Int(int32) box native uint ret }
CASE native int 'constant in unsigned sum'() { ldc.i4.m1 ldc.i8 33 call native int Word(int64) add.ovf.un ret }
CASE native int 'constant in unsigned product'() { ldc.i8 33 call native int Word(int64) ldc.i4.m1 mul.ovf.un ret }
CASE native int 'constant in signed sum'() { ldc.i4.m1 ldc.i8 33 call native int Word(int64) add.ovf ret }

// Stacks that meet (III.1.8.1.3, and no constraint on backward branches).
CASE native int 'word meets int forwards'() { ldc.i4.0 call int32 Int(int32) brfalse wide ldc.i4.1 br join wide: ldc.i8 0x500000000 conv.i join: ret }
CASE native int 'word meets int backwards'() {
  ldc.i4.0 call int32 Int(int32) brfalse wide ldc.i4.1 join: ret wide: ldc.i8 0x500000000 conv.i br join
}
CASE native int 'int grows into word in a loop'() {
  .locals init (int32 n) ldc.i4.m1
  again: ldc.i8 0x100000000 conv.i add ldloc n ldc.i4.1 add dup stloc n ldc.i4 100000 blt again ret
}
CASE float64 'single grows into double in a loop'() {
  .locals init (int32 n) ldc.r4 1.0
  again: ldc.r8 0.1 add ldloc n ldc.i4.1 add dup stloc n ldc.i4.3 blt again ret
}
CASE int32 'stack reaches a block only backwards'() { br later earlier: ldc.i4.1 add ret later: ldc.i4.2 br earlier }

// Calls.
CASE int32 'call abstract'() { ldnull call instance int32 Abstract::F() ret }
CASE int32 'call interface abstract'() { ldnull call instance int32 I::Abstract() ret }
CASE int32 'call interface default'() { ldnull call instance int32 I::Default() ret }
CASE int32 'call with null this'() { ldnull call instance int32 Plain::F() ret }
CASE int32 'callvirt static'() { callvirt int32 Plain::Static() ret }
CASE int32 'call static abstract'() { call int32 IStatic::Abstract() ret }
CASE int32 'call static default'() { call int32 IStatic::Default() ret }
CASE int32 'ldvirtftn plain'() { newobj instance void Plain::.ctor() dup ldvirtftn instance int32 Plain::F() calli instance int32() ret }
CASE int32 'calli explicit this'() { ldnull ldftn instance int32 Plain::F() calli instance explicit int32(class Plain) ret }
CASE int32 'calli on a value'() { .locals init (valuetype Value v) ldloca v ldc.i4.8 stfld int32 Value::number ldloca v ldftn instance int32 Value::Abstract() calli instance int32() ret }
CASE object 'newobj abstract'() { newobj instance void Abstract::.ctor() ret }
CASE object 'newobj vector'() { ldc.i4.2 newobj instance void int32[]::.ctor(int32) ret }
CASE int32 'jmp same signature'() { jmp int32 Plain::Static() }
CASE int32 'jmp other signature'() { jmp int32 Int(int32) }
CASE int64 'jmp other result'() { jmp int32 Zero() }
CASE int32 'jmp with a stack'() { ldc.i4.0 jmp int32 Zero() }
CASE int32 'jmp from a try'() { .try { jmp int32 Zero() } finally { endfinally } }
CASE int32 'tail without ret'() { tail. call int32 Zero() ldc.i4.1 add ret }
CASE void 'tail then pop'() { tail. call int32 Zero() pop ret }
CASE int32 'tail with small result'() { ldc.i4 0x1FF tail. call uint8 AsByte(int32) ret }
CASE int32 'tail in a try'() { .try { tail. call int32 Zero() ret } finally { endfinally } }

// Prefixes (III.2).
CASE int32 'constrained default boxes'() { .locals init (valuetype Value v) ldloca v constrained. Value callvirt instance int32 I::Default() ret }
CASE int32 'constrained ref struct'() { .locals init (valuetype Ref v) ldloca v constrained. Ref callvirt instance int32 I::Abstract() ret }
CASE int32 'constrained ref struct default'() { .locals init (valuetype Ref v) ldloca v constrained. Ref callvirt instance int32 I::Default() ret }
CASE object 'constrained ref struct ToString'() { .locals init (valuetype Ref v) ldloca v constrained. Ref callvirt instance string object::ToString() ret }
CASE object 'constrained ref struct GetType'() { .locals init (valuetype Ref v) ldloca v constrained. Ref callvirt instance class [System.Runtime]System.Type object::GetType() ret }
CASE int32 'constrained static plain'() { constrained. Plain call int32 Plain::Static() ret }
CASE int32 'constrained static on interface'() { constrained. IStatic call int32 IStatic::Default() ret }
CASE int32 'interface as argument, calling'() { call int32 CallsAbstract<class IStatic>() ret }
CASE int32 'interface as argument, not calling'() { call int32 Ignores<class IStatic>() ret }
CASE int32 'constrained on add'() { ldc.i4.1 ldc.i4.1 constrained. Value add ret }
CASE int32 'volatile on add'() { ldc.i4.1 ldc.i4.1 volatile. add ret }
CASE int32 'unaligned on ldsfld'() { unaligned. 1 ldsfld int32 Plain::mapped ret }
CASE int32 'unaligned by three'() { ldsflda int32 Plain::mapped unaligned. 3 ldind.i4 ret }
CASE int32 'unaligned and volatile'() { ldsflda int32 Plain::mapped unaligned. 1 volatile. ldind.i4 ret }
CASE int32 'readonly on ldelem'() { ldc.i4.1 newarr int32 ldc.i4.0 readonly. ldelem.i4 ret }
CASE int32 'tail on add'() { ldc.i4.1 ldc.i4.1 tail. add ret }
CASE int32 'no check'() { ldc.i4.1 newarr int32 ldc.i4.0 .emitbyte 0xFE .emitbyte 0x19 .emitbyte 2 ldelem.i4 ret }

// Objects.
CASE object 'box ref struct'() { .locals init (valuetype Ref v) ldloc v box Ref ret }
CASE object 'box ref struct argument'() { call object Boxes<valuetype Ref>() ret }
CASE object 'unbox enum as nullable int'() { ldc.i4.1 box Small unbox.any valuetype [System.Runtime]System.Nullable`1<int32> pop ldnull ret }
CASE bool 'unbox bool enum'() { ldc.i4.1 box Flag unbox.any bool ret }
CASE uint8 'unbox bool as byte'() { ldc.i4.1 box bool unbox.any uint8 ret }
CASE object 'castclass nullable'() { ldc.i4.1 box int32 castclass valuetype [System.Runtime]System.Nullable`1<int32> ret }
CASE object 'isinst pointer'() { ldstr "" isinst int32* ret }
CASE object 'bools as bytes'() { ldc.i4.0 newarr bool isinst uint8[] ret }
CASE object 'chars as shorts'() { ldc.i4.0 newarr char isinst uint16[] ret }
CASE object 'bool enums as bools'() { ldc.i4.0 newarr Flag isinst bool[] ret }
CASE object 'words as longs'() { ldc.i4.0 newarr native int isinst int64[] ret }
CASE object 'pointers as words'() { ldc.i4.0 newarr int32* isinst native int[] ret }
CASE object 'pointers as unsigned pointers'() { ldc.i4.0 newarr int32* isinst uint32*[] ret }
CASE object 'pointers as objects'() { ldc.i4.0 newarr int32* isinst object[] ret }
CASE object 'enums as unsigned list'() { ldc.i4.0 newarr Small isinst class [System.Runtime]System.Collections.Generic.IList`1<uint32> ret }
CASE object 'vector as array of rank one'() { ldc.i4.0 newarr int32 isinst int32[0...] ret }
CASE object 'newarr negative word'() { ldc.i8 -1 call native int Word(int64) newarr int32 ret }
CASE object 'newarr huge word'() { ldc.i8 0x100000001 call native int Word(int64) newarr int32 ret }
CASE int32 'huge word index'() { ldc.i4.1 newarr int32 ldc.i8 0x100000000 call native int Word(int64) ldelem.i4 ret }
CASE int32 'sizeof class'() { sizeof Plain ret }
CASE int32 'stsfld initonly'() { ldc.i4.1 stsfld int32 Plain::settled call int32 Settled() ret }
CASE int32 'ldsfld literal'() { ldsfld int32 Plain::constant ret }
CASE int32 'ldfld static on null'() { ldnull ldfld int32 Plain::mapped ret }
CASE int32 'ldsfld instance'() { ldsfld int32 Plain::number ret }
CASE void 'ldflda null'() { ldnull ldflda int32 Plain::number pop ret }
CASE object 'cpobj reference'() { .locals init (object a, object b) ldstr "copied" stloc a ldloca b ldloca a cpobj object ldloc b ret }
CASE void 'cpblk nothing from null'() { ldc.i4.0 conv.u dup ldc.i4.0 call int32 Int(int32) cpblk ret }
CASE void 'initblk null'() { ldc.i4.0 conv.u ldc.i4.1 ldc.i4 200 call int32 Int(int32) initblk ret }
CASE native int 'localloc nothing'() { ldc.i4.0 call int32 Int(int32) localloc ret }
CASE native int 'localloc constant nothing'() { ldc.i4.0 localloc ret }
CASE int32 'switch on huge word'() { ldc.i8 0x100000000 call native int Word(int64) switch (zero) ldc.i4.1 ret zero: ldc.i4.0 ret }
CASE int32 'switch without cases'() { ldc.i4.0 call int32 Int(int32) switch () ldc.i4.1 ret }
CASE float64 'ckfinite infinity'() { ldc.r8 1.0 ldc.r8 0.0 div ckfinite ret }

// Handlers (I.12.4.2).
CASE int32 'catch interface'() { .try { newobj instance void Marked::.ctor() throw } catch IMark { pop leave done } done: ldc.i4.1 ret }
CASE int32 'catch thrown string'() { .try { ldstr "" throw } catch string { pop leave done } done: ldc.i4.1 ret }
CASE int32 'string is no exception'() { .try { .try { ldstr "" throw } catch EXCEPTION { pop leave wrapped } } catch object { pop leave done } wrapped: ldc.i4.0 ret done: ldc.i4.1 ret }
CASE int32 'catch thrown box'() { .try { ldc.i4.1 box int32 throw } catch int32 { pop leave done } done: ldc.i4.1 ret }
CASE int32 'catch array covariantly'() { .try { ldc.i4.0 newarr string throw } catch object[] { pop leave done } done: ldc.i4.1 ret }
CASE int32 'filter gives two'() { .try { THROW } filter { pop ldc.i4.2 endfilter } { pop leave done } done: ldc.i4.1 ret }
CASE int32 'leave empties the stack'() { .try { ldc.i4.1 ldc.i4.2 leave done } finally { ldc.i4.3 endfinally } done: ldc.i4.4 ret }
CASE int32 'leave outside any try'() { ldc.i4.1 leave done done: ldc.i4.2 ret }
CASE int32 'leave from catch into its try'() {
  .locals init (int32 n)
  .try { ldloc n brtrue done0 THROW done0: ldloc n ldc.i4.3 mul stloc n leave done } catch object { pop ldc.i4.2 stloc n leave done0 } done: ldloc n ret
}
CASE int32 'leave from finally'() { .try { leave done } finally { leave done } done: ldc.i4.1 ret }
CASE int32 'branch out of try'() { .try { br done } finally { endfinally } done: ldc.i4.1 ret }
CASE int32 'branch into try'() { br inside .try { nop inside: leave done } finally { endfinally } done: ldc.i4.1 ret }
CASE int32 'enter try with a stack'() { ldc.i4.1 .try { pop leave done } finally { endfinally } done: ldc.i4.1 ret }
CASE int32 'localloc in catch'() { .try { THROW } catch object { pop ldc.i4.8 localloc pop leave done } done: ldc.i4.1 ret }
CASE int32 'ret in catch'() { .try { THROW } catch object { pop ldc.i4.1 ret } }
