"""Finds the parts of a piece of code that are only there to be read. The code is parsed, and never run."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String

Span = tuple[int, int]
# Lexers call these comments or strings, but they are instructions.
_DIRECTIVE = re.compile(r"""#!\s*/[\w/.]+( [\w.-]+)?\s*|(["'])use strict\2""")
_ENDS_BLOCK = ("}", "end", "else", "elsif", "when")


class _Token(NamedTuple):
    kind: str  # "comment", "string", "space" or "code"
    text: str
    span: Span


def split_comments(code: str, language: str) -> tuple[str, list[str]]:
    """Return the code without its comments, docstrings and bare strings, and those in their order."""
    code = re.sub(r"\r\n?", "\n", code).lstrip("\ufeff") + "\n"
    lexer = get_lexer_by_name(language, stripnl=False, startinline=True)
    tokens, start = [], 0
    for kind, run in groupby(lexer.get_tokens(code), lambda token: _kind(token[0], token[1], lexer.name)):
        texts = [text for _, text in run]
        for text in texts if kind == "code" else ["".join(texts)]:
            tokens.append(_Token(kind, text, (start, start + len(text))))
            start += len(text)
    strings = _python_bare_strings(code) if lexer.name == "Python" else None
    spans = [token.span for token in tokens if token.kind == "comment"]
    spans += _bare_strings(tokens, code) if strings is None else strings
    kept, comments, place = [], [], 0
    for start, end in sorted(spans):
        if end > place and not _DIRECTIVE.fullmatch(text := code[max(start, place) : end]):
            kept += [code[place:start], "\n" if text.endswith("\n") else ""]
            comments.append(text.strip())
            place = end
    lines = "".join([*kept, code[place:]]).splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip()), comments


def _kind(token: tuple[str, ...], text: str, language: str) -> str:
    def is_a(*kinds: tuple[str, ...]) -> bool:
        return any(token[: len(kind)] == kind for kind in kinds)

    if is_a(Comment.Preproc, Comment.PreprocFile):
        return "code"
    # Python's lexer takes any triple-quoted string that starts a line for a docstring, even an argument.
    if is_a(Comment) or (is_a(String.Doc) and language != "Python"):
        return "comment"
    return "string" if is_a(String) else "code" if text.strip() else "space"


def _python_bare_strings(code: str) -> list[Span] | None:
    """Return the statements that only state strings, or None if the code cannot be parsed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    lines = code.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def place(line: int, column: int) -> int:
        return starts[line - 1] + len(lines[line - 1].encode()[:column].decode())

    return [
        (place(node.lineno, node.col_offset), place(node.end_lineno or 1, node.end_col_offset or 0))
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr) and _only_states_strings(node)
    ]


def _only_states_strings(statement: ast.Expr) -> bool:
    parts = list(ast.walk(statement))
    acts = (ast.Call, ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Subscript)
    return not any(isinstance(part, acts) for part in parts) and any(
        isinstance(part, ast.Constant) and isinstance(part.value, str | bytes) for part in parts
    )


def _bare_strings(tokens: Sequence[_Token], code: str) -> Iterator[Span]:
    """Yield the strings that are a whole statement, other than the value that ends a block."""
    edge = _Token("code", ";", (0, 0))
    solid = [edge, *(token for token in tokens if token.kind in ("string", "code")), edge]
    depth = 0
    for before, token, after in zip(solid, solid[1:], solid[2:], strict=False):
        if token.kind == "code":
            depth += sum(map(token.text.count, "([")) - sum(map(token.text.count, ")]"))
            continue
        last, following = before.text.strip()[-1:], after.text.strip()
        on_new_line = "\n" in code[before.span[1] : token.span[0]]
        starts = last in ";{}" or (on_new_line and (last.isalnum() or last in ")]:\"'"))
        ends_line = "\n" in code[token.span[1] : after.span[0]]
        ends = following.startswith(";") or (
            ends_line and following not in _ENDS_BLOCK and following[:1] not in ".,+:?}"
        )
        if depth <= 0 and starts and ends:
            yield token.span
