// IL that no C# compiler writes and that stock runs, or refuses with a particular exception.
.assembly extern System.Runtime { }
.assembly extern System.Console { }
.assembly 'odd-but-legal' { }

.class public sealed Counter extends [System.Runtime]System.ValueType {
  .field public int32 count
  .method public instance void Reset() { ldarg.0 ldc.i4.3 stfld int32 Counter::count ret }
  .method public virtual instance int32 GetHashCode() { ldarg.0 ldfld int32 Counter::count ret }
}
.class public Left extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot virtual instance object F() { ldstr "left" ret }
}
.class public Right extends [System.Runtime]System.Object {
  .method public newslot virtual instance object F() { ldstr "right" ret }
}
.class public Replaces extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot virtual instance object F() { ldstr "replaced" ret }
  .method public newslot virtual instance object G() { .override Replaces::F ldstr "replacement" ret }
}
.class public ReplacesTwice extends Left {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Left::.ctor() ret }
  .method public newslot virtual instance object G() { .override Left::F ldnull ret }
  .method public newslot virtual instance object H() { .override ReplacesTwice::G ldnull ret }
}
.class public ReplacesNothing extends Left {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Left::.ctor() ret }
  .method public newslot virtual instance object G(int32) { .override ReplacesNothing::F ldnull ret }
}
.class interface public abstract Marker`1<T> { }
.class public Both`2<T, U> extends [System.Runtime]System.Object implements class Marker`1<!T>, class Marker`1<!U> {
  .method public static object Name() { ldstr "both" ret }
}

.method static object VirtualCallOnAddress() noinlining {
  .locals init (valuetype Counter counter)
  ldloca counter ldc.i4.7 stfld int32 Counter::count
  ldloca counter callvirt instance int32 Counter::GetHashCode() box int32 ret
}
.method static object AnyMethodConstructs() noinlining { newobj instance void Counter::Reset() ldfld int32 Counter::count box int32 ret }
.method static object SlotOfAnotherClass() noinlining {
  newobj instance void Left::.ctor() dup ldvirtftn instance object Right::F() calli instance object() ret
}
.method static object CallOfReplacedMethod() noinlining {
  newobj instance void Replaces::.ctor() call instance object Replaces::F() ret
}
.method static object ReplacedTwice() noinlining { newobj instance void ReplacesTwice::.ctor() ret }
.method static object ReplacedNothing() noinlining { newobj instance void ReplacesNothing::.ctor() ret }
.method static object InterfacesApart() noinlining { call object class Both`2<int32, string>::Name() ret }
.method static object InterfacesCollapse() noinlining { call object class Both`2<int32, int32>::Name() ret }
.method static object OpenType() noinlining { ldc.i4.1 newarr Both`2 ret }
.method static object BaseOfIntrinsic() noinlining {
  ldtoken Left call class [System.Runtime]System.Type [System.Runtime]System.Type::GetTypeFromHandle(valuetype [System.Runtime]System.RuntimeTypeHandle)
  call instance valuetype [System.Runtime]System.RuntimeTypeHandle [System.Runtime]System.Type::get_TypeHandle()
  pop ldstr "expanded" ret
}
.method static object DeadBadLocal() noinlining {
  br done
  ldloc.3 pop
done:
  ldstr "dead code" ret
}
.method static object LiveBadLocal() noinlining { ldloc.3 ret }
.method static object CrowdedLocalloc() noinlining { ldstr "crowded" ldc.i4.8 localloc pop ret }
.method static object LeaveInsideFilter() noinlining {
  .try { ldnull throw }
  filter { leave verdict verdict: ldc.i4.1 endfilter }
  { pop leave done }
done:
  ldstr "filtered" ret
}
.method static void Throw() noinlining { ldnull throw }
// The handler resumes at two places inside its own region, as Visual Basic's On Error does.
.method static object ResumeInsideRegion() noinlining {
  .locals init (int32 count)
  .try {
    call void Throw()
again:
    call void Throw()
last:
    leave done
  } catch [System.Runtime]System.Object {
    pop ldloc count ldc.i4.1 add dup stloc count ldc.i4 3000 bge finish
    leave again
finish:
    leave last
  }
done:
  ldloc count box int32 ret
}

.method static void Try(method object *() action) {
  .try { ldarg.0 calli object() call void [System.Console]System.Console::WriteLine(object) leave done }
  catch [System.Runtime]System.Exception {
    callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType()
    call void [System.Console]System.Console::WriteLine(object)
    leave done
  }
done:
  ret
}

.method static void Main() {
  .entrypoint
  ldftn object VirtualCallOnAddress() call void Try(method object *())
  ldftn object AnyMethodConstructs() call void Try(method object *())
  ldftn object SlotOfAnotherClass() call void Try(method object *())
  ldftn object CallOfReplacedMethod() call void Try(method object *())
  ldftn object ReplacedTwice() call void Try(method object *())
  ldftn object ReplacedNothing() call void Try(method object *())
  ldftn object InterfacesApart() call void Try(method object *())
  ldftn object InterfacesCollapse() call void Try(method object *())
  ldftn object OpenType() call void Try(method object *())
  ldftn object BaseOfIntrinsic() call void Try(method object *())
  ldftn object DeadBadLocal() call void Try(method object *())
  ldftn object LiveBadLocal() call void Try(method object *())
  ldftn object CrowdedLocalloc() call void Try(method object *())
  ldftn object LeaveInsideFilter() call void Try(method object *())
  ldftn object ResumeInsideRegion() call void Try(method object *())
  ret
}
