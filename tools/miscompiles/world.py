"""The types, variables and methods of one generated program, and the dice that shape it."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from miscompiles.tree import Code

T = TypeVar("T")

BITS = {"sbyte": 8, "byte": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64, "ulong": 64}
INTEGERS = list(BITS)
REALS = ["float", "double"]
UNION_FIELDS = {
    "Whole": "long",
    "Low": "int",
    "High": "uint",
    "Middle": "short",
    "Top": "ushort",
    "Second": "byte",
    "Last": "sbyte",
}


def is_number(type_name: str) -> bool:
    """An integer or a real."""
    return type_name in BITS or type_name in REALS


def is_span(type_name: str) -> bool:
    """Spans live only in locals and parameters."""
    return type_name.startswith("Span<")


def element_of(sequence: str) -> str:
    """Of T[] or Span<T>."""
    return sequence[5:-1] if is_span(sequence) else sequence[:-2]


@dataclass(frozen=True)
class Variable:
    """A local, a parameter, a static, or a field of `this`."""

    name: str
    type: str
    is_writable: bool = True
    is_ref: bool = False


@dataclass(frozen=True)
class Counter:
    """A loop's index. Until the warm-up ends it stays `margin` away from the ends of `sequence`, or of any array."""

    name: str
    sequence: Code | None
    sequence_type: str
    margin: int


@dataclass(frozen=True)
class Method:
    """A static method. It calls only earlier ones, so every program ends."""

    name: str
    result: str
    parameters: list[Variable]
    cost: int


@dataclass(frozen=True)
class Scope:
    """What holds at one place in a method."""

    variables: list[Variable]
    result: str = ""  # What `return` gives here; empty where it is not allowed.
    counters: tuple[Counter, ...] = ()
    runs: int = 1  # For each call of the method.
    is_in_loop: bool = False
    is_kernel: bool = False  # The body of a loop that might be vectorized.
    may_call: bool = True
    may_yield: bool = False
    labels: tuple[str, ...] = ()
    # Expressions to repeat, which gives value numbering and jump threading something to find.
    recent: list[Code] = field(default_factory=list)

    def inner(self, *added: Variable) -> Scope:
        """A nested scope, whose expressions are not repeated outside it."""
        return replace(self, variables=[*self.variables, *added], recent=self.recent[-12:])


class World:
    """Each program leaves out some features and favours others, so that rare combinations come up."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.numbers = ["int", *self.random.sample([name for name in INTEGERS + REALS if name != "int"], 2)]
        self.integers = [name for name in self.numbers if name in BITS]
        self.lane = self.choice(self.integers)
        self.vector = f"Vector{self.choice([128, 256])}<{self.lane}>"  # Not every program has it.
        self.length = self.choice([9, 17, 24, 37, 45])
        self.fields: dict[str, dict[str, str]] = {}  # Of each struct, and of the base class.
        self.classes: list[str] = []
        self.storable = [*self.numbers, "bool", "string"]  # Each has a static, so there is always a place of it.
        self.methods: list[Method] = []
        self.iterators: list[str] = []
        self.cost = 0  # Of the method being written, in expressions evaluated.
        self._names = 0
        self._tastes: dict[str, float] = {}

    def name(self, prefix: str) -> str:
        """A new identifier."""
        self._names += 1
        return f"{prefix}{self._names}"

    def chance(self, probability: float) -> bool:
        """True that often."""
        return self.random.random() < probability

    def choice(self, items: Sequence[T]) -> T:
        """Any one."""
        return items[int(self.random.random() * len(items))]

    def between(self, low: int, high: int) -> int:
        """Both included."""
        return low + int(self.random.random() * (high - low + 1))

    def favourite(self, rules: Sequence[tuple[float, Callable[..., T]]]) -> Callable[..., T]:
        """One of the weighted rules, to this program's taste."""
        tastes = self._tastes
        for _, rule in rules:
            if rule.__name__ not in tastes:
                tastes[rule.__name__] = self.choice([0.02, 0.5, 1, 1, 3])
        return self.random.choices(rules, [weight * tastes[rule.__name__] for weight, rule in rules])[0][1]
