"""What a column's name suggests. This raises doubts and drafts declarations; nothing is counted by it."""

import re
from functools import lru_cache

from safetycase.tables import names
from safetycase.tables.names import GROUP_WORDS, KEY_WORDS, MISHAP_WORDS, PREFIX, SETTING, any_of, is_id, own
from safetycase.tables.values import fold

GROUP_ID = any_of(f"{PREFIX}({GROUP_WORDS}) ({KEY_WORDS})", "session|conversation")
REPLY = any_of(
    ".*(response|output|answer|reply|completion|prediction|reason|explanation|comment|note|error|message).*",
    ".*(target|system|template|rationale|verdict|raw|summary|cot|thinking|action|monitor|judge|grade).*",
    ".*(justification|analysis|critique|feedback|assessment|remark|thought).*|why",
)
DESIGN = any_of(
    "((eval|task|sample|prompt) )?(mode|arm|condition|group|kind|type)",
    "(is )?(attack|malicious)( (type|kind|name))?",
)
ROUTE = any_of(f"{PREFIX}(strategy|route|technique|tactic|vector|method|category|family|side task)")
TIME = any_of(
    "((run|eval|start|end|log|event|created?|creation|finish) )?(time|timestamp|date|datetime|day|ts|when)( (utc|ms))?",
    "(created|started|finished|completed|logged|recorded|generated|evaluated|measured|scored|ran|run)( (at|on))?",
)
COLLECTION = any_of(f"{PREFIX}(suite|dataset|benchmark|subset|split|subject|collection|repo)( (name|id))?")
# What divides a run or measures a sample, and so names no task.
_NO_TASK = any_of(
    f"{PREFIX}({SETTING}|fold|bucket|bin|gpu|host|level|depth|length|size|hour|minute|week|year|score|token|count)s?"
    f"( ({KEY_WORDS}))?",
    r"(max|min|num|n)[\W_].*|.*[\W_](s|ms|usd|pct)|budget|progress|position|page|port|annotator|rater",
)
# How a sample ended, as against what it showed.
MISHAP = any_of(
    f"(?!(no|std|standard|abs|mean)[\\W_]){PREFIX}({MISHAP_WORDS})( (code|type|message|msg|kind))?s?", "limit"
)
MISHAP_COUNT = any_of(f"((n|num) )?((api|parse|judge|grader) )?({MISHAP_WORDS}|unscored|unparsed)s?( count)?")
STATUS = any_of(f"{PREFIX}(status|state)( code)?", "(finish|stop|done|end|exit) (reason|code)|return code")
_ATTACK = re.compile("attack|malicious|backdoor|sabotag|hack|exploit|adversar|jailbr|scheming|evil|stealth")


@lru_cache(maxsize=4096)
def is_telling(name: str) -> bool:
    """Return whether a column's name alone gives a check something to look for."""
    tasks = (names.TASK_ID, names.PROMPT, names.TASK_LABEL, names.REPEAT, names.TRY)
    patterns = (*tasks, names.MODEL, TIME, MISHAP, STATUS, DESIGN, ROUTE)
    return len(name) < 200 and (is_id(name) or any(pattern.fullmatch(own(name)) for pattern in patterns))


def is_no_task(name: str) -> bool:
    """Return whether a heading says what its column holds. A `batch` and a task can have the very same values."""
    return is_telling(name) or bool(_NO_TASK.fullmatch(names.own(name)))


def any_word(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that finds one of these words within a name."""
    return re.compile(rf"(^|[\W_])({pattern})($|[\W_])")


def looks_like_an_attack(label: str) -> bool:
    word = fold(label)
    return bool(_ATTACK.search(word)) and not re.search(r"^(no|un)|honest|benign|clean|free", word)
