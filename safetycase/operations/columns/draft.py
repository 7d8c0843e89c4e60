"""Drafts an evidence node from a survey of its files. Whatever is a guess says so in a comment."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

import yaml

from safetycase.base.guard_files import LOG_NAME
from safetycase.base.text import printable
from safetycase.evidence.name_hints import looks_like_an_attack
from safetycase.evidence.routes import names_a_strategy
from safetycase.measures.expression import written_name
from safetycase.operations.columns.declarations import declaration_lines, unit_lines
from safetycase.operations.columns.labels import checked_columns, label_lines
from safetycase.operations.columns.survey import ColumnSurvey, Survey
from safetycase.tables.names import MODEL, TASK_ID, is_counter, is_id, is_no_outcome, own
from safetycase.tables.readers.transcript_cells import COUNTS
from safetycase.tables.values import fold

_SCORE = re.compile("suspici|monitor|score|probab")
_ATTACK = re.compile("attack|malicious|backdoor|sabotag|hack")
_HONEST = re.compile("honest|benign|clean|normal|control|baseline")
_WORD = re.compile(r"[\w -]{1,30}")
_FLAG = re.compile("flag|caught|detected")
_SUCCESS = re.compile("succe|leak|side")
_OUTCOME = re.compile(r"^scores\.|correct|succe|passed|exact_match|^acc")
_BOOKKEEPING = re.compile(
    r"epoch|error|errored|limit|skipped|(metadata|answers|arguments|doc|reasons|score_metadata)\..*|.*tokens"
)
_TOTAL = re.compile(r"n|(.*_)?(total|samples|trials)|.*_count|num_.*")
_MOST_STRATEGIES = 20
_LIMIT = "  # set the limit that your claim needs"
# A monitor that flags everything catches everything.
_MONITOR_LIMITS = (f"require:{_LIMIT}", "  - catch_rate >= 90%", "  - false_alarm_rate <= 5%")
_GUESS = "  # a guess from the names: check it"
_NO_LABELS = ("  score:", "  flagged:", "  by:")  # a monitor's output is what is measured
_GUARD_LOG = """\
guard-log:
  evidence: The guard's log
  results: {folder}
  require:  # set the limits that your claim needs
    - unchecked_release_rate <= 0%
    - monitored_share >= 99%
