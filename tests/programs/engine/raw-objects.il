// Thrown objects that are no exceptions, in an assembly that does not ask for wrappers; fault handlers; and an exception
// that passes a tail call which needed more stack than its caller had.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly 'raw-objects' {}

.class abstract sealed Program extends [System.Runtime]System.Object
{
  .method static void ThrowText() noinlining
  {
    .try { ldstr "a thrown string" throw }
    fault { ldstr "fault" call void [System.Console]System.Console::WriteLine(string) endfault }
  }

  .method static void RethrowText() noinlining
  {
    .try { call void Program::ThrowText() leave Done }
    catch [System.Runtime]System.Object { call void [System.Console]System.Console::WriteLine(object) rethrow }
  Done:
    ret
  }

  .method static int64 Wide(int64 a, int64 b, int64 c, int64 d, int64 e, int64 f, int64 g, int64 h, int64 i) noinlining
  {
    ldarg a brfalse Bottom
    ldarg a ldc.i8 1 sub
    tail. call int64 Program::Narrow(int64)
    ret
  Bottom:
    ldarg i ldarg a div
    ret
  }

  .method static int64 Narrow(int64 count) noinlining
  {
    .maxstack 9
    ldarg count dup dup dup dup dup dup dup ldc.i8 9
    tail. call int64 Program::Wide(int64, int64, int64, int64, int64, int64, int64, int64, int64)
    ret
  }

  .method static void Main()
  {
    .entrypoint
    .try
    {
      .try { call void Program::RethrowText() leave Filtered }
      catch [System.Runtime]System.Exception { call void [System.Console]System.Console::WriteLine(object) leave Filtered }
    }
    catch [System.Runtime]System.String { call void [System.Console]System.Console::WriteLine(string) leave Filtered }
  Filtered:
    .try { call void Program::ThrowText() leave Tail }
    filter { isinst [System.Runtime]System.String ldnull cgt.un endfilter }
    { call void [System.Console]System.Console::WriteLine(object) leave Tail }
  Tail:
    .try { ldc.i8 3000000 call int64 Program::Narrow(int64) pop leave Done }
    catch [System.Runtime]System.DivideByZeroException
    {
      callvirt instance string [System.Runtime]System.Exception::get_Message()
      call void [System.Console]System.Console::WriteLine(string)
      leave Done
    }
  Done:
    ret
  }
}
