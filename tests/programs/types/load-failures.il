// Types and references that cannot load. Each fails with stock's exception, and the program goes on.
.assembly extern System.Runtime { }
.assembly extern System.Console { }
.assembly extern Absent { .ver 1:2:3:4 }
.assembly 'load-failures' { }

.class public sealed Sealed extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class public BelowSealed extends Sealed {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Sealed::.ctor() ret }
}
.class public Final extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot virtual final instance string F() { ldstr "final" ret }
}
.class public BelowFinal extends Final {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Final::.ctor() ret }
  .method public virtual instance string F() { ldstr "below" ret }
}
.class interface public abstract I {
  .method public newslot abstract virtual instance string F() { }
}
.class public Incomplete extends [System.Runtime]System.Object implements I {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class public ClassAsInterface extends [System.Runtime]System.Object implements Final {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class public abstract HasAbstract extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot abstract virtual instance string F() { }
}
.class public LeavesAbstract extends HasAbstract {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void HasAbstract::.ctor() ret }
}
.class interface public abstract Left implements I {
  .method private newslot virtual final instance string F() { .override I::F ldstr "left" ret }
}
.class interface public abstract Right implements I {
  .method private newslot virtual final instance string F() { .override I::F ldstr "right" ret }
}
.class public Ambiguous extends [System.Runtime]System.Object implements Left, Right {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class interface public abstract Reabstracts implements Left {
  .method private newslot abstract virtual final instance string F() { .override I::F }
}
.class public Reabstracted extends [System.Runtime]System.Object implements Reabstracts {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class public sealed Endless extends [System.Runtime]System.ValueType { .field valuetype Endless inner }
.class public Constrained`1<valuetype T> extends [System.Runtime]System.Object { }
// Neither its field nor its other overload is ever used, so the missing assembly does not matter.
.class public Optional extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .field class [Absent]Thing thing
  .method public instance string F(class [Absent]Thing) { ldstr "unused" ret }
  .method public instance string F(string) { ldstr "optional" ret }
}

.method static object SealedParent() noinlining {
  newobj instance void BelowSealed::.ctor() ret
}
.method static object FinalOverride() noinlining {
  newobj instance void BelowFinal::.ctor() ret
}
.method static object MissingImplementation() noinlining {
  newobj instance void Incomplete::.ctor() ret
}
.method static object NotAnInterface() noinlining {
  newobj instance void ClassAsInterface::.ctor() ret
}
.method static object AbstractMethod() noinlining {
  newobj instance void LeavesAbstract::.ctor() ret
}
.method static object Diamond() noinlining {
  newobj instance void Ambiguous::.ctor() callvirt instance string I::F() ret
}
.method static object Reabstraction() noinlining {
  newobj instance void Reabstracted::.ctor() callvirt instance string I::F() ret
}
.method static object StructInItself() noinlining {
  ldc.i4.1 newarr Endless ret
}
.method static object Constraint() noinlining {
  ldc.i4.1 newarr class Constrained`1<string> ret
}
.method static object MissingAssembly() noinlining {
  newobj instance void [Absent]Thing::.ctor() ret
}
.method static object MissingType() noinlining {
  newobj instance void [System.Runtime]System.Nothing::.ctor() ret
}
.method static object MissingMethod() noinlining {
  ldc.i4.0 ldnull ldnull
  call string [System.Runtime]System.String::Nothing(int32, object[], class [System.Runtime]System.Action`1<int32>&) ret
}
.method static object MissingField() noinlining {
  ldsfld string [System.Runtime]System.String::Nothing ret
}
.method static object UnusedReferences() noinlining {
  newobj instance void Optional::.ctor() ldnull call instance string Optional::F(string) ret
}

.method static void Try(method object *() action) {
  .try {
    ldarg.0 calli object()
    call void [System.Console]System.Console::WriteLine(object)
    leave done
  } catch [System.Runtime]System.Exception {
    dup callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType()
    call void [System.Console]System.Console::WriteLine(object)
    callvirt instance string [System.Runtime]System.Exception::get_Message()
    call void [System.Console]System.Console::WriteLine(string)
    leave done
  }
done:
  ret
}

.method static void Main() {
  .entrypoint
  ldftn object SealedParent() call void Try(method object *())
  ldftn object FinalOverride() call void Try(method object *())
  ldftn object MissingImplementation() call void Try(method object *())
  ldftn object NotAnInterface() call void Try(method object *())
  ldftn object AbstractMethod() call void Try(method object *())
  ldftn object Diamond() call void Try(method object *())
  ldftn object Reabstraction() call void Try(method object *())
  ldftn object StructInItself() call void Try(method object *())
  ldftn object Constraint() call void Try(method object *())
  ldftn object MissingAssembly() call void Try(method object *())
  ldftn object MissingType() call void Try(method object *())
  ldftn object MissingMethod() call void Try(method object *())
  ldftn object MissingField() call void Try(method object *())
  ldftn object UnusedReferences() call void Try(method object *())
  ret
}