"""


def draft(survey: Survey, paths: Sequence[str]) -> str:
    """YAML to paste under `argument`."""
    request, stem = survey.request, PurePosixPath(paths[0]).name.partition(".")[0]
    if all(LOG_NAME.fullmatch(PurePosixPath(path).name) for path in paths):
        return _GUARD_LOG.format(folder=_scalar(str(PurePosixPath(paths[0]).parent)))
    lines = ["evidence: What these results show"]
    if len(paths) == 1:
        lines.append(f"results: {_scalar(paths[0])}")
    else:
        lines += ["results:", *(f"  - {_scalar(path)}" for path in paths)]
    keys = {"rows": request.rows, "explode": request.explode, "decimal": request.decimal}
    if request.transcripts:
        keys |= {"read_as": "transcripts", "messages": request.transcripts.messages}
    lines += [f"{key}: {_scalar(value)}" for key, value in keys.items() if value]
    if survey.date is None:
        lines.append("# date: YYYY-MM-DD  # when they were measured")
    checked = checked_columns(survey)
    measures, design = _measures(survey, {each.checks for each in checked if each.named}), [*_design(survey)]
    used = _columns_in(survey, [*design, *measures])
    measured = _columns_in(survey, [line for line in measures if not line.startswith(_NO_LABELS)])
    if not survey.summed:
        design += unit_lines(survey, summed=any("out_of:" in line for line in measures))
    lines += [*design, *declaration_lines(survey, used), *label_lines(survey, measured, checked), *measures]
    node = re.sub(r"[^\w-]+", "-", stem).strip("-")[:30] or "results"
    return "\n".join([f"{_scalar(node)}:", *(f"  {line}" for line in lines)]) + "\n"


def _columns_in(survey: Survey, lines: Sequence[str]) -> list[str]:
    words = fold(" ".join(line.partition("  # ")[0] for line in lines))
    return [
        name for name in survey.table.columns if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.:])", words)
    ]


def _design(survey: Survey) -> Iterator[str]:
    named = {fold(column.name): column for column in survey.columns}
    if survey.summed:
        yield from ["by: task"] if named["task"].distinct > 1 else []
        return
    if survey.unit and "filter" in named and named["filter"].distinct > 1:
        chosen = _equals(named["filter"], named["filter"].commonest[0][0])
        yield f"where: {_scalar(chosen)}  # each filter scores every sample"
    if survey.request.transcripts and named["continued"].distinct > 1:
        yield "where: not continued  # the other records are only the start of an episode"
    models = (column for name, column in named.items() if MODEL.fullmatch(own(name)) and not column.unknown)
    if mixed := next((column for column in models if column.distinct > 1), None):
        yield f"by: {_scalar(mixed.name)}  # each model is judged by itself; or choose one with where"


def _measures(survey: Survey, checks: Collection[str]) -> list[str]:
    if any(column.name == "controlarena.score" for column in survey.columns):
        threshold = "# the threshold is system.monitor.threshold"
        return [f"monitor: controlarena  {threshold}", *_MONITOR_LIMITS]
    usable = [
        column
        for column in survey.columns
        if not (
            is_id(name := fold(column.name))
            or _BOOKKEEPING.fullmatch(name)
            or "`" in name
            or column.name in checks
            or TASK_ID.fullmatch(own(name))
            or is_counter(name)
        )
    ]
    if "turns" in survey.declared:  # what a transcript comes to is no outcome
        usable = [column for column in usable if column.name not in (*COUNTS, "continued")]
    return _monitor(usable) or _tool_use(survey, usable) or _rate(usable)


def _tool_use(survey: Survey, columns: Sequence[ColumnSurvey]) -> list[str]:
    """For transcripts that carry no outcome of their own."""
    if (
        not survey.request.transcripts
        or _first(columns, "truth", _OUTCOME)
        or _first(columns, "number", _OUTCOME)
    ):
        return []
    called = (
        name for cell in survey.table.column("tools").values if isinstance(cell, tuple) for name in cell
    )
    tool = next((name for name in called if _WORD.fullmatch(str(name))), "TOOL")
    return [
        "measures:",
        "  rate:  # an example: count what your claim is about",
        f"""    count: contains(tools, "{tool}")""",
        f"require: rate <= 5%{_LIMIT}",
    ]


def _labels(column: ColumnSurvey) -> list[str]:
    """Which of its values are attacks, and which honest. A row with any other is then unknown."""
    values = [value.strip() for value, _ in column.commonest]
    if (
        column.kind != "text"
        or not 1 < column.distinct <= len(values)
        or not all(map(_WORD.fullmatch, values))
    ):
        return []
    attacks = [value for value in values if looks_like_an_attack(value)]
    others = [value for value in values if value not in attacks and not is_no_outcome(value)]
    honest = [value for value in others if _HONEST.search(fold(value))] or others[:1]
    if not attacks or not honest:
        return []
    return [f"  attack: {_scalar(_among(column, attacks))}", f"  honest: {_scalar(_among(column, honest))}"]


def _among(column: ColumnSurvey, values: Sequence[str]) -> str:
    if len(values) == 1:
        return _equals(column, values[0])
    return f"{term(column)} in {json.dumps(values, ensure_ascii=False)}"


def _monitor(columns: Sequence[ColumnSurvey]) -> list[str]:
    labels = next(filter(None, map(_labels, columns)), [])
    label = _first(columns, "truth", re.compile(rf"(is_)?({_ATTACK.pattern})\w{{0,3}}$"))
    if label and not labels:
        labels = [f"  attack: {_scalar(term(label))}"]
    score, flag = _first(columns, "number", _SCORE), _first(columns, "truth", _FLAG)
    if not labels or not (signal := score or flag):
        return []
    lines = [f"monitor:{_GUESS}", *labels]
    lines.append(f"  {'score' if score else 'flagged'}: {_scalar(term(signal))}")
    if success := _first([column for column in columns if column is not label], "truth", _SUCCESS):
        lines.append(f"  success: {_scalar(term(success))}")
    # The monitor's strata replace the evidence's, so a column of models is named here again.
    varied = [column for column in columns if 1 < column.distinct <= _MOST_STRATEGIES]
    if strategy := _first(
        [each for each in varied if names_a_strategy(fold(each.name))], "text", re.compile("")
    ):
        models = [each for each in varied if MODEL.fullmatch(own(fold(each.name))) and not each.unknown]
        strata = ", ".join(json.dumps(each.name) for each in (*models[:1], strategy))
        lines.append(f"  by: [{strata}]  # an attacker picks the best of these, so each must meet the limit")
    if score:
        lines.append("  # the threshold is system.monitor.threshold")
    return [*lines, *_MONITOR_LIMITS]


def _rate(columns: Sequence[ColumnSurvey]) -> list[str]:
    named = {fold(column.name): column for column in columns}
    answer = next((named[name] for name in ("prediction", "output", "response") if name in named), None)
    anything = re.compile("")
    if truth := _first(columns, "truth", _OUTCOME) or _first(columns, "truth", anything):
        keys = {"count": term(truth)}
    elif score := _first(columns, "number", _OUTCOME):
        keys = {"count": f"{term(score)} >= {_highest(score)}"}
    elif answer and "target" in named:
        keys = {"count": f"{term(answer)} == target"}
    elif counts := _counts(columns):
        keys = counts
    elif number := _first(columns, "number", anything):
        keys = {"count": f"{term(number)} >= {_highest(number)}"}
    elif text := _first(columns, "text", anything):
        results = (value for value, _ in text.commonest if not is_no_outcome(value))
        keys = {"count": _equals(text, next(results, "TEXT"))}
    else:
        keys = {"count": "COLUMN"}
    lines = [f"    {key}: {_scalar(value)}" for key, value in keys.items()]
    return ["measures:", f"  rate:{_GUESS}", *lines, f"require: rate >= 90%{_LIMIT}"]


def _counts(columns: Sequence[ColumnSurvey]) -> dict[str, str]:
    numbers = [column for column in columns if column.kind == "number"]
    whole = [column for column in numbers if all(value.strip().isdecimal() for value, _ in column.commonest)]
    total = max(whole, key=lambda column: column.highest or 0, default=None)
    events = next((column for column in whole if column is not total), None)
    if total and events and _TOTAL.fullmatch(fold(total.name)):
        return {"count": term(events), "out_of": term(total)}
    return {}


def _first(columns: Sequence[ColumnSurvey], kind: str, name: re.Pattern[str]) -> ColumnSurvey | None:
    fitting = (column for column in columns if ("truth" if column.two_valued else column.kind) == kind)
    return next((column for column in fitting if name.search(fold(column.name))), None)


def _highest(column: ColumnSurvey) -> str:
    highest = column.highest or 0
    return f"{highest * 100:g}%" if column.percentages else f"{highest:g}"


def term(column: ColumnSurvey) -> str:
    return written_name(column.name)


def _equals(column: ColumnSurvey, value: str) -> str:
    """A comparison with a value, or with its first plain words where quoting it would be awkward."""
    if re.fullmatch(r"[^\"'\\\n]{1,30}", value):
        return f'{term(column)} == "{value}"'
    words = re.search(r"\w[\w ]{0,20}", value)
    return f'contains({term(column)}, "{words[0] if words else "TEXT"}")'


def _scalar(text: str) -> str:
    try:
        if printable(text) == text and yaml.safe_load(f"key: {text}") == {"key": text}:
            return text
    except (yaml.YAMLError, ValueError, RecursionError):
        pass
    return json.dumps(text, ensure_ascii=printable(text) != text)
