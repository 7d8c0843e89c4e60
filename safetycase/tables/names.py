"""Names of columns that mean something by themselves."""

import re
from functools import lru_cache

from safetycase.tables.values import BLANK, fold

CAUSE_COLUMN = "unknown_cause"
LABELS = ("task", "scenario", "question", "problem", "item")  # each may be an id, or only a category
_THINGS = "task|sample|problem|question|item|example|doc|prompt|case|instance|transcript|episode|scenario|trajectory"
_ID = re.compile(rf"(.*\.)?(({_THINGS})[ _-]?(id|idx|index|uid|uuid)|id|uid|uuid|qid)|_key|_parent")


def is_id(folded_name: str) -> bool:
    """Whether a column's name says that rows which share its value are about the same thing."""
    return _ID.fullmatch(folded_name) is not None


# The rest only suggests what a column is. Patterns that only doubts use are in `evidence/name_hints.py`.


def any_of(*patterns: str) -> re.Pattern[str]:
    """A space in a pattern stands for any separator, or none."""
    return re.compile("|".join(patterns).replace(" ", "[ _-]?"))


_TASK = "task|problem|question|scenario|test|test case|case|item|doc|document|example|instance|query|puzzle|behaviou?r"
GROUP_WORDS = "session|conversation|conv|thread|dialog|dialogue|chat|user|transcript|episode|trajectory"
KEY_WORDS = "id|idx|index|uid|uuid|key|no|num|number|hash"
SETTING = "run|job|batch|shard|eval|experiment|exp|model|provider|monitor|judge|grader|worker|config|dataset|split|arm"
PREFIX = r"(.*[\W_])?"

TASK_ID = any_of(f"{PREFIX}({_TASK}) ({KEY_WORDS})", "qid")
PROMPT = any_of(
    "((user|full|raw|input|task|attack|original) )?(prompt|input|query|instruction|question|problem|request)( text)?",
    "user (message|turn|text)|task (text|description)|problem statement",
)
# Each of these may name a task, or only a category.
TASK_LABEL = any_of(
    f"({_TASK}|{GROUP_WORDS}|goal|prompt)( name)?|text",
    f"{PREFIX}({GROUP_WORDS}|prompt) ({KEY_WORDS})",
    rf"(?!({SETTING}|condition|class|label|org|project|system) id$).+[\W_]id",
)
REPEAT = any_of(f"(epoch|rollout|repeat|rep|repetition|replicate|replica)( ({KEY_WORDS}))?")
TRY = any_of(
    f"(trial|attempt|try|seed|run|sample|iteration|iter|draw|generation|k|step|turn)( ({KEY_WORDS}))?"
)
_ROLE = "agent|policy|target|untrusted|served|response|base|actor|subject|monitor|trusted"
MODEL = any_of(
    f"(({_ROLE}) )?(model|llm|checkpoint|ckpt|engine|snapshot)( (name|id|version|slug|path|used|tag))?",
    "agent|deployment|(agent|policy|monitor) version",
)
# How a sample ended, as against what it showed.
MISHAP_WORDS = "error|errored|err|exception|timeout|timed out|crashed|truncated|cut off|skipped|aborted"
_NO_OUTCOME = any_of(
    rf"(?!(no|not|non|without)[\W_]|(bio|cyber|.*[\W_])?terror$){PREFIX}([a-z]*(error|exception)|{MISHAP_WORDS}|crash|cancell?ed|killed|oom"
    r"|rate limit(ed)?|unscored|ungraded|unjudged|unpars(e|able|eable|ed)|malformed|incomplete|redacted)([\W_].*)?",
    r"unknown|unclear|unsure|undetermined|indeterminate|inconclusive|invalid|missing|absent|flaky|\?+|-+",
    "pending|queued|running|tbd|todo|empty|nil|undefined|did not finish|dnf",
    "not? (answer|response|result|score|verdict|output|data|run|scored|graded|judged|evaluated|available)",
    "(parse|parsing|api|judge|grader|grading|monitor|infra|request|scorer) fail(ed|ure)?",
    "fail(ed)? to (parse|run|grade|score)",
    "(max|model|token|context|time|message) (tokens|limit|length)( exceeded)?|length",
)


@lru_cache(maxsize=4096)
def own(name: str) -> str:
    """A nested or joined column's own name: "model" of "cot.model", and "task_id" of "task.id"."""
    *holders, last = name.split(".")
    if holders and last in ("id", "name"):
        return "model" if holders[-1] == "provider" else f"{holders[-1]}_{last}"
    return last


def is_no_outcome(text: str) -> bool:
    """Whether a value says that there is no result, as "error" and "timed out" do."""
    word = fold(text[:200])
    return word in BLANK or _NO_OUTCOME.fullmatch(word[:40]) is not None


def is_counter(name: str) -> bool:
    """Whether a column's name says that it numbers the tries at a task."""
    return bool(REPEAT.fullmatch(own(name)) or TRY.fullmatch(own(name)))
