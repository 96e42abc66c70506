// Branches with values on the stack, and every kind of protected region.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly 'flow-opcodes' {}
#define OBJECT "[System.Runtime]System.Object"
#define INT32 "[System.Runtime]System.Int32"
#define VALUE_TYPE "[System.Runtime]System.ValueType"
#define EXCEPTION "[System.Runtime]System.Exception"
#define NEW_OBJECT "newobj instance void [System.Runtime]System.Object::.ctor()"
#define THROW "newobj instance void [System.Runtime]System.InvalidOperationException::.ctor() throw"
#define SHOW "call void Program::Show"

.class sequential sealed Pair extends VALUE_TYPE { .field public int32 Number .field public object Item }
.class Flow extends OBJECT {
  .method public static int32 Opaque(int32 number) noinlining { ldarg.0 ret }
  .method public static void Fail() noinlining { THROW }
}
#define OPAQUE "call int32 Flow::Opaque(int32)"
#define FAIL "call void Flow::Fail()"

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
  .method static void StackAcrossBranches() {
    .maxstack 24
    ldc.i4.5 ldstr "kept" ldc.r8 1.5 ldc.i4.1 OPAQUE brtrue.s JOIN ldc.r8 2 add
    JOIN: SHOW(float64) SHOW(object) ldc.i4.0 OPAQUE brfalse LAST ldc.i4.1 add
    LAST: SHOW(int32)
    ret
  }
  .method static void MergedKinds() {
    .maxstack 24
    ldc.i4.1 OPAQUE brtrue SINGLE ldc.r8 0.1 br.s REAL
    SINGLE: ldc.r4 0.1
    REAL: conv.r8 SHOW(float64) ldc.i4.0 OPAQUE brtrue OTHER ldc.r8 0.1 br.s AGAIN
    OTHER: ldc.r4 0.1
    AGAIN: conv.r8 SHOW(float64) ldc.i4.1 OPAQUE brtrue NONE ldstr "text" br ITEM
    NONE: ldnull
    ITEM: SHOW(object) ldc.i4.1 OPAQUE brtrue SHORT ldc.i8 0x100000000 conv.i br WORD
    SHORT: ldc.i4.m1 OPAQUE
    WORD: conv.i8 SHOW(int64)
    ret
  }
  .method static void SwappedInLoop() {
    .maxstack 24
    .locals init (int32 left, int32 a, int32 b)
    ldc.i4 100001 stloc left ldc.i4.1 ldc.i4.2
    NEXT: stloc b stloc a ldloc b ldloc a ldc.i4.1 add ldloc left ldc.i4.1 sub dup stloc left brtrue NEXT
    SHOW(int32) SHOW(int32)
    ret
  }
  .method static void StructOnStack() {
    .maxstack 24
    .locals init (valuetype Pair pair, int32 round)
    ldloc pair
    NEXT: ldloca pair dup ldfld int32 Pair::Number ldc.i4.1 add stfld int32 Pair::Number
    ldfld int32 Pair::Number SHOW(int32) ldloc pair ldloc round ldc.i4.1 add dup stloc round ldc.i4.3 blt.s NEXT
    ldfld int32 Pair::Number SHOW(int32)
    ret
  }
  .method static void Switches() {
    .maxstack 24
    .locals init (int32 which)
    ldc.i4.m1 stloc which
    NEXT: ldc.i4.s 100 ldloc which switch () ldloc which switch (ZERO, SHARED, SHARED, FALL)
    FALL: ldc.i4.7 add br JOIN
    ZERO: ldc.i4.1 add
    SHARED: ldc.i4.2 add
    JOIN: SHOW(int32) ldloc which ldc.i4.1 add dup stloc which ldc.i4.5 blt NEXT
    ret
  }
  .method static void TangledLoop() {
    .maxstack 24
    .locals init (int32 count, int32 total)
    ldc.i4.1 OPAQUE brtrue SECOND
    FIRST: ldloc total ldc.i4.3 add stloc total
    SECOND: ldloc count ldc.i4.1 add dup stloc count ldc.i4 200000 blt FIRST
    ldloc total SHOW(int32)
    ret
  }
  .method static void References() {
    .maxstack 24
    NEW_OBJECT dup beq SAME ldc.i4.0 SHOW(int32)
    SAME: NEW_OBJECT ldnull cgt.un SHOW(int32) NEW_OBJECT NEW_OBJECT bne.un APART ldc.i4.0 SHOW(int32)
    APART: ldc.i4.1 SHOW(int32)
    ret
  }
  .method static void Faults() {
    .maxstack 24
    .try { ldc.i4.1 ldc.i4.2 leave.s QUIET } fault { ldstr "unexpected" SHOW(object) endfault }
    QUIET: nop
    .try { .try { FAIL leave DONE } fault { ldstr "fault" SHOW(object) ldc.i4.3 endfault } }
    catch EXCEPTION { pop ldstr "caught" SHOW(object) leave DONE }
    DONE: nop
    ret
  }
  .method static void FinallyChain() {
    .maxstack 24
    .locals init (int32 round)
    AGAIN: nop
    .try {
      .try { ldloc round switch (BACK, INNER) leave DONE BACK: leave AGAIN INNER: leave STAY }
      finally { ldloc round ldc.i4.1 add dup stloc round ldc.i4.2 beq EVEN ldloc round SHOW(int32) endfinally EVEN: endfinally }
      STAY: ldstr "stay" SHOW(object) leave AGAIN
    } finally { ldstr "outer" SHOW(object) endfinally }
    DONE: nop
    ret
  }
  .method static void Filters() {
    .maxstack 24
    .locals init (int32 seen)
    .try { .try { ldc.i4.5 stloc seen FAIL leave DONE } finally { ldloc seen SHOW(int32) endfinally } }
    filter { pop ldloc seen SHOW(int32) ldc.i4.6 stloc seen ldc.i4.0 endfilter } { pop ldstr "unexpected" SHOW(object) leave DONE }
    filter { pop FAIL ldc.i4.1 endfilter } { pop ldstr "unexpected" SHOW(object) leave DONE }
    filter { isinst EXCEPTION brtrue YES ldc.i4.0 br END YES: ldc.i4.1 END: endfilter } { pop ldstr "third" SHOW(object) leave DONE }
    DONE: ldloc seen SHOW(int32)
    ret
  }
  .method static void Rethrows() {
    .maxstack 24
    .try { FAIL leave DONE }
    catch EXCEPTION {
      pop .try { ldnull throw } catch OBJECT { pop ldstr "inner" SHOW(object) leave OUT }
      OUT: .try { rethrow } finally { ldstr "finally" SHOW(object) endfinally }
    }
    DONE: nop
    ret
  }
  .method static void RetryFromHandler() {
    .maxstack 24
    .locals init (int32 tries)
    START: nop
    .try { ldloc tries ldc.i4.3 bge ENOUGH FAIL ENOUGH: leave DONE }
    catch EXCEPTION { pop ldloc tries ldc.i4.1 add stloc tries leave START }
    DONE: ldloc tries SHOW(int32)
    ret
  }
  .method static void ThrowsAnyObject() {
    .maxstack 24
    .try { ldstr "not an exception" throw } catch [System.Runtime]System.String { SHOW(object) leave DONE }
    DONE: nop
    ret
  }
  .method static void ReplacedInFinally() {
    .maxstack 24
    .try { FAIL leave DONE } finally { ldc.i4.1 ldc.i4.0 OPAQUE div pop endfinally }
    DONE: nop
    ret
  }
  .method static void HandlerBeforeItsRegion() {
    .maxstack 24
    br START
    HANDLER: pop ldstr "handled" SHOW(object) leave DONE
    START: FAIL leave DONE
    DONE: nop
    .try START to DONE catch EXCEPTION handler HANDLER to START
    ret
  }
  .method static void Main() {
    .entrypoint
    ldstr "StackAcrossBranches" ldftn void Program::StackAcrossBranches() call void Program::Run(string, method void *())
    ldstr "MergedKinds" ldftn void Program::MergedKinds() call void Program::Run(string, method void *())
    ldstr "SwappedInLoop" ldftn void Program::SwappedInLoop() call void Program::Run(string, method void *())
    ldstr "StructOnStack" ldftn void Program::StructOnStack() call void Program::Run(string, method void *())
    ldstr "Switches" ldftn void Program::Switches() call void Program::Run(string, method void *())
    ldstr "TangledLoop" ldftn void Program::TangledLoop() call void Program::Run(string, method void *())
    ldstr "References" ldftn void Program::References() call void Program::Run(string, method void *())
    ldstr "Faults" ldftn void Program::Faults() call void Program::Run(string, method void *())
    ldstr "FinallyChain" ldftn void Program::FinallyChain() call void Program::Run(string, method void *())
    ldstr "Filters" ldftn void Program::Filters() call void Program::Run(string, method void *())
    ldstr "Rethrows" ldftn void Program::Rethrows() call void Program::Run(string, method void *())
    ldstr "RetryFromHandler" ldftn void Program::RetryFromHandler() call void Program::Run(string, method void *())
    ldstr "ThrowsAnyObject" ldftn void Program::ThrowsAnyObject() call void Program::Run(string, method void *())
    ldstr "ReplacedInFinally" ldftn void Program::ReplacedInFinally() call void Program::Run(string, method void *())
    ldstr "HandlerBeforeItsRegion" ldftn void Program::HandlerBeforeItsRegion() call void Program::Run(string, method void *())
    ret
  }
}
