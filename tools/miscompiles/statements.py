"""Statements. What makes a loop end is fixed text, so no reduction makes it endless."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from miscompiles import idioms
from miscompiles.expressions import MOST_COST_OF_CALL, Expressions
from miscompiles.tree import Code, fixed, joined, statement
from miscompiles.world import BITS, Counter, Scope, Variable, World, element_of, is_number, is_span

Rule = Callable[[Scope, int], Code]
MOST_RUNS = 200
MOST_COST_OF_METHOD = 2500
CAUGHT = ["Exception", "Exception", "IndexOutOfRangeException", "ArithmeticException", "Thrown", "SystemException"]

# `#` is the counter, `@` the margin, and `$` the length.
COUNTED_LOOPS = [
    *["for (int # = @; # < $ - @; #++)"] * 5,
    "for (int # = @; # <= $ - 1 - @; #++)",
    "for (int # = @; # + @ < $; #++)",
    "for (int # = @; (uint)# < (uint)Math.Max($ - @, 0); #++)",
    "for (int # = @, end_# = Math.Max($ - @, @); # != end_#; #++)",
    "for (int # = @; # < $ - @; # += 2)",
    "for (int # = @; # < $ - @; # += (size & 1) + 1)",
    *["for (int # = $ - 1 - @; # >= @; #--)"] * 2,
    "for (int # = $ - @; #-- > @;)",
    "for (int # = $ - 1 - @; # > @; # -= 3)",
]
# These pass the limits of their type.
WRAPPING_LOOPS = [
    ("int", "for (int # = int.MaxValue - size / 2; # > 0; #++)"),
    ("int", "for (int # = int.MinValue + size; # < size; # -= 3)"),
    ("int", "for (int # = int.MaxValue - size; # < int.MaxValue - 2; # += 3)"),
    ("int", "for (int # = 1; # > 0; # <<= 2)"),
    ("int", "for (int # = -size / 2; # < size / 2; #++)"),
    ("uint", "for (uint # = (uint)size / 2; # < 1000; #--)"),
    ("long", "for (long # = int.MaxValue - 5L; # < int.MaxValue + (long)size / 2; #++)"),
    ("byte", "for (byte # = 250; # != 9; #++)"),
]


class Statements:
    """`depth` is how many more levels of statements may be nested."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.make = Expressions(world)

    def block(self, scope: Scope, depth: int, most: int = 3) -> Code:
        """A few statements."""
        scope = scope.inner()
        return joined([self.any(scope, depth) for _ in range(self.world.between(1, most))])

    def any(self, scope: Scope, depth: int) -> Code:
        """One statement that the method can afford."""
        rules: list[tuple[float, Rule]] = [(8, self.assignment), (4, self.update), (2, self.observation)]
        rules += [(1, self.exchange), (1, self.retarget), (1, self.guarded_access), (1.5, self.departure)]
        rules += [(6, self.yielding)] if scope.may_yield else [(1.5, self.library_effect)]
        if depth > 0 and self.world.cost < MOST_COST_OF_METHOD:
            rules += [(6, self.choice), (1, self.switch), (2.5, self.protected), (0.7, self.jumps), (4, self.temporary)]
            if scope.runs * 4 <= MOST_RUNS:
                rules += [(1.5, self.short_loop), (0.5, self.tangle)]
            if scope.runs * self.world.length <= MOST_RUNS:
                rules += [
                    (4, self.counted_loop),
                    (4, self.kernel),
                    (1.5, self.enumeration),
                    (1, self.wrapping_loop),
                    (1.5, self.scan),
                    (6, self.algorithm),
                ]
        return self.world.favourite(rules)(scope, depth - 1)

    def _type(self, scope: Scope) -> str:
        world = self.world
        return world.choice(world.numbers if scope.is_kernel or world.chance(0.65) else world.storable)

    def _condition(self, scope: Scope) -> Code:
        return self.make.value(scope, "bool", self.world.between(0, 2))

    def _rare_condition(self, scope: Scope) -> Code:
        form = self.world.choice(["IsWild && $", "$ && IsWild", "$ && Draw(8) == 0", "$"])
        return fixed(form, self._condition(scope))

    # Simple statements.

    def assignment(self, scope: Scope, _depth: int) -> Code:
        """Of any type."""
        type_name = self._type(scope)
        target = self.make.place(scope, type_name)
        return statement("$ = $;", target, self.make.operand(scope, type_name, self.world.between(1, 3)))

    def update(self, scope: Scope, _depth: int) -> Code:
        """A compound assignment, which in a loop is often a reduction."""
        world = self.world
        type_name = world.choice(world.numbers)
        target = self.make.place(scope, type_name, 0 if scope.is_kernel and world.chance(0.6) else 2)
        amount = self.make.operand(scope, type_name, world.between(0, 2))
        if world.chance(0.2):
            return statement(f"if ($ {world.choice(['<', '>', '<='])} $) $ = $;", amount, target, target, amount)
        if world.chance(0.15):
            addition = self._compound(type_name, target, "+", world.choice([amount, "1"]))
            return statement("if ($) { $ }", self._condition(scope), addition)
        return self._compound(type_name, target, world.choice("+++-^|&*" if type_name in BITS else "+-*"), amount)

    def _compound(self, type_name: str, target: Code, operator: str, amount: Code | str) -> Code:
        """dotnet can read a field after the amount, against the IL, which shows when both throw."""
        if not target.template.startswith("$."):
            return statement(f"$ {operator}= $;", target, amount)
        name = self.world.name("u")
        return statement(f"{{ {type_name} {name} = $; $ {operator}= {name}; }}", amount, target)

    def observation(self, scope: Scope, _depth: int) -> Code:
        """Adds to the digest, which is all that the program prints."""
        return statement("Note($);", self.make.value(scope, self.world.choice([*self.world.numbers, "bool"]), 2))

    def exchange(self, scope: Scope, _depth: int) -> Code:
        """Writes through references."""
        type_name = self._type(scope)
        one, other = self.make.place(scope, type_name), self.make.place(scope, type_name)
        form = self.world.choice(["Swap(ref $, ref $);", "SetOpaquely(ref $, $);", "tuple", "either"])
        if form == "tuple":
            return statement("($, $) = ($, $);", one, other, other, one)
        if form == "either":
            value = self.make.value(scope, type_name, 1)
            return statement("Either($, ref $, ref $) = $;", self._condition(scope), one, other, value)
        return statement(form, one, other)

    def library_effect(self, scope: Scope, _depth: int) -> Code:
        """Writes by way of methods that the compiler knows."""
        return statement("$", self.make.idiom(scope, idioms.STATEMENTS, self.world.choice(self.world.numbers), 1))

    def retarget(self, scope: Scope, depth: int) -> Code:
        """Points a local reference or span elsewhere."""
        variables = [v for v in scope.variables if v.name.startswith("r") and (v.is_ref or is_span(v.type))]
        if not variables:
            return self.assignment(scope, depth)
        variable = self.world.choice(variables)
        if variable.is_ref:
            # A temporary does not live long enough.
            lasting = replace(scope, variables=[other for other in scope.variables if not other.name.startswith("o")])
            return statement(f"{variable.name} = ref $;", self.make.place(lasting, variable.type))
        return statement(f"{variable.name} = $;", self.make.span(scope, variable.type))

    def guarded_access(self, scope: Scope, _depth: int) -> Code:
        """A test that does, or very nearly does, keep an index in range."""
        world = self.world
        name, array = world.name("k"), self.make.place(scope, f"{world.choice(world.numbers)}[]", 0)
        low = world.choice(["# >= 0", "# >= 0", "# > 0", "# >= -1", "# != -1", "# + 1 > 0", "# - 1 >= 0"])
        high = world.choice(["# < $", "# < $", "# <= $", "# + 1 < $", "# < $ - 1", "# - 1 < $", "# < $ * 2"])
        test = world.choice([f"{low} && {high}"] * 3 + ["(uint)# < (uint)$", "(uint)# <= (uint)$"])
        index = world.choice(["#", "#", "#", "# + 1", "# - 1", "# / 2", "# >> 1", "# % 5", "# & 15"])
        start = world.choice([self.make.value(scope, "int", 2), fixed("Draw(size + 9) - 2"), fixed("size + Draw(7)")])
        form = f"{{\nint # = $;\nif ({test}) Note($[{index}]);\n}}".replace("#", name)
        return statement(form, start, fixed("$.Length", array), array)

    def departure(self, scope: Scope, _depth: int) -> Code:
        """Leaves early, now and then."""
        ways = [fixed("throw new Thrown($);", self.make.operand(scope, "int", 0))]
        ways += [fixed("break;"), fixed("continue;")] * 2 if scope.is_in_loop else []
        ways += [fixed(f"goto {label};") for label in scope.labels] * 2
        ways += [fixed("return $;", self.make.value(scope, scope.result, 1))] if scope.result else []
        way = self.world.choice(ways)
        condition = self._rare_condition(scope)
        return statement("if ($) $", fixed("IsWild && ($)", condition) if way is ways[0] else condition, way)

    def yielding(self, scope: Scope, _depth: int) -> Code:
        """In an iterator."""
        return statement("yield return $;", self.make.value(scope, "int", 2))

    # Branches.

    def choice(self, scope: Scope, depth: int) -> Code:
        """An `if`."""
        if self.world.chance(0.5):
            return statement("if ($) {\n$}", self._rare_condition(scope), self.block(scope, depth))
        sides = [self.block(scope, depth, 2), self.block(scope, depth, 2)]
        return statement("if ($) {\n$} else {\n$}", self._condition(scope), *sides)

    def switch(self, scope: Scope, depth: int) -> Code:
        """Dense or sparse."""
        world = self.world
        step, first = world.choice([1, 1, 1, 3, 17]), world.between(-1, 2)
        selector = fixed(world.choice(["$", "$ % 7", "$ & 7"]), self.make.value(scope, "int", 1))
        labels = [f"case {first + step * index}:" for index in range(world.between(3, 5))] + ["default:"]
        cases = [statement(f"{label} {{\n$break;\n}}", self.block(scope, depth - 1, 1)) for label in labels]
        return statement("switch ($) {\n$}", selector, joined(cases))

    def protected(self, scope: Scope, depth: int) -> Code:
        """Handlers, filters, `finally` and `using`."""
        world = self.world
        plain = replace(scope, may_yield=False)
        sealed = replace(plain, result="", is_in_loop=False, labels=())
        name, roll = world.name("e"), world.random.random()
        if roll < 0.1:
            return statement("using (new Scope($)) {\n$}", self.make.value(scope, "int", 1), self.block(scope, depth))
        if roll < 0.35:
            return statement("try {\n$} finally {\n$}", self.block(scope, depth, 4), self.block(sealed, depth - 1, 2))
        first = self.protected(plain, 0) if world.chance(0.25) else self.block(plain, depth, 3)
        body = joined([first, self.departure(sealed, 0), self.block(plain, 0, 2)])
        guard = fixed(" when ($)", self._condition(plain.inner())) if world.chance(0.2) else ""
        again = statement("if ($) throw;", self._rare_condition(plain.inner())) if world.chance(0.15) else ""
        form = f"try {{\n$}} catch ({world.choice(CAUGHT)} {name})$ {{\n$$$}}"
        return statement(form, body, guard, statement(f"Note({name});"), self.block(plain, depth - 1, 2), again)

    def jumps(self, scope: Scope, depth: int) -> Code:
        """A label that the statements before it may go to."""
        label = self.world.name("done")
        inner = replace(scope, labels=(*scope.labels, label))
        parts = [self.block(inner, depth), self.departure(inner, 0), self.block(inner, depth, 2)]
        return statement(f"{{\n${label}:;\n}}", joined(parts))

    def tangle(self, scope: Scope, depth: int) -> Code:
        """A cycle with two entries."""
        name = self.world.name("t")
        inner = replace(scope, runs=scope.runs * 4)
        form = "{\nint # = 4;\nif ($) goto second_#;\nfirst_#:;\n$second_#:;\n$if (--# > 0) goto first_#;\n}"
        blocks = [self.block(inner, depth, 2), self.block(inner, depth, 2)]
        return statement(form.replace("#", name), self._condition(scope), *blocks)

    def temporary(self, scope: Scope, depth: int) -> Code:
        """A new object that is used, may be locked, and escapes rarely or never."""
        world = self.world
        kinds = [name for name in ("Base", "object", "IWorker", "Func<int, int>", "int[]") if name in world.storable]
        variable = Variable(world.name("o"), world.choice(kinds + ["Base"] * 3 * bool(world.classes)))
        inner = scope.inner(variable)
        parts = [self.block(inner, depth, 2), *[self._use(inner, variable) for _ in range(world.between(1, 3))]]
        if world.chance(0.5):
            target = self.make.place(scope, variable.type)
            parts.append(statement(f"if ($) $ = {variable.name};", self._rare_condition(inner), target))
        if world.chance(0.3):
            other = self.make.value(inner, variable.type, 1)
            parts.append(statement(f"if ($) {variable.name} = $;", self._rare_condition(inner), other))
        world.random.shuffle(parts)
        lock = f"lock ({variable.name}) " if world.chance(0.15) and not scope.may_yield else ""
        form = f"{{\n{variable.type} {variable.name} = $;\n{lock}{{\n$}}\n$}}"
        return statement(form, self.make.created(scope, variable.type, 1), joined(parts), self._use(inner, variable))

    def _use(self, scope: Scope, variable: Variable) -> Code:
        world = self.world
        forms = {
            "object": ["Note((@ is int ? (int)@ : -1) + $);", "if (@ is Small) Note(((Small)@).Work($));"],
            "IWorker": ["Note(@.Work($));"],
            "Func<int, int>": ["Note(@($));"],
            "int[]": ["@[$ & 3]++;", "@[1] += $;", "Note(@[1] + @[2] + $);"],
            "Base": ["Note(@.Play($));"],
        }[variable.type]
        for name, kind in world.fields["Base"].items() if variable.type == "Base" else []:
            forms += [f"@.{name} += unchecked(({kind})$);", f"Note(@.{name} + ({kind})$);"] if is_number(kind) else []
        # A call could come back to the method that makes it.
        form = world.choice(forms) if scope.may_call else "Note(@ != null && $ > 0);"
        return statement(form.replace("@", variable.name), self.make.value(scope, "int", 1))

    # Loops.

    def _body_scope(self, scope: Scope, trips: int, variable: Variable, counter: Counter | None = None) -> Scope:
        counters = (*scope.counters, counter) if counter else scope.counters
        return replace(scope.inner(variable), runs=scope.runs * trips, is_in_loop=True, counters=counters)

    def _sequence(self, scope: Scope) -> tuple[Code, str]:
        types = [f"{name}[]" for name in self.world.numbers] + [v.type for v in scope.variables if is_span(v.type)]
        type_name = self.world.choice(types)
        return self.make.place(replace(scope, counters=()), type_name, 1), type_name

    def _counted(self, scope: Scope) -> tuple[Code, Scope]:
        world = self.world
        name, margin = world.name("i"), world.choice([0, 0, 1, 2])
        sequence, type_name = self._sequence(scope)
        is_over_sequence = world.chance(0.55)
        form = world.choice(COUNTED_LOOPS).replace("#", name).replace("@", str(margin))
        head = fixed(form, fixed("$.Length", sequence) if is_over_sequence else "size")
        index = name
        if world.chance(0.2):
            head = fixed(f"for (int {name} = 1; {name} < $ / 3 - 1; {name}++)", *head.children)
            index = world.choice(["(# * 3)", "(# * (size & 3))", "(# + size / 2)", "(size / 3 - # + 1)"]).replace(
                "#", name
            )
        counter = Counter(index, sequence if is_over_sequence else None, type_name, margin)
        return head, self._body_scope(scope, world.length, Variable(name, "int", is_writable=False), counter)

    def counted_loop(self, scope: Scope, depth: int) -> Code:
        """Over a sequence, in any of the usual ways."""
        head, inner = self._counted(scope)
        return statement("$ {\n$}", head, self.block(inner, depth))

    def kernel(self, scope: Scope, _depth: int) -> Code:
        """A counted loop of only arithmetic on elements."""
        head, inner = self._counted(scope)
        inner = replace(inner, is_kernel=True, recent=[], may_call=False)
        count = self.world.choice([1, 1, 2, 3])
        body = [self.world.choice([self.assignment, self.update])(inner, 0) for _ in range(count)]
        return statement("$ {\n$}", head, joined(body))

    def scan(self, scope: Scope, depth: int) -> Code:
        """A counted loop that passes over most elements."""
        world = self.world
        head, inner = self._counted(scope)
        type_name, kernel = world.choice(world.integers), replace(inner, is_kernel=True, may_call=False)
        elements = [self.make.element(kernel, type_name, 1) or "0" for _ in range(2)]
        wanted = world.choice([elements[1], f"({type_name}){world.choice([3, 7, 50, 97])}", f"({type_name})size"])
        test = fixed(f"$ {world.choice(['==', '==', '==', '!=', '>', '<='])} $", elements[0], wanted)
        use = statement(f"Note({inner.counters[-1].name});")
        return statement(
            "$ {\nif ($) {\n$$$}\n}", head, test, use, self.block(inner, depth - 1, 1), self.departure(inner, 0)
        )

    def algorithm(self, scope: Scope, _depth: int) -> Code:
        """A well-known loop: merging, searching, sifting, filtering."""
        world = self.world
        inner = replace(scope.inner(), runs=scope.runs * world.length)
        return statement("$", self.make.idiom(inner, idioms.LOOPS, world.choice(world.numbers), 0))

    def short_loop(self, scope: Scope, depth: int) -> Code:
        """A few trips, with the test at the top or at the bottom."""
        world = self.world
        name = world.name("i")
        inner = self._body_scope(scope, 4, Variable(name, "int", is_writable=False), Counter(name, None, "", 0))
        body = self.block(inner, depth)
        if world.chance(0.5):
            return statement(f"for (int {name} = 0; {name} < {world.between(1, 4)}; {name}++) {{\n$}}", body)
        if world.chance(0.5):
            form = f"{{\nint {name} = 4;\nwhile ({name}-- > 0 && $) {{\n$}}\n}}"
            return statement(form, self._condition(scope), body)
        form = f"{{\nint {name} = 0;\ndo {{\n$}} while (++{name} < 4 && $);\n}}"
        return statement(form, body, self._condition(scope))

    def wrapping_loop(self, scope: Scope, depth: int) -> Code:
        """What a range analysis that forgot about wrapping would get wrong."""
        name = self.world.name("i")
        type_name, head = self.world.choice(WRAPPING_LOOPS)
        inner = self._body_scope(scope, self.world.length // 2, Variable(f"((int){name})", "int", is_writable=False))
        use = statement(f"Note({name} {self.world.choice(['/ 4', '% 8', '+ 1L', '< 0', '+ 2 > ' + name])});")
        return statement(head.replace("#", name) + " {\n$$}", use, self.block(inner, depth - 1, 2))

    def enumeration(self, scope: Scope, depth: int) -> Code:
        """`foreach`, over a sequence, an interface or an iterator."""
        world = self.world
        source, type_name = self._sequence(scope)
        element, trips = element_of(type_name), world.length
        if world.chance(0.25) and not is_span(type_name):
            source = fixed(world.choice([f"(IEnumerable<{element}>)$", f"new List<{element}>($)"]), source)
        elif world.chance(0.4):
            iterators = world.iterators if scope.may_call and scope.runs == 1 else []
            world.cost += MOST_COST_OF_CALL if iterators else 0
            form = f"{world.choice(iterators)}($)" if iterators else "Count($, size / 4)"
            source, element, trips = fixed(form, self.make.value(scope, "int", 1)), "int", world.length
        variable = Variable(world.name("v"), element, is_writable=False)
        inner = self._body_scope(scope, trips, variable)
        use = statement(f"$ += {variable.name};", self.make.place(inner, element, 0)) if is_number(element) else ""
        return statement(f"foreach (var {variable.name} in $) {{\n$$}}", source, use, self.block(inner, depth - 1, 2))
