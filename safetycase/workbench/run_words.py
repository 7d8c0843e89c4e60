"""A run's plan in the words of the page.

On a page, "samples" always means the number in each group (an arm), which is the number that the user can set and
that a limit needs. The total over all groups is called "results".
"""

import re
from collections.abc import Iterable, Mapping

from safetycase.base.problems import counted, duration
from safetycase.measures.requirement import Requirement, parse_requirement
from safetycase.models.caps import money
from safetycase.runner.estimates import CostEstimate, rounded
from safetycase.workbench.vocabulary import in_plain_words, measure_name

COMPARISONS = {"<=": "at most", "<": "below", ">=": "at least", ">": "above"}


def spoken(name: str) -> str:
    return " ".join(filter(None, map(measure_name, name.split("."))))


def spoken_limit(required: Requirement, limit: str = "") -> str:
    """Return a requirement as in "miss rate at most 5%"."""
    written = re.fullmatch(r"\w+\s*[<>]=?\s*(.+)", required.text)
    limit = limit or (written[1] if written else f"{required.limit:g}")
    return f"{spoken(required.measure)} {COMPARISONS[required.op]} {limit}"


def spoken_requirement(text: str) -> str:
    return spoken_limit(parse_requirement(text))


def for_the_page(said: str, required: Iterable[Requirement]) -> str:
    """Reword one of the planner's sentences, which are written for the terminal."""
    for each in sorted(required, key=lambda each: -len(each.text)):
        said = said.replace(each.text, f"“{spoken_limit(each)}”")
    said = said.replace("--more N would extend", "adding samples would extend")
    said = re.sub(r"\brun \d{8}-\d{6}-\w+", "the last run", said)
    return in_plain_words(re.sub(r"raises the doubt [\w-]+:", "raises a doubt:", said), None)


def samples(arms: Mapping[str, int]) -> str:
    """Return the size of a run as in "30 in each of 5 groups"."""
    if len(sizes := set(arms.values())) > 1:
        return ", ".join(f"{size:,} in “{spoken(arm)}”" for arm, size in arms.items())
    size = f"{max(sizes, default=0):,}"
    return f"{size} in each of {counted(len(arms), 'group')}" if len(arms) > 1 else size


def tokens(figures: CostEstimate) -> str:
    if figures.requests == 0 and not figures.input_tokens:
        return "None"
    if figures.input_tokens is None or figures.output_tokens is None:
        return "Unknown"
    return f"{rounded(figures.input_tokens)} in, {rounded(figures.output_tokens)} out"


def time(figures: CostEstimate) -> str:
    if figures.seconds:
        return duration(figures.seconds)
    return "A moment" if tokens(figures) == "None" else "Unknown"


def cost(figures: CostEstimate) -> str:
    if tokens(figures) == "None":
        return "Nothing"
    unpriced = " and ".join(f"the {spoken(name)}" for name in figures.unpriced)
    if figures.cost is None:
        return f"Unknown: no price is given for {unpriced}" if unpriced else "Unknown"
    return money(figures.cost) + (f", without {unpriced} (no price is given)" if unpriced else "")
