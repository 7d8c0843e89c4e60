"""The modules that a newcomer reads first say what each public function does."""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

import safetycase

PACKAGE = Path(safetycase.__file__).parent
READ_FIRST = (
    "pipeline.py", "verdict/**/*.py", "monitors/**/*.py", "kinds/interface.py", "records/ledger.py",
    "evidence/history/**/*.py", "base/doubts.py", "evidence/doubts/**/*.py",
)  # fmt: skip
# Ruff's D401 passes any first word that it does not know, such as "Those" or "Whether". Add a verb when you need it.
VERBS = """
    Add Apply Ask Build Call Check Choose Close Collect Combine Compare Compute Convert Count Create Decide
    Describe Estimate Evaluate Explain Find Fit Format Group Join Judge Keep List Load Look Make Mark Multiply
    Name Parse Plan Raise Read Record Register Reject Remove Render Replace Report Resolve Restate Return
    Review Run Say Score Send Sort Split Suggest Widen Write Yield
"""
FIRST_SENTENCE = re.compile(rf"({'|'.join(VERBS.split())}),? \S+ .*\.", re.DOTALL)


def functions_in(
    node: ast.AST, prefix: str = ""
) -> Iterator[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef) and not child.name.startswith("_"):
            yield from functions_in(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef) and not child.name.startswith("_"):
            yield prefix + child.name, child


def public_functions() -> Iterator[tuple[Path, str, ast.FunctionDef | ast.AsyncFunctionDef]]:
    whole_files = {path for pattern in READ_FIRST for path in PACKAGE.glob(pattern)}
    exported = {(Path(inspect.getfile(getattr(safetycase, name))), name) for name in safetycase.__all__}
    for path in sorted(whole_files | {path for path, _ in exported}):
        for name, function in functions_in(ast.parse(path.read_text("utf-8"))):
            if path in whole_files or (path, name.partition(".")[0]) in exported:
                yield path, name, function


def says_what_it_does(docstring: str | None) -> bool:
    return bool(docstring and FIRST_SENTENCE.match(docstring.partition("\n\n")[0]))


def test_each_public_function_starts_by_saying_what_it_does() -> None:
    functions = [each for each in public_functions() if each[0].name != "routes.py"]
    assert {"assess", "Monitor.review", "Audit.needs_action"} <= {name for _, name, _ in functions}
    unclear = [
        f"{path.relative_to(PACKAGE)}:{function.lineno} {name}"
        for path, name, function in functions
        if not says_what_it_does(ast.get_docstring(function))
    ]
    assert not unclear, "start each docstring with a sentence whose first word is in VERBS:\n" + "\n".join(
        unclear
    )


@pytest.mark.parametrize("docstring", [None, "Those that stand.", "Whether it holds.", "Return the verdict"])
def test_a_fragment_is_not_enough(docstring: str | None) -> None:
    assert not says_what_it_does(docstring)
