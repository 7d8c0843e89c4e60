"""The syntax of the one expression language. Expressions are parsed into trees, and never run."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Annotated, NamedTuple

from safetycase.base import limits
from safetycase.base.fields import FieldError, parse_text, read_by
from safetycase.base.numbers import PLAIN, read_number
from safetycase.base.problems import shortened, suggest

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
RISKS = ("race_risk", "deployment_risk")  # only in a claim's formula
FUNCTIONS = {  # the fewest and the most arguments
    "min": (1, math.inf),
    "max": (1, math.inf),
    "len": (1, 1),
    "known": (1, 1),
    "number": (1, 1),
    "contains": (2, 2),
    "after": (2, 2),
    "within": (3, 3),
    "minutes": (2, 2),
    "race_risk": (3, 3),
    "deployment_risk": (4, 4),
}
_POWER = {
    "or": 1,
    "and": 2,
    **dict.fromkeys((*COMPARISONS, "in", "not"), 4),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "^": 8,
}
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "×": "*"}
_CURES = {"=": "write == to compare", "&": 'write "and"', "|": 'write "or"', "!": 'write "not"'}
_TOKEN = re.compile(
    rf"""\s*(?: (?P<number>{PLAIN})(?![\w.])
             | (?P<word>[^\W\d]\w*(?:\.\w+)*)
             | `(?P<name>[^`]+)`
             | (?P<text>"(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | [“„][^“”]*[”“] | ‘[^’]*’)
             | (?P<sign>[=!<>]= | [-+*/^<>(),\[\]≤≥≠−×]) )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Constant:
    value: float | str | bool
    percent: bool = False


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    """An operator or a function. "neg" is the unary minus, and "list" a bracketed list."""

    op: str
    args: tuple["Tree", ...]
    depth: int


Tree = Constant | Name | Call


@dataclass(frozen=True)
class Expression:
    text: str
    tree: Tree

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> list[str]:
        """Each occurrence of a name, in order."""
        return names_in(self.tree)


def walk(tree: Tree) -> Iterator[Tree]:
    stack = [tree]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, Call):
            stack.extend(reversed(node.args))


def names_in(tree: Tree) -> list[str]:
    return [node.name for node in walk(tree) if isinstance(node, Name)]


def parse(value: object) -> Expression:
    """Raises `FieldError` on bad syntax."""
    return value if isinstance(value, Expression) else _parse(parse_text(value))


def conditions_of(expression: Expression) -> list[Expression]:
    """Split an expression into the conditions that must all hold, each with its own text."""
    tree, text = expression.tree, expression.text.strip()
    if not (isinstance(tree, Call) and tree.op == "and"):
        return [expression]
    cuts = [(text[: at.start()], text[at.end() :]) for at in re.finditer(r"\band\b", text, re.IGNORECASE)]
    for pieces in [*reversed(cuts), (text[1:-1],)]:  # the last is for brackets around the whole
        with suppress(FieldError):  # the word stood inside quotes or brackets
            parts = [parse(piece.strip()) for piece in pieces]
            if tuple(part.tree for part in parts) in (tree.args, (tree,)):
                return [each for part in parts for each in conditions_of(part)]
    return [expression]


def _of_rows(value: object) -> Expression:
    expression = parse(value)
    if any(isinstance(part, Call) and part.op in RISKS for part in walk(expression.tree)):
        raise syntax_error("a deployment has a risk, but a row has none", 'put it in a claim\'s "require"')
    return expression


Expr = Annotated[Expression, *read_by(_of_rows, "string", "number", "boolean")]


def syntax_error(message: str, hint: str) -> FieldError:
    return FieldError(message, hint, code="bad-expression")


@lru_cache(maxsize=4096)
def _parse(text: str) -> Expression:
    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise _too_big(f"is over {limits.EXPRESSION_CHARACTERS:,} characters long")
    parser = _Parser(text)
    tree = parser.expression(0)
    if parser.tokens:
        raise parser.unexpected()
    return Expression(str(text), tree)


def _too_big(how: str) -> FieldError:
    return FieldError(f"the expression {how}", 'name its parts under "columns" or "let"', code="over-limit")


class _Token(NamedTuple):
    kind: str
    text: str


def _tokens(text: str) -> Iterator[_Token]:
    position = 0
    while position < len(text):
        if not (found := _TOKEN.match(text, position)):
            rest = text[position:].lstrip()
            hint = "close the quote" if rest[0] in "\"'`“‘" else "put an odd column name in `backticks`"
            raise syntax_error(f'"{shortened(rest, 30)}" cannot be read', _CURES.get(rest[0], hint))
        kind = str(found.lastgroup)
        word, position = found[kind], found.end()
        if kind == "sign" or (kind == "word" and word.lower() in _POWER):
            yield _Token("sign", _SPELLINGS.get(word, word.lower()))
        else:
            yield _Token(kind, word)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.nesting = text, 0
        self.tokens = list(_tokens(text))[::-1]
        brackets = (_BRACKETS.get(token.text, 0) for token in reversed(self.tokens) if token.kind == "sign")
        if max(accumulate(brackets), default=0) > limits.EXPRESSION_NESTING:
            raise _too_big(f"is nested over {limits.EXPRESSION_NESTING} deep")

    def take(self, sign: str) -> bool:
        if found := self.tokens[-1:] == [("sign", sign)]:
            self.tokens.pop()
        return found

    def next_sign(self) -> str:
        return self.tokens[-1].text if self.tokens and self.tokens[-1].kind == "sign" else ""

    def unexpected(self) -> FieldError:
        shown = shortened(self.text)
        if self.text.count("(") != self.text.count(")"):
            hint = "in a [list], YAML splits at every comma: put each item on its own line after a dash"
            return syntax_error(f'the brackets of "{shown}" do not match', hint)
        if not self.tokens:
            return syntax_error(f'"{shown}" ends too early', "complete it")
        hint = "put text in quotes, and a column name with spaces in `backticks`; decimals take a point"
        return syntax_error(f'"{shortened(self.tokens[-1].text)}" is out of place in "{shown}"', hint)

    def expression(self, above: int) -> Tree:
        """Everything up to the first operator that binds no more tightly than `above`."""
        self.nesting += 1
        # Refused here, before the stack runs out.
        if self.nesting > limits.EXPRESSION_NESTING + limits.EXPRESSION_DEPTH + 1:
            raise _too_big(f"chains over {limits.EXPRESSION_DEPTH} operators")
        left, compared = self.operand(), False
        while _POWER.get(op := self.next_sign(), 0) > above:
            self.tokens.pop()
            if _POWER[op] == _POWER["in"] and compared:
                raise syntax_error("comparisons cannot be chained", "write each one by itself")
            compared = _POWER[op] == _POWER["in"]
            if op == "not" and not self.take("in"):
                raise self.unexpected()
            if op in ("in", "not"):
                choices = _call("list", *self.items(")")) if self.take("(") else self.expression(_POWER[op])
                left = _call("in", left, choices)
                left = _call("not", left) if op == "not" else left
            else:
                # "^" groups from the right: 2 ^ 3 ^ 2 is 2 ^ 9.
                left = _call(op, left, self.expression(_POWER["*" if op == "^" else op]))
        self.nesting -= 1
        return left

    def operand(self) -> Tree:
        if self.take("not"):
            return _call("not", self.expression(_POWER["and"]))
        if self.take("-"):
            return _call("neg", self.expression(_POWER["*"]))
        if self.take("["):
            return _call("list", *self.items("]"))
        if self.take("("):
            inner = self.expression(0)
            if not self.take(")"):
                raise self.unexpected()
            return inner
        if not self.tokens or self.next_sign():
            raise self.unexpected()
        kind, text = self.tokens.pop()
        if kind == "number":
            return _number(text)
        if kind == "text":
            return Constant(re.sub(r"""\\([\\"'n])""", lambda m: m[1].replace("n", "\n"), text[1:-1]))
        if kind == "word" and text.lower() in ("true", "false"):
            return Constant(text.lower() == "true")
        return self.function(text.lower()) if kind == "word" and self.take("(") else Name(text)

    def function(self, name: str) -> Tree:
        if name not in FUNCTIONS:
            raise syntax_error(f'"{shortened(name)}" is not a function', suggest(name, FUNCTIONS))
        args, (fewest, most) = self.items(")"), FUNCTIONS[name]
        if not fewest <= len(args) <= most:
            raise syntax_error(f"{name} cannot take {len(args)} arguments", f"give it {fewest}")
        return _call(name, *args)

    def items(self, closing: str) -> list[Tree]:
        items: list[Tree] = []
        while not self.take(closing):
            items.append(self.expression(0))
            if not self.take(",") and self.next_sign() != closing:
                raise self.unexpected()
        return items


def _number(text: str) -> Constant:
    if (value := read_number(text)) is None:
        raise syntax_error(f"{shortened(text)} is too large", "use a smaller number")
    return Constant(value, percent=text.endswith("%"))


def _call(op: str, *args: Tree) -> Call:
    depth = 1 + max((arg.depth for arg in args if isinstance(arg, Call)), default=0)
    if depth > limits.EXPRESSION_DEPTH:
        raise _too_big(f"chains over {limits.EXPRESSION_DEPTH} operators")
    return Call(op, args, depth)


def written_name(column: str) -> str:
    """Return a column's name as an expression writes it."""
    try:
        plain = isinstance(parse(column).tree, Name)
    except ValueError:
        plain = False
    return column if plain else f"`{column}`"
