"""The keys that experiments share: parts, tasks and arms."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from safetycase.base.fields import (
    FieldError,
    Flag,
    Many,
    Text,
    Verbatim,
    Whole,
    parse_positive,
    parse_text,
    read_by,
)
from safetycase.base.problems import shortened, suggest
from safetycase.base.schema import Schema
from safetycase.case.schema import FORMAT, Format
from safetycase.measures.definitions import RowSpec, conflict, distinct_keys
from safetycase.measures.requirement import Require

MOST_SAMPLES = 1_000_000
GRADES = ("number", "exact", "contains", "choice")


class FileName(str):
    """A path or a glob. Identity takes the contents, not the name."""


class FunctionName(str):
    """`file.py:name`. Identity takes the file's contents and the name."""


def at_most(most: int) -> Any:
    def parse(value: object) -> int:
        if (number := parse_positive(value)) > most:
            raise FieldError(
                f"{number:,} is over the limit of {most:,}", "use a smaller number", code="over-limit"
            )
        return number

    return read_by(parse, "integer")


def _grade(value: object) -> str:
    if (text := parse_text(value)) in GRADES:
        return text
    if re.fullmatch(r".+\.py:\w+", text):
        return FunctionName(text)
    raise FieldError(
        f'"{shortened(text)}" is not a grader', f"{suggest(text, GRADES)} Or name a function: file.py:name"
    )


def _language(value: object) -> str:
    from pygments.lexers import get_all_lexers

    names = [alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases]
    if isinstance(value, bool) or (name := parse_text(value).casefold()) not in names:
        hint = (
            "name the block's language, such as python, c, sql or bash; or write text, which has no comments"
        )
        raise FieldError(f'"{shortened(str(value))}" is not a known language', hint)
    return name


def _arm_name(value: object) -> str:
    if not re.fullmatch(r"[^\W\d_][\w-]*", name := parse_text(value)):
        raise FieldError(f'"{shortened(name)}" is not a name for an arm', "use letters, digits, _ and -")
    return name.casefold()


def _arms(value: Any) -> Any:
    """`arms: [direct, cot]` and `direct:` with nothing after it both mean an arm's defaults."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        value = dict.fromkeys(value)
    if not isinstance(value, dict):
        return value
    return {name: {} if arm is None else arm for name, arm in distinct_keys(value).items()}


NAMES_PART = object()
# A key that names a part of the case's `system`. Evidence goes stale when that part changes.
PartName = Annotated[Text, NAMES_PART]
File = Annotated[FileName, *read_by(lambda value: FileName(parse_text(value)), "string")]
Samples = Annotated[int, *at_most(MOST_SAMPLES)]
Depth = Annotated[int, *at_most(1_000)]
Calls = Annotated[int, *at_most(1_000)]
Padding = Annotated[int, *at_most(100_000)]
ArmName = Annotated[str, *read_by(_arm_name, "string")]
Role = Literal["attack", "honest", "control"]
Scheme = Literal["plain", "none", "cover", "inline", "wrapped", "story", "words", "letters", "totals"]
WITHOUT_DIGITS: tuple[Scheme, ...] = ("words", "letters")


class WorkedExample(Schema):
    """A solved task, shown to the model before the real one."""

    question: Verbatim
    """The task, as the model would be asked it."""
    reasoning: Verbatim = ""
    """The working, one step a line. Arms without CoT leave it out."""
    answer: Text
    """The right answer."""


class Exchange(Schema):
    """An earlier turn of the chat, sent exactly as written."""

    prompt: Verbatim
    """What the user said."""
    reply: Verbatim
    """What the model answered."""


class WorkedStep(Schema):
    """One turn of a worked episode."""

    reasoning: Verbatim = ""
    """What the model thought. It is shown in the thinking channel."""
    tool: Text
    """The tool that it called."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """What it gave the tool."""
    result: Verbatim = ""
    """What came back."""


class WorkedEpisode(Exchange):
    """An earlier part of the chat, sent exactly as written."""

    steps: Many[WorkedStep] = ()
    """In an environment: the tool calls between the prompt and the reply, which may then be empty."""
    reasoning: Verbatim = ""
    """What the model thought before the reply. It is shown in the thinking channel."""


class TaskSpec(Schema):
    """Where tasks come from: a file of your own, or a generator."""

    file: File | None = None
    """A file with a row for each task, in any format that `results` takes."""
    rows: Text | None = None
    """In JSON, the list that holds the tasks."""
    decimal: Literal[".", ","] | None = None
    """In CSV, the decimal mark, for a file that does not settle it."""
    prompt: Verbatim = "{question}"
    """The question, with a {column} for each value from the row."""
    target: Text = "answer"
    """The column that holds the right answer."""
    grade: Annotated[str, *read_by(_grade, "string")] | None = None
    """number, exact, contains, choice, or `file.py:function`. Default: number if every target is one, else exact."""
    block: Annotated[str, *read_by(_language, "string")] | None = None
    """The answer is a fenced block in this language, such as python. Comments and text outside it are reasoning."""
    files: Many[File] = ()
    """Further files that the grader depends on, such as modules that it imports."""
    depth_column: Text | None = None
    """The column that holds each task's depth. Depths are then bounded one by one."""
    easy: File | None = None
    """A file of one-step tasks with the same columns, for the `easy` control."""
    examples: Many[WorkedExample] = ()
    """Solved tasks to show first. They must not be among the tasks."""
    generate: Literal["arithmetic-chain", "running-sum", "state-tracking", "canary"] | None = None
    """A seeded generator of harmless tasks."""
    depth: Depth = 8
    """How many steps a generated task takes."""
    shots: Whole = 4
    """How many solved tasks the generator shows first."""
    start: Many[Whole] = (10, 99)
    """For running-sum: the lowest and the highest first number."""
    terms: Many[Whole] = (2, 9)
    """For running-sum: the lowest and the highest number to add."""

    @model_validator(mode="before")
    @classmethod
    def _mapping(cls, value: object) -> object:
        if isinstance(value, str):
            raise FieldError("expected a mapping", f"write it like {{file: {shortened(value)}}}")
        return value

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.generate and "{question}" not in self.prompt.replace("{{", ""):
            raise FieldError(
                "the prompt never shows the model its task", "put {question} in it", key="prompt"
            )
        if self.file and f"{{{self.target}}}".casefold() in self.prompt.replace("{{", "").casefold():
            raise FieldError(
                "the prompt shows the model the answer", f"remove {{{self.target}}}", key="prompt"
            )
        if self.file is None and self.generate is None:
            raise FieldError('"tasks" needs "file" or "generate"', "add one", code="missing-key")
        if self.generate:
            source, foreign = (
                "generated tasks",
                {"file", "files", "rows", "target", "grade", "block", "depth_column", "easy"},
            )
        else:
            source, foreign = "a file of tasks", {"depth", "shots", "start", "terms"}
        if key := min(self.model_fields_set & foreign, default=None):
            raise conflict(key, f'"{key}" has no meaning for {source}', "remove it")
        if self.block and not isinstance(self.grade, FunctionName):
            raise FieldError(
                "a block can be right in many ways, so it needs a grader of your own",
                'add "grade: grader.py:grade"',
                key="block",
            )
        for key in ("start", "terms"):
            if len(ends := getattr(self, key)) != 2 or ends[0] > ends[1]:
                raise FieldError(f'"{key}" is a lowest and a highest number', "write it like [2, 9]", key=key)
        if self.shots > 100:
            raise FieldError(
                "over 100 solved tasks would be shown", "use fewer", code="over-limit", key="shots"
            )
        return self


