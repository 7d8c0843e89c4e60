"""Finds the local modules and the data files that Python source names. It parses the source, and never runs it."""

import ast
import glob
import os
import re
import site
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from safetycase.base.problems import InputError
from safetycase.base.text import read_text

_READS = re.compile(r"open|read|read_\w+|load\w*|from_?file|connect|run|check_output|Popen|\w+_dataset")
_WRITES = re.compile(r"write_\w+|to_(csv|json|parquet)|save\w*|touch|unlink|FileHandler")
_WRITING_MODE = re.compile(r"[wax][bt]?")
_SYSTEM_FOLDERS = ("/bin", "/dev", "/etc", "/lib", "/proc", "/sys", "/usr/bin", "/usr/lib", "/usr/share")


def is_installed(path: Path) -> bool:
    """Return whether a file belongs to the operating system, to Python or to an installed package."""
    return (
        any(path.is_relative_to(folder) for folder in _installed_folders())
        or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or (path.parent.name in ("bin", "Scripts") and _is_file(path.parent.parent / "pyvenv.cfg"))
    )


@cache
def _installed_folders() -> list[Path]:
    own = [Path(__file__).parent.parent, Path(os.__file__).parent, Path(sys.executable)]
    found = [*own, *map(Path, (*_SYSTEM_FOLDERS, *site.getsitepackages()))]
    return [*found, *(each.resolve() for each in found)]


def inputs_of(source: Path, working_folder: Path) -> set[Path]:
    """Return the existing files that `source` imports or names, and those that its local modules do in turn."""
    found, waiting = {source}, [source]
    while waiting:
        if (tree := _parsed(module := waiting.pop())) is None:
            continue
        imported = set(filter(_is_file, _imported(tree, module, source.parent)))
        waiting += imported - found
        folders = (module.parent, source.parent, working_folder)
        named = (Path(os.path.normpath(folder / text)) for text in _paths(tree) for folder in folders)
        found |= {
            path for pattern in _patterns(tree) for folder in folders for path in _matches(folder, pattern)
        }
        found |= imported | {path for path in named if _is_file(path) and not is_installed(path)}
    return found - {source}


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (it never raises, whatever the name)


def _parsed(path: Path) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(read_text(path))
    except (InputError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # `run` reports a file that cannot be loaded


def _imported(tree: ast.Module, module: Path, root: Path) -> Iterator[Path]:
    """Yield each file that an import could mean, wherever in the module the import stands."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from module_files(root, alias.name)
        elif isinstance(node, ast.ImportFrom):
            start = Path(os.path.normpath(module.joinpath(*[".."] * node.level))) if node.level else root
            for alias in node.names:
                yield from module_files(start, f"{node.module or ''}.{alias.name}")


def module_files(folder: Path, dotted: str) -> Iterator[Path]:
    """Yield each file that importing this name from the folder could run."""
    for name in filter(None, dotted.split(".")):
        yield from (folder / f"{name}.py", folder / name / "__init__.py")
        folder /= name


def _paths(tree: ast.Module) -> set[str]:
    """Return the strings that may be the path of an input. In a module that reads no file, none is."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    if not any(_READS.fullmatch(_called(call)) and not _writes(call) for call in calls):
        return set()
    written = {text for call in filter(_writes, calls) for text in _texts([call.func, *call.args[:1]])}
    found: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Call() if not _is_text_method(node):
                texts = _texts([*node.args, *(each.value for each in node.keywords)])
            case ast.BinOp(op=ast.Div() | ast.Add()):
                texts = _texts([node])
            case ast.Assign(value=ast.Constant(str(text))) | ast.AnnAssign(value=ast.Constant(str(text))):
                texts = [text]
            case _:
                continue
        if written.isdisjoint(texts[-1:]):
            found |= {*texts, "/".join(texts)}
    return {text for text in found - written if 0 < len(text) < 300 and not Path(text).is_absolute()}


def _patterns(tree: ast.Module) -> Iterator[str]:
    """Yield a glob for each named folder that the module lists. A file that is added there becomes an input."""
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and _called(call) in ("glob", "rglob", "iterdir", "listdir", "scandir"):
            pattern = "/".join(_texts([call.func, *call.args]) + ["*"] * (not _called(call).endswith("glob")))
            if re.match(r"\w[\w.-]*/", pattern):
                yield pattern


def _matches(folder: Path, pattern: str) -> Iterator[Path]:
    return filter(_is_file, (folder / name for name in glob.glob(pattern, root_dir=folder)))  # noqa: PTH207


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _is_text_method(call: ast.Call) -> bool:
    """A monitor that searches for the name of a file does not read that file."""
    return _called(call) in (
        "compile",
        "search",
        "match",
        "findall",
        "startswith",
        "endswith",
        "count",
        "find",
    )


def _writes(call: ast.Call) -> bool:
    if _called(call) == "open":
        return any(
            map(_WRITING_MODE.fullmatch, _texts([*call.args, *(each.value for each in call.keywords)]))
        )
    return bool(_WRITES.fullmatch(_called(call)))


def _texts(nodes: Sequence[ast.expr]) -> list[str]:
    """Return the string constants of these expressions in order, as the pieces of a path or of a command."""
    texts, waiting = [], [*reversed(nodes)]
    while waiting:
        match waiting.pop():
            case ast.Constant(str(text)):
                texts.append(text)
            case ast.BinOp(left=left, right=right):
                waiting += [right, left]
            case ast.Attribute(value=value):
                waiting.append(value)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Call(args=items):
                waiting += reversed(items)
    return texts
