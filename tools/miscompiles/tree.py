"""C# text as a tree, which says what may be removed from it and what may stand for what."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

FIXED = ""
STATEMENT = "statement"
Edits = Mapping["Code", "Code"]


@dataclass(frozen=True, eq=False, slots=True)
class Code:
    """The kind is FIXED, STATEMENT (members too), or the type of an expression. A node may occur more than once."""

    kind: str
    template: str
    children: tuple[Code | str, ...]


def code(kind: str, template: str, *children: Code | str) -> Code:
    """Each `$` of the template stands for a child."""
    return Code(kind, template, children)


def fixed(template: str, *children: Code | str) -> Code:
    """Text that stays, such as the target of an assignment."""
    return Code(FIXED, template, children)


def statement(template: str, *children: Code | str) -> Code:
    """Lines that may be removed."""
    return Code(STATEMENT, template + "\n", children)


def joined(children: Iterable[Code | str], separator: str = "") -> Code:
    """A sequence."""
    items = tuple(children)
    return Code(FIXED, separator.join("$" * len(items)), items)


def render(node: Code | str, edits: Edits) -> str:
    """The text, with some nodes replaced."""
    if isinstance(node, str):
        return node
    while node in edits:
        node = edits[node]
    if not node.children:
        return node.template
    first, *rest = node.template.split("$")
    return first + "".join([render(child, edits) + text for child, text in zip(node.children, rest, strict=True)])


def edited(node: Code, edits: Edits) -> Code:
    """The tree with the edits made."""
    while node in edits:
        node = edits[node]
    children = tuple(child if isinstance(child, str) else edited(child, edits) for child in node.children)
    return Code(node.kind, node.template, children)


def descendants(node: Code) -> Iterator[Code]:
    """In preorder."""
    for child in node.children:
        if isinstance(child, Code):
            yield child
            yield from descendants(child)


def nearest(node: Code, kind: str) -> Iterator[Code]:
    """The descendants of a kind that lie in no other."""
    for child in node.children:
        if isinstance(child, Code):
            yield from [child] if child.kind == kind else nearest(child, kind)


def indented(text: str) -> str:
    """For people to read."""
    lines, depth = [], 0
    for line in text.splitlines():
        lines.append("    " * (depth - line.startswith("}")) + line)
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"
