// The checked conversions, `ckfinite` and the long unordered branches, at the edges of each range.
.assembly extern System.Runtime { }
.assembly extern System.Console { }
.assembly 'checked-conversions' { }

.method static int64 ConvOvfIUn(int64) { ldarg.0 conv.ovf.i.un conv.i8 ret }
.method static int64 ConvOvfI1Un(int64) { ldarg.0 conv.ovf.i1.un conv.i8 ret }
.method static int64 ConvOvfI2(int64) { ldarg.0 conv.ovf.i2 conv.i8 ret }
.method static int64 ConvOvfI2Un(int64) { ldarg.0 conv.ovf.i2.un conv.i8 ret }
.method static int64 ConvOvfU(int64) { ldarg.0 conv.ovf.u conv.i8 ret }
.method static int64 ConvOvfUUn(int64) { ldarg.0 conv.ovf.u.un conv.i8 ret }
.method static int64 ConvOvfU2Un(int64) { ldarg.0 conv.ovf.u2.un conv.i8 ret }
.method static int64 ConvOvfU4Un(int64) { ldarg.0 conv.ovf.u4.un conv.i8 ret }
.method static int64 ConvOvfU8Un(int64) { ldarg.0 conv.ovf.u8.un conv.i8 ret }
.method static int64 BgeUn(int64) { ldarg.0 ldc.i8 128 bge.un yes ldc.i8 0 ret yes: ldc.i8 1 ret }
.method static int64 Bgt(int64) { ldarg.0 ldc.i8 128 bgt yes ldc.i8 0 ret yes: ldc.i8 1 ret }
.method static int64 BgtUn(int64) { ldarg.0 ldc.i8 128 bgt.un yes ldc.i8 0 ret yes: ldc.i8 1 ret }
.method static int64 BleUn(int64) { ldarg.0 ldc.i8 128 ble.un yes ldc.i8 0 ret yes: ldc.i8 1 ret }
.method static int64 BltUn(int64) { ldarg.0 ldc.i8 128 blt.un yes ldc.i8 0 ret yes: ldc.i8 1 ret }
.method static int64 Finite(int64) { ldc.r8 1024 ldarg.0 conv.r8 div ckfinite conv.i8 ret }

.method static void Show(int64 input, method int64 *(int64) operation) {
  .try { ldarg input ldarg operation calli int64(int64) call void [System.Console]System.Console::WriteLine(int64) leave done }
  catch [System.Runtime]System.OverflowException { pop ldstr "overflow" call void [System.Console]System.Console::WriteLine(string) leave done }
done:
  ret
}

// Each power of two, the number before it, and their negatives.
.method static void Sweep(method int64 *(int64) operation) {
  .locals init (int64 power)
  ldc.i8 1 stloc power
next:
  ldloc power ldarg operation call void Show(int64, method int64 *(int64))
  ldloc power ldc.i8 1 sub ldarg operation call void Show(int64, method int64 *(int64))
  ldloc power neg ldarg operation call void Show(int64, method int64 *(int64))
  ldloc power not ldarg operation call void Show(int64, method int64 *(int64))
  ldloc power ldc.i4.1 shl dup stloc power brtrue next
  ret
}

.method static void Main() {
  .entrypoint
  ldftn int64 ConvOvfIUn(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfI1Un(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfI2(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfI2Un(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfU(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfUUn(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfU2Un(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfU4Un(int64) call void Sweep(method int64 *(int64))
  ldftn int64 ConvOvfU8Un(int64) call void Sweep(method int64 *(int64))
  ldftn int64 BgeUn(int64) call void Sweep(method int64 *(int64))
  ldftn int64 Bgt(int64) call void Sweep(method int64 *(int64))
  ldftn int64 BgtUn(int64) call void Sweep(method int64 *(int64))
  ldftn int64 BleUn(int64) call void Sweep(method int64 *(int64))
  ldftn int64 BltUn(int64) call void Sweep(method int64 *(int64))
  ldftn int64 Finite(int64) call void Sweep(method int64 *(int64))
  ret
}
