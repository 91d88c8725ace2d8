"""The language of formulas and rules, read into a tree of plain data. Nothing in it is executed.

See docs/rules.md. `evaluation.py` says what a tree means.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from engine.errors import Refusal

MOST_TOKENS = 600
MOST_NESTING = 40
MOST_NODES = 5000
"""`in` repeats what stands before it for each value, so a tree can outgrow its tokens."""
WORDS = frozenset({"if", "then", "else", "and", "or", "not", "is", "in", "missing", "filled"})
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
BINDING = {
    **{"or": 1, "and": 2},
    **dict.fromkeys((*COMPARISONS, "is", "in"), 4),
    **{"+": 5, "-": 5, "*": 6, "/": 6, "^": 8},
}
NOT, MINUS = 3, 7
SAME = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "**": "^", "×": "*", "−": "-"}
_PLAIN_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>{_PLAIN_NAME})
    |\[(?P<bracketed>(?:[^\]]|\]\])*)\]|"(?P<text>(?:[^"]|"")*)"|'(?P<single>[^']*)'
    |(?P<sign>[=!<>]=|<>|\*\*|[-+*/^()<>=,≠≤≥×−]))""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Node:
    """A `number`, a `text`, a `name`, a `call` of the function `text`, or an operator."""

    kind: str
    text: str = ""
    parts: tuple["Node", ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        own = (self.text,) if self.kind == "name" else ()
        return tuple(dict.fromkeys(own + tuple(n for part in self.parts for n in part.names)))


_END = Node("end", "the end")


@lru_cache(maxsize=1024)
def parse(text: str) -> Node:
    """Read an expression, or refuse it and say where it goes wrong."""
    reader = _Reader(_tokens(text))
    tree = reader.expression()
    reader.expect("end")
    return tree


def assigned(tree: Node) -> tuple[str, Node] | None:
    """Read `column = ...`, also after `if ... then`, as that column's name and its value."""
    if tree.kind == "=" and tree.parts[0].kind == "name":
        return tree.parts[0].text, tree.parts[1]
    if tree.kind != "if":
        return None
    branches = [found for part in tree.parts[1:] if (found := assigned(part))]
    if len(branches) < len(tree.parts) - 1 or len({name for name, _ in branches}) > 1:
        return None
    return branches[0][0], Node("if", parts=(tree.parts[0], *(value for _, value in branches)))


def spelt_name(name: str) -> str:
    is_plain = re.fullmatch(_PLAIN_NAME, name) and name.lower() not in WORDS
    return name if is_plain else f"[{name.replace(']', ']]')}]"


def spelt_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _tokens(text: str) -> list[Node]:
    tokens, place, text = [], 0, text.strip()
    while place < len(text):
        if not (found := _TOKEN.match(text, place)):
            raise Refusal(f"It cannot be read from here on: {text[place:].strip()[:20]}")
        kind, place = str(found.lastgroup), found.end()
        tokens.append(_token(kind, found[kind]))
        if len(tokens) > MOST_TOKENS:
            raise Refusal("It is too long. Split it into several.")
    return tokens


def _token(kind: str, word: str) -> Node:
    if kind == "sign" or (kind == "name" and word.lower() in WORDS):
        return Node(SAME.get(word, word.lower()), word)
    if kind == "bracketed":
        return Node("name", word.replace("]]", "]"))
    return Node("text", word.replace('""', '"')) if kind in ("text", "single") else Node(kind, word)


class _Reader:
    """Precedence climbing. No tree gets deep enough to exhaust the stack of what walks it."""

    def __init__(self, tokens: list[Node]) -> None:
        self._left = [_END, *reversed(tokens)]
        self._nesting = 0

    def expression(self, weakest: int = 0) -> Node:
        self._nesting += 1
        if self._nesting > MOST_NESTING:
            raise Refusal("It is nested too deeply. Split it into several.")
        tree = self._operand()
        while BINDING.get(self._left[-1].kind, 0) > weakest:
            tree = _bounded(self._operation(self._left.pop().kind, tree))
        self._nesting -= 1
        return tree

    def expect(self, kind: str) -> None:
        if not self._takes(kind):
            wanted = "an operator or the end" if kind == "end" else kind
            raise Refusal(
                f"Expected {wanted}, and found {self._left[-1].text}. A name with spaces goes in "
                "[square brackets], and a label in quotes."
            )

    def _takes(self, kind: str) -> bool:
        return self._left[-1].kind == kind and bool(self._left.pop())

    def _operation(self, sign: str, left: Node) -> Node:
        if sign == "in":
            self.expect("(")
            return Node("or", parts=tuple(Node("=", parts=(left, one)) for one in self._list()))
        if sign == "is":
            is_denied = self._takes("not")
            if not (is_filled := self._takes("filled")):
                self.expect("missing")
            test = Node("missing", parts=(left,))
            return test if is_denied == is_filled else Node("not", parts=(test,))
        right = self.expression(BINDING[sign] - (sign == "^"))
        if sign in COMPARISONS and self._left[-1].kind in COMPARISONS:
            raise Refusal("Join two comparisons with and: 0 <= x and x <= 10.")
        if sign == "-":
            sign, right = "+", Node("minus", parts=(right,))
        # A long sum stays flat.
        is_chain = sign == left.kind and sign in ("+", "*", "and", "or")
        return Node(sign, parts=(*(left.parts if is_chain else (left,)), right))

    def _operand(self) -> Node:
        token = self._left.pop()
        if token.kind == "name" and self._takes("("):
            return Node("call", token.text.lower(), self._list())
        if token.kind in ("name", "number", "text"):
            return token
        if token.kind == "-":
            return Node("minus", parts=(self.expression(MINUS),))
        if token.kind == "not":
            return Node("not", parts=(self.expression(NOT),))
        if token.kind == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if token.kind != "if":
            raise Refusal(f"Expected a column, a number or a label, and found {token.text}.")
        condition = self.expression()
        self.expect("then")
        branches = [self.expression()]
        if self._takes("else"):
            branches.append(self.expression())
        return Node("if", parts=(condition, *branches))

    def _list(self) -> tuple[Node, ...]:
        parts = [self.expression()]
        while self._takes(","):
            parts.append(self.expression())
        self.expect(")")
        return tuple(parts)


def _bounded(tree: Node) -> Node:
    """Refuse a tree that would take too long, or too deep a stack, to walk."""
    level, nodes = [tree], 0
    for _ in range(MOST_NESTING):
        if (nodes := nodes + len(level)) > MOST_NODES:
            raise Refusal("It is too long. Split it into several.")
        if not (level := [part for node in level for part in node.parts]):
            return tree
    raise Refusal("It is nested too deeply. Split it into several.")
