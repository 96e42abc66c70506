// Overrides that C# cannot write: MethodImpl rows between classes, and signatures that differ only in modifiers.
.assembly extern System.Runtime { }
.assembly extern System.Console { }
.assembly 'method-impls' { }

.class public A extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot virtual instance string F() { ldstr "A.F" ret }
  .method public newslot virtual instance string M(int32) { ldstr "plain" ret }
  .method public newslot virtual instance string M(int32 modopt([System.Runtime]System.Runtime.CompilerServices.IsLong)) { ldstr "modified" ret }
}
.class public B extends A {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void A::.ctor() ret }
  .method public newslot virtual instance string G() { .override A::F ldstr "B.G" ret }
  .method public virtual instance string M(int32 modopt([System.Runtime]System.Runtime.CompilerServices.IsLong)) { ldstr "B modified" ret }
}
.class public C extends B {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void B::.ctor() ret }
  .method public virtual instance string G() { ldstr "C.G" ret }
}
.class public D extends C {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void C::.ctor() ret }
  .method public virtual instance string F() { ldstr "D.F" ret }
}
.class interface public abstract I {
  .method public newslot abstract virtual instance string F() { }
}
.class interface public abstract J implements I {
}
// Leaves the interface's method to the classes below it.
.class public abstract Abstract extends [System.Runtime]System.Object implements I {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class public Concrete extends Abstract {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Abstract::.ctor() ret }
  .method public newslot virtual instance string F() { ldstr "Concrete.F" ret }
}
.class public First extends [System.Runtime]System.Object implements I {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot virtual instance string F() { ldstr "First.F" ret }
}
// Has I again only through J, which implements nothing anew.
.class public Indirect extends First implements J {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void First::.ctor() ret }
  .method public newslot virtual instance string F() { ldstr "Indirect.F" ret }
}
.class public Undeclared extends First {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void First::.ctor() ret }
  .method private newslot virtual final instance string Other() { .override I::F ldstr "Undeclared.Other" ret }
}

.method static void Main() {
  .entrypoint
  newobj instance void B::.ctor() callvirt instance string A::F()
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void C::.ctor() callvirt instance string A::F()
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void D::.ctor() callvirt instance string A::F()
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void D::.ctor() callvirt instance string B::G()
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void Concrete::.ctor() callvirt instance string I::F()
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void Indirect::.ctor() callvirt instance string I::F()
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void Undeclared::.ctor() callvirt instance string I::F()
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void D::.ctor() ldc.i4.0
  callvirt instance string D::M(int32)
  call void [System.Console]System.Console::WriteLine(string)
  newobj instance void D::.ctor() ldc.i4.0
  callvirt instance string D::M(int32 modopt([System.Runtime]System.Runtime.CompilerServices.IsLong))
  call void [System.Console]System.Console::WriteLine(string)
  ret
}
