"""Shrinks a program while it still fails. Each round tries a whole batch of edits, in one assembly."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from miscompiles.tree import FIXED, STATEMENT, Code, descendants, edited, fixed, joined, nearest, render
from miscompiles.world import is_number

EDITS_PER_ROUND = 80
Edit = tuple[Code, Code]
# Takes programs, and gives the indices of those that compile and still fail.
Judge = Callable[[list[str]], set[int]]


def replacements(node: Code) -> Iterator[Code]:
    """The shorter things that might stand for a node."""
    if node.kind == STATEMENT:
        yield fixed("")
        if inner := list(nearest(node, STATEMENT)):
            yield joined(inner)
    elif node.kind != FIXED:
        yield from nearest(node, node.kind)
        if is_number(node.kind):
            yield fixed(f"({node.kind})1")
        elif node.kind == "bool":
            yield from (fixed("true"), fixed("false"))


def possible_edits(program: Code, of_statements: bool) -> list[Edit]:
    """Those that remove most come first."""
    savings = {
        (node, replacement): len(render(node, {})) - len(render(replacement, {}))
        for node in descendants(program)
        if (node.kind == STATEMENT) == of_statements
        for replacement in replacements(node)
    }
    return sorted((edit for edit in savings if savings[edit] > 0), key=lambda edit: -savings[edit])


def sweep(program: Code, edits: list[Edit], judge: Judge) -> Code:
    """Tries each edit alone, and then as many of the good ones together as still fail."""
    made: dict[Code, Code] = {}
    while edits:
        tried, edits = edits[:EDITS_PER_ROUND], edits[EDITS_PER_ROUND:]
        good = [tried[index] for index in sorted(judge([render(program, made | dict([edit])) for edit in tried]))]
        if good:
            # Reversed, so that a node's best edit overrides its others.
            runs = [made | dict(reversed(good[: count + 1])) for count in range(len(good))]
            best = max(judge([render(program, run) for run in runs]), default=0)
            made, edits = runs[best], good[best + 2 :] + edits
            alive = set(surviving(program, made))
            edits = [edit for edit in edits if edit[0] in alive]
    return edited(program, made)


def surviving(node: Code, made: dict[Code, Code]) -> Iterator[Code]:
    """The nodes that the edits have neither replaced nor removed."""
    while node in made:
        node = made[node]
    yield node
    for child in node.children:
        if isinstance(child, Code):
            yield from surviving(child, made)


def reduce(program: Code, judge: Judge) -> Code:
    """Sweeps until little more is gained."""
    while True:
        size = len(render(program, {}))
        for of_statements in (True, False):
            program = sweep(program, possible_edits(program, of_statements), judge)
        if len(render(program, {})) > size * 0.9:
            return program
