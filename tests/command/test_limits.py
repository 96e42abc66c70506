"""Assemblies that are absurd rather than damaged: each is loaded or refused, and the program goes on."""

import toolchain
from support import CommandTest

OBJECT = "[System.Runtime]System.Object"
STRUCT = "extends [System.Runtime]System.ValueType"


class Limits(CommandTest):
    def outcome(self, declarations, body, change=(b"", b"")):
        """What running the body throws, in the baseline tier, where the other must agree."""
        source = self.folder / "limit.il"
        source.write_text(
            ".assembly extern System.Runtime { } .assembly extern System.Console { } .assembly limit { }\n"
            f"{declarations}\n.method static void Body() noinlining {{ {body} ret }}\n"
            ".method static void Main() { .entrypoint .try { call void Body() leave done }\n"
            f"catch [System.Runtime]System.Exception {{ dup call instance class [System.Runtime]System.Type "
            f"{OBJECT}::GetType() call void [System.Console]System.Console::WriteLine(object)\n"
            "callvirt instance string [System.Runtime]System.Exception::get_Message()\n"
            "call void [System.Console]System.Console::WriteLine(string) leave done } done: ret }\n"
        )
        assembly = toolchain.compile_into(source, self.folder)
        assembly.write_bytes(assembly.read_bytes().replace(*change))  # For what the assembler would refuse.
        output = self.output("--no-cache", "--jit=baseline", assembly)
        self.assertEqual(self.output("--no-cache", "--jit=optimized", "--verify", assembly), output)
        return output

    def assert_unloadable(self, declarations, name, reason=""):
        self.assertRegex(self.outcome(declarations, f"ldtoken {name} pop"), f"^System.TypeLoadException\n.*{reason}")

    def test_cycles(self):
        self.assert_unloadable(".class A extends B { } .class B extends A { }", "A")
        self.assert_unloadable(
            ".class interface abstract A implements B { } .class interface abstract B implements A { }", "A"
        )
        self.assert_unloadable(
            f".class sealed A {STRUCT} {{ .field valuetype B b }} .class sealed B {STRUCT} {{ .field valuetype A a }}",
            "A",
        )

    def test_types_that_expand_without_end(self):
        self.assert_unloadable(
            ".class B<T> { } .class A<T> extends class B<class A<class A<!T>>> { }", "class A<int32>", "recursive"
        )
        self.assert_unloadable(
            f".class sealed A<T> {STRUCT} {{ .field valuetype A<valuetype A<!T>> a }}", "valuetype A<int32>"
        )

    def test_code_that_expands_without_end(self):
        for argument in ("class Pair<!!T, !!T>", "!!T[]"):
            declarations = f".class Pair<T, U> {{ }} .method static void F<T>() {{ call void F<{argument}>() ret }}"
            self.assertIn("nested more than 2000 deep", self.outcome(declarations, "call void F<int32>()"))

    def test_signatures_of_exponential_size(self):
        declarations = [".class Pair<T, U> { } .class interface abstract Top<T> { }"]
        for side in "LR":
            for level in range(40):
                base = f"{side}{level - 1}" if level else "Top"
                declarations.append(
                    f".class interface abstract {side}{level}<T> implements class {base}<class Pair<!T, !T>> {{ }}"
                )
        declarations.append(".class A implements class L39<int32>, class R39<int32> { }")
        self.assert_unloadable("\n".join(declarations), "A", "expands to more than")

    def test_interfaces_of_exponential_size(self):
        declarations = ".class interface abstract Pair<+T, +U> { } .class interface abstract L0<+T> { } " + "".join(
            f".class interface abstract L{n + 1}<+T> implements class L{n}<class Pair<!T, !T>> {{ }}\n"
            for n in range(40)
        )
        self.assertEqual(self.outcome(declarations, "ldtoken class L40<int32> pop"), "")
        method = ".method public virtual instance void F() { ret }"
        declarations = declarations.replace("L0<+T> { }", f"L0<+T> {{ {method} }}") + (
            ".class A<T> implements class L40<!T>, class L0<string> { .method void .ctor() { ret } }"
        )
        call = "newobj instance void class A<int32>::.ctor() callvirt instance void class L0<string>::F()"
        self.assertEqual(self.outcome(declarations, call), "")

    def test_a_name_of_exponential_length(self):
        declarations = (
            ".class Pair<T, U> { } .method static void F<T>(int32) { ldarg.0 brtrue deeper ldc.i4.0 newarr !!T "
            f"callvirt instance string {OBJECT}::ToString() pop ret "
            "deeper: ldarg.0 ldc.i4.1 sub call void F<class Pair<!!T, !!T>>(int32) ret }"
        )
        self.assertEqual(self.outcome(declarations, "ldc.i4 12 call void F<int32>(int32)"), "")
        self.assertIn("longer than 16 MB", self.outcome(declarations, "ldc.i4 40 call void F<int32>(int32)"))

    def test_a_listing_of_exponential_length(self):
        writer = self.install("huge-types.cs")
        self.output(writer, "8", "doubling", "short.dll")
        self.assertEqual(self.output("il", "short.dll").count("modopt"), 2**9 - 2)
        self.output(writer, "40", "doubling", "long.dll")
        result = self.brisk("il", "long.dll")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\Abrisk: .*other signatures more than 1000 times.*\n\Z")

    def assert_huge_types(self, count, shapes, outcome="accepted"):
        output = self.output("--no-cache", self.install("huge-types.cs"), str(count), *shapes.split())
        self.assertEqual(output.splitlines(), [f"{shape}: {outcome}" for shape in shapes.split()])

    def test_types_with_very_many_fields(self):
        # Comparing each field with every other would outlast the deadline.
        self.assert_huge_types(400000, "explicit-bytes explicit-references explicit-byrefs united-byrefs nested-byrefs")
        self.assert_huge_types(400000, "overlapped-byref", "TypeLoadException from the type")

    def test_types_with_very_many_methods(self):
        overrides = "overrides named-overrides"
        implementations = "implementations named-implementations referenced-implementations default-implementations"
        self.assert_huge_types(65000, f"{overrides} {implementations}")
        self.assert_huge_types(65535, overrides, "TypeLoadException from the type")

    def test_types_with_very_many_interfaces(self):
        self.assert_huge_types(10000, "interfaces named-interfaces inherited-interfaces")
        self.assert_huge_types(10001, "interfaces", "TypeLoadException from the type")

    def test_rules_of_metadata(self):
        result = self.assert_as_stock(self.install("metadata-rules.cs"))
        self.assertEqual(result.returncode, 0)
        self.assertIn("enum with a method: TypeLoadException from the type", result.stdout)

    def test_absurd_counts(self):
        chain = "".join(f".class C{n + 1} extends C{n} {{ }}\n" for n in range(1200))
        self.assert_unloadable(f".class C0 {{ }} {chain}", "C1200", "too many base classes")
        doubling = "".join(
            f".class sealed S{n + 1} {STRUCT} {{ .field valuetype S{n} a .field valuetype S{n} b }}\n"
            for n in range(40)
        )
        self.assert_unloadable(f".class sealed S0 {STRUCT} {{ .field int32 a }} {doubling}", "S40", "too large")
        unions = doubling.replace("sealed", "sealed explicit").replace(".field", ".field [0]")
        self.assert_unloadable(f".class sealed S0 {STRUCT} {{ .field int32 a }} {unions}", "S40", "fields overlap")
        inline_array = "[System.Runtime]System.Runtime.CompilerServices.InlineArrayAttribute::.ctor(int32)"
        references = f".custom instance void {inline_array} = {{ int32(16000000) }} .field object a"
        self.assert_unloadable(f".class sealed A {STRUCT} {{ {references} }}", "A", "too large")
        variables = ",".join(["T"] * 65536)
        self.assert_unloadable(f".class A<{variables}> {{ }}", "A", "more than 65535 generic parameters")
        call = f"ldnull calli void({','.join(['int32'] * 65536)})"
        self.assertRegex(
            self.outcome("", call),
            "^System.BadImageFormatException\n",
        )

    def test_absurd_methods(self):
        large = f".class sealed sequential B {STRUCT} {{ .size 100000000 .field int8 a }}"
        variables = f".locals init ({', '.join(['valuetype B'] * 43)}) " + "".join(
            f"ldloca {n} pop " for n in range(43)
        )
        self.assertIn("more than 512 MB", self.outcome(large, variables))
        branches = "".join(f"ldloc.0 brtrue l{n} l{n}: " for n in range(2000))
        self.assertIn(
            "too large", self.outcome("", f".locals init (int32) {'ldloc.0 ' * 2000}{branches}{'pop ' * 2000}")
        )
        native = (
            large.replace("100000000", "70000")
            + '.method static pinvokeimpl("libc") void getpid(valuetype B) preservesig { }'
        )
        self.assertIn(
            "over 64 KB", self.outcome(native, ".locals init (valuetype B) ldloc.0 call void getpid(valuetype B)")
        )

    def test_malformed_code(self):
        misplaced_handler = (
            f"a: nop b: leave d c: pop leave d d: leave e e: leave g f: endfinally g: "
            f".try a to c catch {OBJECT} handler c to d .try a to b finally handler f to g"
        )
        vector = "valuetype [System.Runtime.Intrinsics]System.Runtime.Intrinsics.Vector128`1<int32>"
        converted_vector = f".locals init ({vector}) ldloc.0 conv.r4 pop"
        for body in (
            "newobj instance string [System.Runtime]System.String::Trim() pop",
            misplaced_handler,
            converted_vector,
        ):
            self.assertRegex(self.outcome("", body), "^System.InvalidProgramException\n")

    def test_an_intrinsic_with_a_number_for_its_receiver(self):
        starts_with = "StartsWith(string, valuetype [System.Runtime]System.StringComparison)"
        body = f'ldarg.0 ldstr "text" ldc.i4.4 call instance bool [System.Runtime]System.String::{starts_with} ret'
        declarations = f".method static bool F(float32) noinlining {{ {body} }}"
        self.assertRegex(
            self.outcome(declarations, "ldc.r4 0 call bool F(float32) pop"), "^System.InvalidProgramException\n"
        )

    def test_a_global_method_that_is_not_static(self):
        # The assembler would make it static, so its flags are changed afterwards.
        source = self.folder / "global.il"
        source.write_text(
            ".assembly global { } .method static void Main() { .entrypoint ret }\n"
            ".method public static hidebysig specialname void F() synchronized nooptimization { ret }"
        )
        assembly = toolchain.compile_into(source, self.folder)
        assembly.write_bytes(assembly.read_bytes().replace(b"\x60\x00\x96\x08", b"\x60\x00\xc6\x08"))
        self.assert_refused(self.brisk("--no-cache", assembly), "global method that is not static")

    def test_an_empty_filter(self):
        body = "a: nop leave.s c f: pop ldc.i4.1 endfilter b: pop leave.s c c: .try a to f filter f handler b to c"
        filter_at_handler = (bytes([7, 0, 3, 3, 0, 0, 0]), bytes([7, 0, 3, 7, 0, 0, 0]))
        self.assertRegex(
            self.outcome("", body, filter_at_handler), "^System.InvalidProgramException\n.*clause is empty"
        )

    def test_a_reference_that_counts_a_loop(self):
        loop = (
            ".locals init (object) ldarg.1 stloc.0 next: ldarg.0 ldloc.0 ldelem.ref callvirt instance int32 "
            f"{OBJECT}::GetHashCode() pop ldloc.0 ldc.i4.1 add dup stloc.0 ldarg.0 ldlen blt next ret"
        )
        declarations = f".method static void F(object[], object) noinlining {{ {loop} }}"
        self.assertRegex(
            self.outcome(declarations, "ldnull ldnull call void F(object[], object)"), "^System.NullReferenceException"
        )

    def test_an_attribute_that_ends_inside_its_count(self):
        # The second blob would be read as a named argument of the first, with a name of 512 MB.
        custom = ".custom instance void [System.Runtime]System.ObsoleteAttribute::.ctor() ="
        declarations = f".class A {{ {custom} (01 00 01) {custom} (53 0E DF FF FF FF) }}"
        body = (
            "ldtoken A call class [System.Runtime]System.Type [System.Runtime]System.Type::GetTypeFromHandle("
            "valuetype [System.Runtime]System.RuntimeTypeHandle) ldc.i4.0 "
            "callvirt instance object[] [System.Runtime]System.Reflection.MemberInfo::GetCustomAttributes(bool) pop"
        )
        self.assertRegex(self.outcome(declarations, body), "^System.Reflection.CustomAttributeFormatException")
