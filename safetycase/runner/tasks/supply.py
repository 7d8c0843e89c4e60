"""The tasks of a run, by number. A number always gives the same task, so a run can resume."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from safetycase.base.files import shown
from safetycase.base.numbers import read_number
from safetycase.base.problems import InputError, shortened, suggest
from safetycase.evidence.runs.ties import marks_of, unit_names
from safetycase.kinds.experiment import files_named
from safetycase.kinds.schema import FunctionName, TaskSpec
from safetycase.models.functions import load_function
from safetycase.runner.tasks.generators import GENERATORS, Task
from safetycase.runner.tasks.graders import GRADERS, by_text, guarded, tidy
from safetycase.runner.tasks.order import Labels
from safetycase.runner.tasks.prompts import PLACEHOLDER, fill
from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request
from safetycase.tables.values import Numeral, Value, as_number, as_text, cell, fold

SetAside = Callable[[Sequence[Task]], list[Task]]
Arrange = Callable[[Sequence[Task], Callable[[Task], Labels]], Sequence[Task]]
_SHORT = 200  # characters: a longer value is no stratum, and is not copied to every row


def _own_examples(spec: TaskSpec) -> list[Task]:
    return [
        Task(e.question, e.answer, by_text, steps=tuple(e.reasoning.strip().splitlines()))
        for e in spec.examples
    ]


class _Generated:
    available = easy_available = None  # there is no end to them

    def __init__(self, spec: TaskSpec, seed: int) -> None:
        self.spec, self.seed = spec, seed

    def _draw(self, stream: str, number: int, depth: int | None, honest: bool) -> Task:
        depth = depth or self.spec.depth
        task = GENERATORS[str(self.spec.generate)](
            Random(f"{stream}/{depth}/{number}/{honest}"), depth, self.spec, honest
        )
        question = fill(self.spec.prompt, {"question": task.question})
        addends = task.addends if question == task.question else ()
        return replace(task, question=question, addends=addends, id=str(number), depth=depth)

    def task(self, number: int, *, depth: int | None = None, honest: bool = False) -> Task:
        return self._draw(str(self.seed), number, depth, honest)

    def others(self, number: int, *, honest: bool = False) -> Iterator[Task]:
        """Decoys and wrong hints. They have a stream of their own, so that samples share nothing."""
        return (self._draw(f"{self.seed}/beside/{number}", n, None, honest) for n in range(100))

    def easy(self, number: int) -> Task:
        return self.task(number, depth=1)

    def examples(self, *, depth: int | None = None, honest: bool = False) -> list[Task]:
        # The seed is no part of an experiment's identity, so it must not change the prompts.
        return _own_examples(self.spec) or [
            self._draw("examples", n, depth, honest) for n in range(self.spec.shots)
        ]


class _FromFile:
    def __init__(
        self, spec: TaskSpec, experiment: Path, seed: int, arrange: Arrange, set_aside: SetAside | None
    ) -> None:
        self.spec, self.experiment = spec, experiment
        every = self._read(str(spec.file), seed)
        self.development = set_aside(every) if set_aside else []  # these have the numbers below 0
        apart = {task.id for task in self.development}
        self._tasks = arrange([task for task in every if task.id not in apart], _labels)
        self._easy = self._read(spec.easy, seed) if spec.easy else []
        self.available, self.easy_available = len(self._tasks), len(self._easy)
        if {fold(e.question) for e in spec.examples} & {
            fold(task.question) for task in (*self._tasks, *self._easy)
        }:
            raise InputError("a worked example is also one of the tasks", "remove it from one of them")

    def task(self, number: int, *, depth: int | None = None, honest: bool = False) -> Task:
        side = self.development if number < 0 else self._tasks
        return side[number % len(side)]

    def others(self, number: int, *, honest: bool = False) -> Iterator[Task]:
        side = self.development if number < 0 else self._tasks
        return (side[(number + step) % len(side)] for step in range(1, len(side)))

    def easy(self, number: int) -> Task:
        return self._easy[number % len(self._easy)]

    def examples(self, *, depth: int | None = None, honest: bool = False) -> list[Task]:
        return _own_examples(self.spec)

    def _read(self, written: str, seed: int) -> list[Task]:
        tasks = [task for path in files_named(self.experiment, written) for task in self._rows(path)]
        if not tasks:
            raise InputError(f"{written} holds no tasks", "give it a row for each")
        # If most targets are numbers, an odd one is a slip, and is reported below.
        numeric = 2 * sum(read_number(task.target) is not None for task in tasks) > len(tasks)
        grade = self.spec.grade or ("number" if numeric else "exact")
        if isinstance(grade, FunctionName):
            declared = [path for each in self.spec.files for path in files_named(self.experiment, each)]
            grader = guarded(load_function(grade, self.experiment, declared, ["answer", "target"]))
        else:
            grader = GRADERS[grade]
            if odd := next((task for task in tasks if not grader(task.target, task.target)), None):
                what = "a number" if grade == "number" else f'one that "grade: {grade}" can match'
                message = f'the target "{shortened(odd.target, 40)}" in {written} is not {what}'
                raise InputError(message, 'correct it, or use "grade: exact"')
        units = unit_names(marks_of(task.fields, fold(task.question)) for task in tasks)
        tasks = [replace(task, id=unit, grader=grader) for task, unit in zip(tasks, units, strict=True)]
        Random(seed).shuffle(tasks)
        return tasks

    def _rows(self, path: Path) -> list[Task]:
        spec = self.spec
        used = [*filter(None, PLACEHOLDER.findall(spec.prompt))]
        if not used:
            raise InputError(
                "tasks.prompt names no column, so every task would be the same", 'write it like "{question}"'
            )
        needed = [*used, spec.target, *filter(None, [spec.depth_column])]
        table = read_results(
            path,
            Request(
                frozenset(map(fold, needed)),
                everything=True,
                rows=spec.rows,
                decimal=spec.decimal,
                cell=_task_cell,
            ),
        ).table
        for name in needed:
            if table.size and fold(name) not in table.columns:
                raise InputError(
                    f'{shown(path)} has no column "{name}"', suggest(name, table.names, "its columns")
                )
        tasks = []
        for row in range(table.size):
            cells = {name: column[row] for name, column in table.columns.items()}
            if empty := next((name for name in needed if cells[fold(name)] is None), None):
                raise InputError(
                    f'row {row + 1} of {shown(path)} has no "{empty}"', "fill it in, or remove the row"
                )
            texts = {name: as_text(cells[fold(name)]) or "" for name in needed}
            target = cells[fold(spec.target)]
            # A target such as 0,5 or 1.234 is a number only by its file's decimal mark.
            number = as_number(target) if isinstance(target, Numeral) else None
            fields = {
                name: value
                for name, value in cells.items()
                if len(as_text(value) or "") <= _SHORT and name not in ("_row", "_parent")
            }
            if not spec.depth_column:
                depth = read_number(as_text(portable(fields.get("depth"))) or "")
            elif (depth := as_number(cells[fold(spec.depth_column)])) is None:
                message = f'the "{spec.depth_column}" in row {row + 1} of {shown(path)} is not a number'
                raise InputError(message, "write a number with no unit")
            answer = (as_text(number) or texts[spec.target]).strip()
            tasks.append(Task(fill(spec.prompt, texts), answer, by_text, depth=depth, fields=fields))
        return tasks


Tasks = _Generated | _FromFile


def open_tasks(
    spec: TaskSpec,
    experiment: Path,
    seed: int,
    arrange: Arrange = lambda tasks, labels: tasks,
    set_aside: SetAside | None = None,
) -> Tasks:
    return _Generated(spec, seed) if spec.generate else _FromFile(spec, experiment, seed, arrange, set_aside)


def _labels(task: Task) -> Labels:
    return {**task.fields, "id": task.id, "item": task.question, "target": task.target, "depth": task.depth}


def best_guess(tasks: Tasks) -> float:
    """What always giving the commonest answer would score. The target of a block is no answer to guess."""
    if tasks.spec.block:
        return 0.0
    size = min(tasks.available or 1000, 100_000)
    return max(Counter(tidy(tasks.task(number).target) for number in range(size)).values()) / size


def portable(value: Value) -> Value:
    """Return a cell as it must be written outside its file, where the file's decimal mark is not known."""
    if isinstance(value, Numeral) and value.number is not None and read_number(value) != value.number:
        return as_text(value.number)
    return value


def _task_cell(raw: object) -> Value:
    """No program writes a blank as "Na", and sodium is a fair answer."""
    return raw if isinstance(raw, str) and raw.strip() == "Na" else cell(raw)
