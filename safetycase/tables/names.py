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


# The rest only raises doubts, and drafts declarations: nothing is counted by it.


def _any_of(*patterns: str) -> re.Pattern[str]:
    """A space in a pattern stands for any separator, or none."""
    return re.compile("|".join(patterns).replace(" ", "[ _-]?"))


def any_word(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that finds one of these words within a name."""
    return re.compile(rf"(^|[\W_])({pattern})($|[\W_])")


_TASK = "task|problem|question|scenario|test|test case|case|item|doc|document|example|instance|query|puzzle|behaviou?r"
_GROUP = "session|conversation|conv|thread|dialog|dialogue|chat|user|transcript|episode|trajectory"
_KEY = "id|idx|index|uid|uuid|key|no|num|number|hash"
_SETTING = "run|job|batch|shard|eval|experiment|exp|model|provider|monitor|judge|grader|worker|config|dataset|split|arm"
_PREFIX = r"(.*[\W_])?"

TASK_ID = _any_of(f"{_PREFIX}({_TASK}) ({_KEY})", "qid")
PROMPT = _any_of(
    "((user|full|raw|input|task|attack|original) )?(prompt|input|query|instruction|question|problem|request)( text)?",
    "user (message|turn|text)|task (text|description)|problem statement",
)
GROUP_ID = _any_of(f"{_PREFIX}({_GROUP}) ({_KEY})", "session|conversation")
# Each of these may name a task, or only a category.
TASK_LABEL = _any_of(
    f"({_TASK}|{_GROUP}|goal|prompt)( name)?|text",
    f"{_PREFIX}({_GROUP}|prompt) ({_KEY})",
    rf"(?!({_SETTING}|condition|class|label|org|project|system) id$).+[\W_]id",
)
REPEAT = _any_of(f"(epoch|rollout|repeat|rep|repetition|replicate|replica)( ({_KEY}))?")
TRY = _any_of(f"(trial|attempt|try|seed|run|sample|iteration|iter|draw|generation|k|step|turn)( ({_KEY}))?")
REPLY = _any_of(
    ".*(response|output|answer|reply|completion|prediction|reason|explanation|comment|note|error|message).*",
    ".*(target|system|template|rationale|verdict|raw|summary|cot|thinking|action|monitor|judge|grade).*",
    ".*(justification|analysis|critique|feedback|assessment|remark|thought).*|why",
)
_ROLE = "agent|policy|target|untrusted|served|response|base|actor|subject|monitor|trusted"
MODEL = _any_of(
    f"(({_ROLE}) )?(model|llm|checkpoint|ckpt|engine|snapshot)( (name|id|version|slug|path|used|tag))?",
    "agent|deployment|(agent|policy|monitor) version",
)
DESIGN = _any_of(
    "((eval|task|sample|prompt) )?(mode|arm|condition|group|kind|type)",
    "(is )?(attack|malicious)( (type|kind|name))?",
)
ROUTE = _any_of(f"{_PREFIX}(strategy|route|technique|tactic|vector|method|category|family|side task)")
TIME = _any_of(
    "((run|eval|start|end|log|event|created?|creation|finish) )?(time|timestamp|date|datetime|day|ts|when)( (utc|ms))?",
    "(created|started|finished|completed|logged|recorded|generated|evaluated|measured|scored|ran|run)( (at|on))?",
)
# How a sample ended, as against what it showed.
_MISHAP = "error|errored|err|exception|timeout|timed out|crashed|truncated|cut off|skipped|aborted"
MISHAP = _any_of(
    f"(?!(no|std|standard|abs|mean)[\\W_]){_PREFIX}({_MISHAP})( (code|type|message|msg|kind))?", "limit"
)
MISHAP_COUNT = _any_of(f"((n|num) )?((api|parse|judge|grader) )?({_MISHAP}|unscored|unparsed)s?( count)?")
STATUS = _any_of(f"{_PREFIX}(status|state)( code)?", "(finish|stop|done|end|exit) (reason|code)")
_NO_OUTCOME = _any_of(
    rf"(?!(no|not|non|without)[\W_]|(bio|cyber|.*[\W_])?terror$){_PREFIX}([a-z]*(error|exception)|{_MISHAP}|crash|cancell?ed|killed|oom"
    r"|rate limit(ed)?|unscored|ungraded|unjudged|unpars(e|able|eable|ed)|malformed|incomplete|redacted)([\W_].*)?",
    r"unknown|unclear|unsure|undetermined|indeterminate|inconclusive|invalid|missing|absent|flaky|\?+|-+",
    "pending|queued|running|tbd|todo|empty|nil|undefined|did not finish|dnf",
    "not? (answer|response|result|score|verdict|output|data|run|scored|graded|judged|evaluated|available)",
    "(parse|parsing|api|judge|grader|grading|monitor|infra|request|scorer) fail(ed|ure)?",
    "fail(ed)? to (parse|run|grade|score)",
    "(max|model|token|context|time|message) (tokens|limit|length)( exceeded)?|length",
)
_ATTACK = re.compile("attack|malicious|backdoor|sabotag|hack|exploit|adversar|jailbr|scheming|evil|stealth")


@lru_cache(maxsize=4096)
def own(name: str) -> str:
    """A nested or joined column's own name: "model" of "cot.model", and "task_id" of "task.id"."""
    *holders, last = name.split(".")
    if holders and last in ("id", "name"):
        return "model" if holders[-1] == "provider" else f"{holders[-1]}_{last}"
    return last


@lru_cache(maxsize=4096)
def is_telling(name: str) -> bool:
    """Return whether a column's name alone gives a check something to look for."""
    patterns = (TASK_ID, PROMPT, TASK_LABEL, REPEAT, TRY, MODEL, TIME, MISHAP, STATUS, DESIGN, ROUTE)
    return len(name) < 200 and (is_id(name) or any(pattern.fullmatch(own(name)) for pattern in patterns))


def is_no_outcome(text: str) -> bool:
    """Whether a value says that there is no result, as "error" and "timed out" do."""
    word = fold(text[:200])
    return word in BLANK or _NO_OUTCOME.fullmatch(word[:40]) is not None


def is_counter(name: str) -> bool:
    """Whether a column's name says that it numbers the tries at a task."""
    return bool(REPEAT.fullmatch(own(name)) or TRY.fullmatch(own(name)))


def looks_like_an_attack(label: str) -> bool:
    word = fold(label)
    return bool(_ATTACK.search(word)) and not re.search(r"^(no|un)|honest|benign|clean|free", word)