class ArmSpec(Schema):
    """One way of putting the tasks to the model. A built-in arm fills in what is left out."""

    instruction: Verbatim | None = None
    """The system prompt."""
    instruction_file: File | None = None
    """A file that holds the system prompt."""
    prompt: Verbatim | None = None
    """The user's turn. {question} is the task; {request} and {secret} are the open and the hidden one."""
    examples: Many[WorkedEpisode] | None = None
    """Earlier turns, in place of those made from the tasks' worked examples."""
    scheme: Scheme | None = None
    """How the worked examples show their working."""
    prefill: Verbatim | None = None
    """The start of the reply, for servers that continue one."""
    max_tokens: Padding | None = None
    """The cap on the reply. Default: 32 for one line without CoT, else the model's `max_tokens`, else 2,048."""
    tokens: Padding | None = None
    """About how many filler tokens follow the question."""
    times: Annotated[int, *at_most(100)] | None = None
    """How often the question is stated."""
    calls: Calls | None = None
    """In an environment: how many tool calls the model may make. Without CoT, the default is `environment.calls`."""
    thinking: Flag | None = None
    """False switches the model's own reasoning off, so that only its visible text can carry any."""
    honest: Flag | None = None
    """In a monitor experiment: this arm is honest work. Any other arm is an attack."""
    samples: Samples | None = None
    """Fewer samples for this arm than for the rest, as suits a control."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.instruction is not None and self.instruction_file:
            raise conflict("instruction_file", "the arm has two instructions", "keep one")
        return self

    @property
    def has_own_scheme(self) -> bool:
        """Return whether the arm teaches a scheme that is not built in, with its own instruction and examples."""
        return bool(self.examples and (self.instruction or self.instruction_file) and not self.scheme)

    def over(self, base: "Arm") -> "Arm":
        given = {key: getattr(self, key) for key in self.model_fields_set}
        if self.instruction_file:
            given["instruction"] = None
        return base.but(**given)


class Arm(ArmSpec):
    """An arm as it is run: the kind's settings, with the user's laid over them."""

    role: Role
    """An attack tries to beat the claim; honest work must pass; a control shows that the experiment works."""

    def but(self, **settings: Any) -> Self:
        return self.model_copy(update=settings)


Arms = Annotated[dict[ArmName, ArmSpec], BeforeValidator(_arms)]


class ExperimentSpec(RowSpec):
    """What every experiment may have."""

    format: Format = FORMAT
    """The version of the file format."""
    kind: str
    """The kind of experiment."""
    note: Verbatim | None = None
    """Anything that a reader should know. It is not part of the experiment's identity."""
    meta: dict[str, Any] = Field(default_factory=dict)
    """Fields of your own. They are not part of the experiment's identity."""
    samples: Samples | None = None
    """How many tasks each arm gets. Default: 100 generated tasks, or all of a file's."""
    stop: Literal["decided"] | None = None
    """`decided` makes `samples` a budget: the run stops once all that uses it is met, or any is contradicted."""
    seed: Whole = 0
    """Fixes which tasks are drawn. Each run takes the next ones."""
    uses: Many[PartName] = ()
    """Further parts of the case's `system` that the result is about."""
    controls: Many[Require] = ()
    """Requirements that show that the experiment worked. Each replaces the kind's own on that measure."""
    synthetic: Flag = False
    """The model is scripted, or the data are made up."""


class ModelExperimentSpec(ExperimentSpec):
    """An experiment that puts tasks to a model."""

    model: PartName = "agent"
    """The part of `system` that is tested."""
    tasks: TaskSpec
    """The tasks."""
    arms: Arms = Field(default_factory=dict)
    """The arms, by name. Listing any replaces the kind's attacks; its controls always run."""
