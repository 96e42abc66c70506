"""Expressions and places. None is a constant to the C# compiler, which would fold it or refuse it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from miscompiles import idioms
from miscompiles.tree import Code, code, fixed, joined
from miscompiles.world import BITS, REALS, Scope, Variable, World, element_of, is_number, is_span

Rule = Callable[[Scope, str, int], Code]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
MOST_COST_OF_CALL = 700
REAL_LITERALS = ["0.0", "-0.0", "1.0", "2.0", "0.5", "-3.25", "0.1", "8.0", "100.0", "1e10"]
DIVISORS = [2, 3, 4, 5, 7, 8, 10, 16, 25, 100, 127]


class Expressions:
    """`depth` is how many more levels may be nested."""

    def __init__(self, world: World) -> None:
        self.world = world

    def literal(self, type_name: str) -> str:
        """Mostly small, and otherwise near a power of two."""
        world = self.world
        if type_name in REALS:
            return f"({type_name})({world.choice(REAL_LITERALS)})"
        bits = BITS[type_name]
        value = world.between(-2, 9) if world.chance(0.5) else world.between(0, 110)
        if world.chance(0.25):
            value = world.choice([1, 1, -1]) * (1 << world.choice([bits - 1, world.between(0, bits)]))
            value += world.between(-2, 1)
        lowest = 0 if type_name[0] in "ub" else -(1 << bits - 1)
        value = (value - lowest) % (1 << bits) + lowest
        return f"({value})" if type_name == "int" else f"({type_name})({value})"

    def operand(self, scope: Scope, type_name: str, depth: int) -> Code | str:
        """Beside an expression, a literal is safe."""
        if is_number(type_name) and self.world.chance(0.4):
            return self.literal(type_name)
        return self.value(scope, type_name, depth)

    # Places.

    def index(self, scope: Scope, length: Code | str) -> Code:
        """Usually in range until the warm-up ends."""
        world = self.world
        if scope.counters and (scope.is_kernel or world.chance(0.7)):
            counter = scope.counters[-1] if world.chance(0.8) else world.choice(scope.counters)
            reach = counter.margin + world.chance(0.02)
            if world.chance(0.94 if scope.is_kernel else 0.7):
                return fixed(f"{counter.name} + {world.between(-reach, reach)}")
            form = world.choice(["# / 2", "# >> 1", "# % 4", "size - 1 - #", "size - 1 - #", "$ - 1 - #", "# / 2 * 2"])
            return fixed(form.replace("#", counter.name), *[length] * form.count("$"))
        if world.chance(0.5):
            return fixed(str(world.between(0, 3)))
        number = self.value(replace(scope, may_call=False), "int", world.between(0, 1))
        if world.chance(0.25):
            return fixed(world.choice(["(int)((uint)$ % (uint)$)", "$ % $", "$ & ($ - 1)"]), number, length)
        return fixed(world.choice(["$ & 3", "$ & 3", "$ & 3", "$ % 4", "$ >>> 30", "($ & 255) / 64"]), number)

    def element(self, scope: Scope, type_name: str, depth: int) -> Code | None:
        """Of an array or a span; by preference, of the one that the loop is counting over."""
        world = self.world
        sequences = [f"{type_name}[]"] if f"{type_name}[]" in world.storable else []
        if not sequences:
            return None
        sequences += [variable.type for variable in scope.variables if variable.type == f"Span<{type_name}>"] * 2
        counter = scope.counters[-1] if scope.counters else None
        if counter and counter.sequence and counter.sequence_type in sequences and world.chance(0.5):
            sequence = counter.sequence
        else:
            sequence = self.place(scope, world.choice(sequences), depth - 1)
        return fixed("$[$]", sequence, self.index(scope, fixed("$.Length", sequence)))

    def member(self, scope: Scope, type_name: str, depth: int) -> Code | None:
        """Of a struct, an object, or one of the rarer containers."""
        world = self.world
        ways = [
            (owner, f"$.{name}")
            for owner, fields in world.fields.items()
            for name, field_type in fields.items()
            if field_type == type_name
        ]
        for owner, form in [(f"{type_name}[,]", "$[$, $]"), (f"Six<{type_name}>", "$[$]")]:
            ways += [(owner, form)] * 2 if owner in world.storable else []
        if not ways:
            return None
        owner, form = world.choice(ways)
        container = self.place(scope, owner, depth - 1)
        if owner.startswith("Six"):
            return fixed(form, container, self.index(replace(scope, counters=()), "6"))
        if owner.endswith("[,]"):
            row = self.index(replace(scope, counters=()), "4")
            return fixed(form, container, row, self.index(scope, fixed("$.GetLength(1)", container)))
        return fixed(form, container)

    def place(self, scope: Scope, type_name: str, depth: int = 2) -> Code:
        """Something that can be assigned to, and referred to."""
        world = self.world
        world.cost += scope.runs
        found = None
        if depth > 0 and not is_span(type_name):
            if world.chance(0.75 if scope.is_kernel and is_number(type_name) else 0.35 if scope.counters else 0.2):
                found = self.element(scope, type_name, depth)
            elif world.chance(0.05 if scope.is_kernel else 0.3):
                found = self.member(scope, type_name, depth)
        if found:
            return found
        variables = [variable for variable in scope.variables if variable.type == type_name and variable.is_writable]
        # Later variables are more local.
        return fixed(variables[max(world.between(0, len(variables) - 1) for _ in range(2))].name)

    def leaf(self, scope: Scope, type_name: str) -> Code:
        """A place, or a variable that is only read."""
        world = self.world
        if world.chance(0.3):
            fixed_ones = [v.name for v in scope.variables if v.type == type_name and not v.is_writable]
            if fixed_ones:
                return code(type_name, world.choice(fixed_ones))
        return code(type_name, "$", self.place(scope, type_name))

    # Values.

    def value(self, scope: Scope, type_name: str, depth: int) -> Code:
        """An expression of exactly this type."""
        world = self.world
        world.cost += scope.runs
        if is_span(type_name):
            return self.span(scope, type_name)
        if type_name not in world.storable:
            return self.converted(scope, type_name, max(depth, 1))
        if world.chance(0.3 if type_name == "bool" else 0.12):
            if repeats := [earlier for earlier in scope.recent if earlier.kind == type_name]:
                return world.choice(repeats[-4:])
        if type_name != "bool" and (depth <= 0 or world.chance(0.15)):
            return self.leaf(scope, type_name)
        cost_before = world.cost
        result = world.favourite(self.rules(scope, type_name, depth))(scope, type_name, depth - 1)
        if world.cost - cost_before < 16 * scope.runs:
            scope.recent.append(result)
        return result

    def rules(self, scope: Scope, type_name: str, depth: int) -> list[tuple[float, Rule]]:
        """The weighted ways to make a value."""
        if type_name == "bool":
            if depth <= 0 or scope.is_kernel:
                return [(1, self.compared)]
            rarer: list[tuple[float, Rule]] = [
                (1, self.tested),
                (1, self.read),
                (0.5, self.called),
                (1.5, self.library),
            ]
            return [(8, self.compared), (3, self.logical), *rarer]
        if not is_number(type_name):
            return [(4, self.created), (2, self.read), (1, self.chosen), (1, self.passed), (1, self.called)]
        rules: list[tuple[float, Rule]] = [(8, self.arithmetic), (3, self.converted), (2, self.chosen)]
        rules += [(1, self.unary), (1, self.extreme), (1.5, self.divided)]
        if type_name in BITS:
            rules += [(3, self.bitwise), (2, self.shifted)]
        if not scope.is_kernel:
            rules += [(1, self.passed), (2, self.called), (0.5, self.assigned), (1.5, self.library)]
            rules += [(0.5, self.checked)] if type_name in BITS else []
            rules += [(2, self.dispatched), (0.7, self.measured)] if type_name == "int" else []
        return rules

    def _binary(self, scope: Scope, type_name: str, depth: int, operator: str) -> Code:
        operands = [self.value(scope, type_name, depth), self.operand(scope, type_name, depth)]
        if self.world.chance(0.15):
            operands.reverse()
        return code(type_name, f"({type_name})($ {operator} $)", *operands)

    def read(self, scope: Scope, type_name: str, _depth: int) -> Code:
        """A place."""
        return self.leaf(scope, type_name)

    def arithmetic(self, scope: Scope, type_name: str, depth: int) -> Code:
        """It may wrap."""
        return self._binary(scope, type_name, depth, self.world.choice("++--*"))

    def bitwise(self, scope: Scope, type_name: str, depth: int) -> Code:
        """And, or, exclusive or."""
        return self._binary(scope, type_name, depth, self.world.choice("&&|^"))

    def shifted(self, scope: Scope, type_name: str, depth: int) -> Code:
        """Shifts, and the idiom for a rotation."""
        world = self.world
        value = self.value(scope, type_name, depth)
        count = str(world.between(0, BITS[type_name] + 1)) if world.chance(0.7) else self.value(scope, "int", 0)
        if world.chance(0.15):
            return code(type_name, f"({type_name})($ << $ | $ >>> ({BITS[type_name]} - $))", value, count, value, count)
        return code(type_name, f"({type_name})($ {world.choice(['<<', '>>', '>>>'])} $)", value, count)

    def divided(self, scope: Scope, type_name: str, depth: int) -> Code:
        """By a constant, or by something that may be zero or -1."""
        world = self.world
        divisor: Code | str = f"({type_name}){world.choice(DIVISORS)}"
        if world.chance(0.15) and "(0)" not in (literal := self.literal(type_name)):
            divisor = literal
        elif world.chance(0.3):
            divisor = self.value(scope, type_name, 0)
            if type_name in BITS and world.chance(0.8):
                divisor = fixed(f"({type_name})($ | 1)", divisor)
        return code(type_name, f"({type_name})($ {world.choice('/%')} $)", self.value(scope, type_name, depth), divisor)

    def unary(self, scope: Scope, type_name: str, depth: int) -> Code:
        """Signs, complements and roundings."""
        forms = ["0 - $", "~$"] if type_name in BITS else ["-$", "#.Abs($)", "#.Sqrt($)", "#.Floor($)", "#.Round($)"]
        form = self.world.choice(forms).replace("#", type_name)
        return code(type_name, f"({type_name})({form})", self.value(scope, type_name, depth))

    def extreme(self, scope: Scope, type_name: str, depth: int) -> Code:
        """A minimum or a maximum, by the library or spelled out."""
        world = self.world
        one, other = self.value(scope, type_name, depth), self.operand(scope, type_name, 0)
        if world.chance(0.5):
            return code(type_name, f"Math.{world.choice(['Min', 'Max'])}($, $)", one, other)
        return code(type_name, f"($ {world.choice(COMPARISONS[:4])} $ ? $ : $)", one, other, one, other)

    def converted(self, scope: Scope, type_name: str, depth: int) -> Code:
        """A real reaches a small integer through `int`, the only way that every .NET defines alike."""
        world = self.world
        source = world.choice(world.numbers)
        value = self.value(scope, source, depth - 1)
        steps = [world.choice(list(BITS))] if world.chance(0.3) else []
        for target in [*steps, type_name]:
            through = "(int)" if source in REALS and BITS.get(target, 32) < 32 else ""
            value, source = code(target, f"(({target}){through}$)", value), target
        return value

    def checked(self, scope: Scope, type_name: str, depth: int) -> Code:
        """It may throw OverflowException."""
        world = self.world
        if world.chance(0.3):
            source = self.value(scope, world.choice(world.numbers), 0)
            return code(type_name, f"checked(({type_name})unchecked($))", source)
        form = f"checked(({type_name})(unchecked($) {world.choice('++-*')} unchecked($)))"
        return code(type_name, form, self.value(scope, type_name, 0), self.operand(scope, type_name, depth))

    def idiom(self, scope: Scope, forms: list[str], number: str, depth: int) -> Code:
        """One of the forms of `idioms`, filled in."""
        world = self.world
        form = world.choice(forms).replace("#", number).replace("§", world.vector.partition("<")[0])
        form = form.replace("@", world.name("n")).replace("¶", f'"{world.choice(idioms.TEXTS)}"')
        pieces = form.split("`")
        holes = [
            self.place(scope, hole[1:]) if hole.startswith("&") else self.value(scope, hole, world.between(0, depth))
            for hole in pieces[1::2]
        ]
        world.cost += 8 * scope.runs
        return fixed("$".join(pieces[::2]), *holes)

    def library(self, scope: Scope, type_name: str, depth: int) -> Code:
        """Methods and shapes that the compiler knows."""
        world = self.world
        choices = [(idioms.TRUTHS, world.choice(world.numbers))]
        if is_number(type_name):
            choices = [(idioms.NUMBERS, type_name), (idioms.INTEGERS if type_name in BITS else idioms.REALS, type_name)]
        if type_name == "int":
            choices += [(idioms.INTS, world.choice(world.numbers))] * 2
            choices += [(idioms.FROM_VECTORS, world.lane)] * 2 if world.vector in world.storable else []
        return code(type_name, "$", self.idiom(scope, *world.choice(choices), min(max(depth, 0), 1)))

    def chosen(self, scope: Scope, type_name: str, depth: int) -> Code:
        """The conditional operator."""
        condition = self.value(scope, "bool", depth - 1)
        sides = [self.operand(scope, type_name, depth), self.operand(scope, type_name, depth)]
        return code(type_name, f"($ ? ({type_name})$ : ({type_name})$)", condition, *sides)

    def assigned(self, scope: Scope, type_name: str, depth: int) -> Code:
        """A side effect in the middle of an expression."""
        if self.world.chance(0.5):
            return code(type_name, self.world.choice(["($++)", "(--$)"]), self.place(scope, type_name))
        return code(type_name, "($ = $)", self.place(scope, type_name), self.value(scope, type_name, depth))

    def passed(self, scope: Scope, type_name: str, depth: int) -> Code:
        """Through generic code, a box, a cell, a tuple or a nullable, any of which may be optimized away."""
        forms = ["Opaque<#>($)", "Same<#>($)", "Reboxed<#>($)", "new Cell<#>($).Value", "(1.5, $).Item2"]
        forms += ["(new #[] { default, $ })[1]"] if "[" not in type_name else []
        forms += ["((#?)$).Value"] if is_number(type_name) else []
        form = self.world.choice(forms).replace("#", type_name)
        return code(type_name, form, self.operand(scope, type_name, depth))

    def argument(self, scope: Scope, parameter: Variable, depth: int) -> Code | str:
        """What a call passes."""
        if parameter.is_ref:
            return fixed("ref $", self.place(scope, parameter.type))
        return self.operand(scope, parameter.type, depth)

    def called(self, scope: Scope, type_name: str, depth: int) -> Code:
        """A call of an earlier method that the place can afford."""
        world = self.world
        methods = [m for m in world.methods if m.result == type_name and m.cost * scope.runs <= MOST_COST_OF_CALL]
        if not methods or not scope.may_call:
            return self.leaf(scope, type_name)
        method = world.choice(methods)
        world.cost += method.cost * scope.runs
        arguments = [self.argument(scope, parameter, min(depth, 1)) for parameter in method.parameters]
        return code(type_name, f"{method.name}($)", joined(arguments, ", "))

    def dispatched(self, scope: Scope, type_name: str, depth: int) -> Code:
        """A virtual, interface, constrained or delegate call."""
        world = self.world
        if not scope.may_call:
            return self.leaf(scope, type_name)
        world.cost += 12 * scope.runs
        argument = self.operand(scope, "int", depth)
        receiver = world.choice(["Base", "Base", "Small", "IWorker", "Func<int, int>"])
        if receiver not in world.storable:
            return code("int", "Apply($, $)", self.function(scope), argument)
        if receiver.startswith("Func"):
            return code("int", "$.Invoke($)", self.value(scope, receiver, depth), argument)
        if world.chance(0.25):
            return code("int", "WorkOn(ref $, $)", self.place(scope, receiver), argument)
        method = world.choice(["Work", "Play", "Play", "Pick<int>"]) if receiver == "Base" else "Work"
        if method == "Pick<int>":
            # dotnet tests a generic virtual call's receiver before its arguments run, against the C# specification.
            return code("int", f"($.{method}({self.literal('int')}) + $)", self.value(scope, receiver, depth), argument)
        return code("int", f"$.{method}($)", self.value(scope, receiver, depth), argument)

    def measured(self, scope: Scope, _type_name: str, depth: int) -> Code:
        """A length, a truth value as a number, or a switch."""
        world = self.world
        if world.chance(0.4):
            return code("int", "$.Length", self.place(scope, f"{world.choice(world.numbers)}[]"))
        if world.chance(0.6):
            return code("int", "($ ? 1 : 0)", self.value(scope, "bool", depth))
        if "object" in world.storable and world.chance(0.7):
            cases = "".join(f"{name} => {index}, " for index, name in enumerate(reversed(world.classes)))
            form = world.choice([f"($ switch {{ {cases}int => 7, null => 8, _ => 9 }})", "($ as int? ?? 5)"])
            return code("int", form, self.value(scope, "object", depth))
        arms = [self.operand(scope, "int", 0) for _ in range(4)]
        return code("int", "(($ & 3) switch { 0 => $, 1 => $, 2 => $, _ => $ })", self.value(scope, "int", 0), *arms)

    def compared(self, scope: Scope, _type_name: str, depth: int) -> Code:
        """Two numbers of one type."""
        world = self.world
        type_name = world.choice(world.numbers + ["int"])
        left, right = self.value(scope, type_name, depth), self.operand(scope, type_name, depth - 1)
        view = "(uint)" if type_name == "int" and world.chance(0.2) else ""
        return code("bool", f"({view}$ {world.choice(COMPARISONS)} {view}$)", left, right)

    def logical(self, scope: Scope, _type_name: str, depth: int) -> Code:
        """With and without short circuits."""
        operator = self.world.choice(["&&", "&&", "||", "||", "&", "|", "^", "== !"])
        return code("bool", f"($ {operator} $)", self.value(scope, "bool", depth), self.value(scope, "bool", depth))

    def tested(self, scope: Scope, _type_name: str, depth: int) -> Code:
        """Identity, nullness, classes, and the end of the warm-up."""
        world = self.world
        references = [name for name in world.storable if name.endswith("]") or name in ("Base", "object", "IWorker")]
        type_name = world.choice(references)
        value = self.value(scope, type_name, depth)
        if world.chance(0.2):
            return code("bool", "IsWild")
        if world.classes and not type_name.endswith("]") and world.chance(0.6):
            return code("bool", f"($ is {world.choice(world.classes)})", value)
        return code("bool", "($ == $)", value, "null" if world.chance(0.4) else self.leaf(scope, type_name))

    # Objects.

    def function(self, scope: Scope) -> Code:
        """A lambda. It makes no call, so no chain of them is endless."""
        parameter = Variable(self.world.name("x"), "int")
        visible = [variable for variable in scope.variables if not variable.is_ref and not is_span(variable.type)]
        body = self.value(Scope([*visible, parameter], may_call=False), "int", 2)
        return code("Func<int, int>", f"((Func<int, int>)({parameter.name} => $))", body)

    def span(self, scope: Scope, type_name: str) -> Code:
        """Spans overlap each other and their arrays, not always by whole elements."""
        world = self.world
        element = element_of(type_name)
        has_span = any(variable.type == type_name for variable in scope.variables)
        whole = self.place(scope, type_name if has_span and world.chance(0.3) else f"{element}[]", 1)
        span = code(type_name, f"(({type_name})$)", whole)
        if element in BITS and world.chance(0.15):
            bytes_form = f"MemoryMarshal.AsBytes($).Slice({world.between(1, 9)})"
            return code(type_name, f"MemoryMarshal.Cast<byte, {element}>({bytes_form})", span)
        return code(type_name, f"$.Slice({world.between(1, 3)})", span) if world.chance(0.6) else span

    def created(self, scope: Scope, type_name: str, depth: int) -> Code:
        """A new struct, object, array, box, delegate, string or vector."""
        world = self.world
        world.cost += 4 * scope.runs
        if type_name.startswith("Func"):
            return self.function(scope)
        if type_name in ("string", world.vector):
            forms = idioms.STRINGS if type_name == "string" else idioms.VECTORS
            return code(type_name, "$", self.idiom(scope, forms, world.lane, min(max(depth, 0), 1)))
        if type_name in ("object", "IWorker"):
            source = world.choice(["Base", "Small", *(["int"] if type_name == "object" else [])])
            return code(type_name, f"(({type_name})$)", self.value(scope, source, depth + 1))
        if type_name == "Base" and "object" in world.storable and world.chance(0.1):
            return code("Base", f"((Base)({world.choice(world.classes[:2])})$)", self.value(scope, "object", 1))
        if type_name in world.fields:
            fields = [item for item in world.fields[type_name].items() if world.chance(0.6)]
            values = [fixed(f"{name} = $", self.operand(scope, field_type, depth)) for name, field_type in fields]
            made = world.choice(world.classes) if type_name == "Base" else type_name
            return code(type_name, f"(({type_name})new {made} {{ $ }})", joined(values, ", "))
        if type_name.endswith("[]") and is_number(element := element_of(type_name)):
            if world.chance(0.4):
                return code(type_name, f"(new {element}[{world.choice(['size + 4', str(world.length)])}])")
            values = [fixed("$", self.operand(scope, element, 0)) for _ in range(world.between(4, 5))]
            return code(type_name, f"(new {type_name} {{ $ }})", joined(values, ", "))
        return self.leaf(scope, type_name)
