"""A whole program: its types, its statics, its methods, and the calls that warm them up."""

from __future__ import annotations

from miscompiles.statements import Rule, Statements
from miscompiles.tree import Code, fixed, joined, statement
from miscompiles.world import REALS, UNION_FIELDS, Method, Scope, Variable, World, element_of, is_number, is_span

NO_INLINING = "[MethodImpl(MethodImplOptions.NoInlining)] "
INLINING = "[MethodImpl(MethodImplOptions.AggressiveInlining)] "
# What only prepares and observes is not worth the optimizer's time.
PLAIN = "[MethodImpl(MethodImplOptions.NoOptimization)] "


class Program:
    """The text is one static class's members, so that many programs can share an assembly."""

    def __init__(self, seed: int) -> None:
        self.world = World(seed)
        self.statements = Statements(self.world)
        self.make = self.statements.make
        self._choose_types()
        self.statics = [Variable("size", "int", is_writable=False)]
        for type_name in self.world.storable:
            copies = 2 if type_name.endswith("[]") or type_name == "Base" else 1
            self.statics += [Variable(self.world.name("s"), type_name) for _ in range(copies)]

    def _add_fields(self, owner: str, extra: list[str], most: int) -> None:
        world = self.world
        types = [world.choice(world.numbers) for _ in range(world.between(1, most))]
        types += [type_name for type_name in extra if world.chance(0.6)]
        world.random.shuffle(types)
        world.fields[owner] = {world.name("f"): type_name for type_name in types}
        world.storable.append(owner)

    def _choose_types(self) -> None:
        world = self.world
        world.storable += [f"{name}[]" for name in world.numbers]
        vectors = [world.vector] if world.chance(0.25) else []
        world.storable += vectors
        if world.chance(0.65):
            self._add_fields("Small", ["bool", *(["string"] if world.chance(0.3) else [])], 4)
            self._add_fields("Base", ["Small", "Base", "int[]", *vectors], 3)
            world.classes = ["Base", "Left", "Right", "Leaf", "Tagged<long>"][: world.between(2, 5)]
            world.storable += [name for name in ("Small[]", "Base[]", "object", "IWorker") if world.chance(0.5)]
            if world.chance(0.5):
                self._add_fields("Large", ["Small", "Small", "Base", *vectors], 6)
        if world.chance(0.2):
            world.fields["Union"] = {name: kind for name, kind in UNION_FIELDS.items() if kind in world.numbers}
            world.storable.append("Union")
        number = world.choice(world.numbers)
        rare = [f"{number}[,]", f"{number}[][]", f"Six<{number}>", "Func<int, int>"]
        world.storable += [name for name in rare if world.chance(0.25)]

    # Giving the statics values, and observing them.

    def _fresh(self, type_name: str, depth: int = 1) -> str:
        world = self.world
        if is_number(type_name):
            return f"({type_name}){'AnyReal' if type_name in REALS else 'AnyInteger'}()"
        if type_name.endswith("]"):
            return f"Make{world.storable.index(type_name)}()"
        if type_name in ("object", "IWorker"):
            boxed = f"({type_name}){self._fresh('Small')}"
            return f"(Draw(IsWild ? 2 : {world.choice([1, 3])}) == 1 ? {boxed} : {self._fresh('Base')})"
        if type_name == "Base" and depth > 0:
            return "MakeBase()"
        if type_name in world.fields:
            values = [f"{name} = {self._fresh(kind)}" for name, kind in world.fields[type_name].items()]
            return f"new {type_name} {{ {', '.join(values)} }}"
        simple = {"bool": "Draw(2) == 0", "Func<int, int>": "IsWild && Draw(2) == 0 ? x => x * 3 : x => x + size"}
        simple["string"] = "Text((int)AnyInteger())"
        simple[world.vector] = f"{world.vector}.Indices * ({world.lane})AnyInteger()"
        return simple.get(type_name, "default")

    def _makers(self) -> list[Code]:
        world = self.world
        makers = []
        for number, type_name in enumerate(world.storable):
            length = f"AnyLength({world.length})"
            if type_name.endswith("[,]"):
                made = f"new {type_name[:-3]}[4, {length}]"
                fill = f"for (int i = 0; i < a.Length; i++) a[i & 3, i >> 2] = {self._fresh(type_name[:-3])};"
            elif type_name.endswith("[]"):
                made = "new " + type_name.replace("[]", f"[{length}]", 1)
                element = self._fresh(element_of(type_name))
                if not is_number(element_of(type_name)) and type_name != "Small[]":
                    element = f"i > 4 ? a[i - 5] : {element}"
                fill = f"for (int i = 0; i < a.Length; i++) a[i] = {element};"
            else:
                continue
            body = f"var a = {made}; {fill} return a;"
            makers.append(statement(f"{PLAIN}static {type_name} Make{number}() {{ {body} }}"))
        if world.classes:
            cases = "".join(f"{index} => new {name}(), " for index, name in enumerate(world.classes[1:]))
            fields = [(name, kind) for name, kind in world.fields["Base"].items() if kind != "Base"]
            fill = "".join(f"o.{name} = {self._fresh(kind)}; " for name, kind in fields)
            made = f"Draw(IsWild ? 6 : {world.choice([1, 1, 2, 5])}) switch {{ {cases}_ => new Base() }}"
            makers.append(statement(f"{PLAIN}static Base MakeBase() {{ Base o = {made}; {fill}return o; }}"))
        return makers

    def _notes(self, place: str, type_name: str, depth: int = 2) -> str:
        if is_number(type_name) or type_name in ("bool", "string", self.world.vector):
            return f"Note({place}); "
        is_sequence = type_name.endswith("]") or is_span(type_name) or type_name.startswith("Six")
        if depth == 0 or not (is_sequence or type_name in self.world.fields):
            return ""
        if is_sequence:
            element = type_name[:-3] if "," in type_name else element_of(type_name.replace("Six", "Span"))
            notes = f"foreach (var e{depth} in {place}) {{ {self._notes(f'e{depth}', element, depth - 1)}}} "
        else:
            fields = self.world.fields[type_name].items()
            notes = "".join(self._notes(f"{place}.{name}", kind, depth - 1) for name, kind in fields)
        return f"if ({place} != null) {{ {notes}}} " if type_name == "Base" or type_name.endswith("]") else notes

    def _reset(self) -> Code:
        """After the warm-up, statics are sometimes null or share an object, and `size` overshoots the arrays."""
        world = self.world
        lines = [statement(f"size = AnyLength({world.length - 4});")]
        for before, variable in zip(self.statics, self.statics[1:], strict=False):
            lines.append(statement(f"{variable.name} = {self._fresh(variable.type)};"))
            if before.type == variable.type and not is_number(variable.type):
                shares = "Draw(3) == 0" if world.chance(0.2) else "IsWild && Draw(3) == 0"
                lines.append(statement(f"if ({shares}) {variable.name} = {before.name};"))
                lines.append(statement(f"if (IsWild && Draw(12) == 0) {variable.name} = null;"))
        return fixed(PLAIN + "static void Reset() {\n$}\n", joined(lines))

    # Types.

    def _instance_method(self, owner: str, head: str) -> Code:
        fields = self.world.fields["Small" if owner == "Small" else "Base"].items()
        # A lambda in a struct could not capture its fields.
        variables = [*self.statics, *[Variable(name, kind, is_ref=owner == "Small") for name, kind in fields]]
        scope = Scope([*variables, Variable("x", "int")], may_call=False)
        effect = self.statements.update(scope, 0) if self.world.chance(0.4) else ""
        value = self.make.value(scope, "int", self.world.between(0, 2))
        return fixed(f"public {head}(int x) {{ unchecked {{\n$return $;\n}} }}\n", effect, value)

    def _types(self) -> list[Code]:
        world = self.world
        types = []
        for owner, fields in world.fields.items():
            members: list[Code] = [statement(f"public {kind} {name};") for name, kind in fields.items()]
            if owner == "Base":
                starts = {"Base": "this", "int[]": next(v.name for v in self.statics if v.type == "int[]")}
                body = "".join(f"{name} = {starts[kind]}; " for name, kind in fields.items() if kind in starts)
                members.append(statement(f"public Base() {{ {body}}}"))
                members += [self._instance_method(owner, f"virtual int {name}") for name in ("Work", "Play")]
                members.append(statement("public virtual T Pick<T>(T x) => x;"))
                types.append(statement("class Base : IWorker {\n$}", joined(members)))
            elif owner == "Small":
                members.append(self._instance_method(owner, "int Work"))
                types.append(statement("struct Small : IWorker {\n$}", joined(members)))
            elif owner == "Large":
                types.append(statement("struct Large {\n$}", joined(members)))
        heads = ["class Left : Base", "sealed class Right : Base", "sealed class Leaf : Left", "class Tagged<U> : Base"]
        for head in heads[: max(len(world.classes) - 1, 0)]:
            names = [name for name in ("Work", "Play") if world.chance(0.6)]
            members = [statement("$", self._instance_method("Base", f"override int {name}")) for name in names]
            members += [statement("public override T Pick<T>(T x) => default;")] if world.chance(0.3) else []
            types.append(statement(f"{head} {{\n$}}", joined(members)))
        return types

    # Methods.

    def _variable(self, is_local: bool, is_plain: bool = False) -> Variable:
        world = self.world
        type_name = world.choice(world.numbers if world.chance(0.5) else world.storable)
        if is_plain or world.chance(0.75):
            return Variable(world.name("l" if is_local else "p"), type_name)
        name = world.name("r" if is_local else "p")
        if world.chance(0.5):
            return Variable(name, f"Span<{world.choice(world.numbers)}>")
        return Variable(name, type_name, is_ref=True)

    def _declaration(self, scope: Scope, variable: Variable) -> Code:
        if variable.is_ref:
            place = self.make.place(scope, variable.type)
            return statement(f"scoped ref {variable.type} {variable.name} = ref $;", place)
        if not is_span(variable.type):
            depth = 1 if variable.type in self.world.fields or self.world.chance(0.3) else 0
            is_new = not is_number(variable.type) and variable.type != "bool" and self.world.chance(0.3)
            value = (self.make.created if is_new else self.make.operand)(scope, variable.type, depth)
            return statement(f"{variable.type} {variable.name} = $;", value)
        span = self.make.span(scope, variable.type)
        if self.world.chance(0.2):
            span = fixed(f"stackalloc {element_of(variable.type)}[{self.world.length}]")
        return statement(f"scoped {variable.type} {variable.name} = $;", span)

    def _body(self, scope: Scope, size: int) -> Code:
        world = self.world
        lines, variables = [], []
        for _ in range(world.between(1, 2 * size)):
            variables.append(self._variable(is_local=True, is_plain=scope.may_yield))
            lines.append(self._declaration(scope, variables[-1]))
            scope = scope.inner(variables[-1])
        writers: list[Rule] = [self.statements.any] * world.between(1, size)
        if size > 1 and not scope.may_yield:
            writers += world.random.choices(
                [self.statements.kernel, self.statements.counted_loop], k=world.between(0, 2)
            )
        world.random.shuffle(writers)
        lines += [write(scope, world.between(1, min(size, 3))) for write in writers]
        for variable in variables:
            if world.chance(0.15 if variable.type.endswith("]") or is_span(variable.type) else 0.7):
                lines.append(statement(self._notes(variable.name, variable.type)))
        last = fixed("return $;\n", self.make.value(scope, scope.result, 2)) if scope.result else "yield break;\n"
        return fixed("{ unchecked {\n$$} }", joined(lines), last)

    def _method(self, size: int, attribute: str) -> Code:
        world = self.world
        world.cost = 0
        count = world.between(7, 10) if world.chance(0.1) else world.between(1, 4)
        parameters = [self._variable(is_local=False) for _ in range(count)]
        name, result = world.name("M"), world.choice(world.numbers if world.chance(0.75) else world.storable)
        body = self._body(Scope([*self.statics, *parameters], result), size)
        world.methods.append(Method(name, result, parameters, world.cost))
        declared = ", ".join(f"{'ref ' if p.is_ref else ''}{p.type} {p.name}" for p in parameters)
        return statement(f"{attribute}static {result} {name}({declared}) $", body)

    def _recursion(self) -> Code:
        world = self.world
        name, parameter = world.name("M"), Variable("x", "int")
        scope = Scope([*self.statics, Variable("depth", "int", is_writable=False), parameter], "int", may_call=False)
        values = [self.make.value(scope, "int", 1) for _ in range(3)]
        world.methods.append(Method(name, "int", [parameter], 150))
        form = (
            "static int #(int x, int depth = 3) { unchecked {\nif (depth <= 0) return $;\n$"
            f"return #($, depth - 1) {world.choice('+-^')} #($, depth - 2);\n}} }}"
        )
        return statement(form.replace("#", name), values[0], self.statements.any(scope, 0), *values[1:])

    def _iterator(self) -> Code:
        name = self.world.name("Items")
        scope = Scope([*self.statics, Variable("x", "int")], may_call=False, may_yield=True, runs=8)
        body = self._body(scope, 2)
        self.world.iterators.append(name)
        return statement(f"static IEnumerable<int> {name}(int x) $", body)

    def _step(self, method: Method) -> Code:
        scope = Scope(self.statics, may_call=False)
        arguments = [
            self._fresh(p.type) if is_number(p.type) and not p.is_ref else self.make.argument(scope, p, 0)
            for p in method.parameters
        ]
        notes = self._notes("result", method.result, 1 if method.result in self.world.fields else 0)
        form = f"{PLAIN}static void Call{method.name}() {{ var result = unchecked({method.name}($)); {notes}}}"
        return statement(form, joined(arguments, ", "))

    def generate(self) -> Code:
        """Helpers come first, and then the methods that the driver calls."""
        world = self.world
        members = [statement(f"static {variable.type} {variable.name};") for variable in self.statics]
        members += [statement("struct Tag { }"), *self._types(), *self._makers(), self._reset()]
        members += [self._iterator()] if world.chance(0.15) else []
        members += [self._method(1, world.choice(["", "", INLINING, NO_INLINING])) for _ in range(world.between(0, 2))]
        members += [self._recursion()] if world.chance(0.15) else []
        first_top = len(world.methods)
        members += [self._method(world.between(2, 4), "") for _ in range(world.between(1, 3))]
        members += [self._step(method) for method in world.methods[first_top:]]
        steps = joined([statement(f"Call{method.name},") for method in world.methods[first_top:]])
        notes = joined([statement(self._notes(variable.name, variable.type)) for variable in self.statics])
        members.append(fixed(PLAIN + "static void Observe() {\n$}\n", notes))
        members.append(fixed("public static void Run(int number) => Drive(number, Reset, [\n$], Observe);\n", steps))
        return joined(members)
