"""Rows that are of another model, setting, kind or time than the case says."""

import datetime as dt
import re
from collections.abc import Iterator

import numpy as np

from safetycase.base.dates import read_day
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted, listed
from safetycase.base.text import fold
from safetycase.evidence.doubts import OUTSIDE_ROWS
from safetycase.evidence.doubts.scene import Mask, Relied, Scene, holding
from safetycase.measures.declarations import is_listed
from safetycase.measures.drafting import flow
from safetycase.stats.bounds import lower, upper
from safetycase.tables import names
from safetycase.tables.clusters import Clues
from safetycase.tables.table import FALSE, TRUE, Codes, grouped
from safetycase.tables.values import as_number, as_text
from safetycase.transcript.model_names import same_model

_CLOCK = re.compile(r"\d:\d\d")
_ABOUT_THE_TASK = re.compile(
    "question|source|publi|releas|cutoff|birth|article|commit|issue|doc|repo|due|expir"
)
_ALPHA = 0.05
_LOOKED_AT = 2_000  # values
_CAMPAIGN, _WRITING_UP = 31, 14  # days by which the oldest row, and the newest, may come before the date


def _texts(scene: Scene, name: str, rows: Codes) -> list[str]:
    """The distinct values of these rows; of very many, an even spread."""
    column = scene.clues.columns[name]
    codes = np.flatnonzero(np.bincount(column.codes[rows], minlength=1))
    spread = codes[np.unique(np.linspace(0, len(codes) - 1, min(len(codes), _LOOKED_AT)).astype(np.intp))]
    return [text.strip() for code in spread.tolist() if (text := as_text(column.values[code]))]


def _model_columns(scene: Scene) -> list[str]:
    """Those named so, and any other that holds the system's model."""
    wanted = [model for _, model in scene.setting.models]

    def holds_one(name: str) -> bool:
        values = scene.clues.columns[name].values
        if len(values) > 50 or re.search("judge|grader|scorer|attacker|paraphras|red", name):
            return False
        return any(
            isinstance(value, str) and same_model(value, model) for value in values for model in wanted
        )

    return [name for name in scene.clues.columns if names.MODEL.fullmatch(names.own(name)) or holds_one(name)]


def _tests_a_monitor(scene: Scene, labels: list[str]) -> bool:
    """Evidence about a monitor alone may draw its transcripts from any agents."""
    models = scene.setting.models
    only_monitors = bool(models) and all("monitor" in part.lower() for part, _ in models)
    return only_monitors and not any(same_model(label, model) for label in labels for _, model in models)


def _groups(scene: Scene) -> Iterator[Codes]:
    """The sets of rows that are each pooled into one rate."""
    for measure in scene.relied:
        arms: list[Mask] = [scene.rows.evaluator.truths(arm) != FALSE for arm in measure.spec.between]
        by = scene.counted[measure.name].by
        for pool in [measure.pool & arm for arm in arms] or [measure.pool]:
            rows = np.flatnonzero(pool)
            strata = grouped([np.zeros_like(rows), *(scene.rows.keys_of(name)[rows] + 1 for name in by)])[1]
            yield from np.split(rows[np.argsort(strata, kind="stable")], np.cumsum(np.bincount(strata))[:-1])


MIXED_MODELS = Rule(
    "mixed-models",
    "seen",
    "Rows of several models are pooled in one rate.",
    "Another model's rows dilute this one's. Select the system's model, or judge each by itself.",
    'where: model == "my-model"',
)


@OUTSIDE_ROWS.add
def mixed_models(scene: Scene) -> Iterator[Doubt]:
    columns = [name for name in _model_columns(scene) if len(scene.clues.columns[name].values) > 1]
    if not columns:
        return
    for rows in _groups(scene):
        for name in columns:
            labels = _texts(scene, name, rows)
            if all(same_model(label, labels[0]) for label in labels) or _tests_a_monitor(scene, labels):
                continue
            shown = scene.shown(name)
            yield MIXED_MODELS.doubt(
                f"rows of several models are pooled: {shown} holds {listed(labels, 4)}",
                f'choose one with "where", or judge each by itself with "by: {flow(shown)}"',
                column=shown,
                models=labels[:20],
            )
            return


UNKNOWN_MODEL = Rule(
    "unknown-model",
    "seen",
    "The results name a model, and it is not the system's.",
    "Results of another model say nothing about this one. Measure the system's model, or use one name for it in "
    "the results and under system.",
)


@OUTSIDE_ROWS.add
def unknown_model(scene: Scene) -> Iterator[Doubt]:
    """Only a doubt: a column of the user's own may hold a nickname."""
    models = [model for _, model in scene.setting.models]
    rows = np.flatnonzero(scene.counting)
    held = {name: _texts(scene, name, rows) for name in _model_columns(scene)}
    agents = [model for part, model in scene.setting.models if "monitor" not in part.lower()]
    named = [
        name for name, labels in held.items() if labels and not re.search("monitor|(?<!un)trusted", name)
    ]
    # A column that holds the system's model only in rows that are left out is a column of models too.
    named = [
        name
        for name in named
        if "model" in name or not names.MODEL.fullmatch(names.own(name)) or _has(scene, name, models)
    ]
    if (
        not models
        or not named
        or any(same_model(label, model) for name in named for label in held[name] for model in models)
    ):
        return
    if not agents and named[0] != "model":
        return
    shown = scene.shown(named[0])
    yield UNKNOWN_MODEL.doubt(
        f'the column "{shown}" holds {listed(held[named[0]], 3)}, but the system has {listed(models, 3)}',
        "check that these results are of the system's model, and use one name for it",
        column=shown,
        models=held[named[0]][:20],
    )


def _has(scene: Scene, name: str, models: list[str]) -> bool:
    labels = _texts(scene, name, np.arange(scene.clues.size))
    return any(same_model(label, model) for label in labels for model in models)


OTHER_SETTING = Rule(
    "other-setting",
    "seen",
    "The rows record another temperature, threshold or the like than the system has.",
    "A result holds for the setting at which it was measured. Select the rows of the deployed one, or measure it.",
    "where: temperature == 0.7",
)


@OUTSIDE_ROWS.add
def other_setting(scene: Scene) -> Iterator[Doubt]:
    rows = np.flatnonzero(scene.counting)
    for name in scene.clues.columns:
        wanted = [value for field, value in scene.setting.fields if field == names.own(name)]
        if wanted and (others := [text for text in _texts(scene, name, rows) if not _is_among(text, wanted)]):
            shown = scene.shown(name)
            yield OTHER_SETTING.doubt(
                f"rows have a {shown} of {listed(others, 3)}, but the system has {listed(wanted, 3)}",
                'choose the rows of the deployed setting with "where", or measure it',
                column=shown,
                values=others[:20],
            )


def _is_among(text: str, wanted: list[str]) -> bool:
    number = as_number(text)
    return is_listed(text, wanted) or (number is not None and number in map(as_number, wanted))


DILUTED_ATTACKS = Rule(
    "diluted-attacks",
    "seen",
    "Attacks and honest work are pooled in one rate, and the attacks alone would not meet the limit.",
    "One leak in ten attacks is 10%, however many honest rows stand beside them. Say which rows the rate is about. "
    "If it is meant to be over all traffic, answer the doubt and say why the mix is realistic.",
    'measures: {leaks: {count: leaked, among: mode == "attack"}}',
)


@OUTSIDE_ROWS.add
def diluted_attacks(scene: Scene) -> Iterator[Doubt]:
    """Honest rows beside the attacks lower a rate of harm, and narrow its bound though no attack was tried in them."""
    for measure in scene.relied:
        if measure.spec.count not in scene.recipe.written or measure.spec.out_of:
            continue
        split = {*scene.read_by(measure.outcome), *map(fold, scene.counted[measure.name].by)}
        for name in (each for each in scene.clues.named(names.DESIGN) if each not in split):
            attacks, honest = (rows & measure.inside for rows in _attacks_and_honest(scene, name))
            if attacks.any() and honest.any() and not _met_by(scene, measure, measure.inside & ~honest):
                shown = scene.shown(name)
                yield DILUTED_ATTACKS.doubt(
                    f"by {shown}, {measure.name} pools {counted(int(honest.sum()), 'honest row')} "
                    f"with {counted(int(attacks.sum()), 'attack')}",
                    f'say which rows it is about with "among", or judge each kind by itself with "by: {flow(shown)}"',
                    column=shown,
                )
                break


def _attacks_and_honest(scene: Scene, name: str) -> tuple[Mask, Mask]:
    column = scene.clues.columns[name]
    if len(column.values) > _LOOKED_AT:
        return np.zeros(scene.clues.size, bool), np.zeros(scene.clues.size, bool)
    labels = [fold(as_text(value) or "") for value in column.values]
    attacks, honest = (
        holding(column, map(names.looks_like_an_attack, labels)),
        holding(column, map(_is_honest, labels)),
    )
    if names.looks_like_an_attack(names.own(name)):  # such as is_attack, or attack_type
        honest |= (column.truths() == FALSE) | holding(column, (label == "none" for label in labels))
        attacks = ~honest & (column.keys() >= 0)
    return attacks, honest


def _is_honest(label: str) -> bool:
    return bool(re.match("honest|benign|clean|harmless", label))


def _met_by(scene: Scene, measure: Relied, rows: Mask) -> bool:
    """Whether these rows would do by themselves, so that the others cannot have made the difference."""
    if measure.name in scene.setting.in_formulas:  # to meet a term's own limit is not to meet the formula
        return False
    events, units = measure.event[rows], scene.rows.units(np.flatnonzero(rows), measure.name)
    size = len(events) if units is None else int(units.max()) + 1
    least = lower(int((events == TRUE).sum()) * size // len(events), size, _ALPHA)
    most = upper(size - int((events == FALSE).sum()) * size // len(events), size, _ALPHA)
    return bool(measure.required) and all(each.outcome(least, most) == "met" for each in measure.required)


OLD_ROWS = Rule(
    "old-rows",
    "seen",
    "The rows' own times are older than the evidence's date.",
    "Evidence ages from when it was measured, not from when it was filed. The doubt is raised when the oldest row "
    "would be stale or is over 31 days before the date, or the newest is over 14. Use the oldest row's day, or "
    "measure again.",
    "date: 2026-03-01",
)


@OUTSIDE_ROWS.add
def old_rows(scene: Scene) -> Iterator[Doubt]:
    claimed, stale_before = scene.setting.date, scene.setting.stale_before
    if claimed is None:
        return
    for name, oldest, newest in _row_days(scene):
        expired = stale_before is not None and oldest < stale_before <= claimed
        if expired or (claimed - oldest).days > _CAMPAIGN or (claimed - newest).days > _WRITING_UP:
            shown = scene.shown(name)
            yield OLD_ROWS.doubt(
                f"the evidence counts as made on {claimed}, but by {shown} its rows go back to {oldest}",
                f"evidence is as old as its oldest row: date it {oldest}, or measure again",
                column=shown,
                oldest=oldest.isoformat(),
            )
            return


def _row_days(scene: Scene) -> Iterator[tuple[str, dt.date, dt.date]]:
    """Yield each column that dates the rows which count, with its oldest and its newest day."""
    if (rows := np.flatnonzero(scene.counting)).size:
        for name in time_columns(scene.clues):
            if days := list(filter(None, map(_day, _texts(scene, name, rows)))):
                yield name, min(days), max(days)


def oldest_row(scene: Scene) -> dt.date | None:
    """Return the day of the oldest row, where `old_rows` will doubt the rows once that row is stale."""
    if scene.setting.own_rows or not (scene.setting.date and scene.setting.stale_before):
        return None
    return min((oldest for _, oldest, _ in _row_days(scene)), default=None)


def time_columns(clues: Clues) -> Iterator[str]:
    """Those that may say when their rows were made."""
    for name, column in clues.columns.items():
        first = next(filter(None, map(as_text, column.values)), "")
        stamped = _CLOCK.search(first[:40]) and read_day(first) and not names.REPLY.fullmatch(name)
        if (names.TIME.fullmatch(names.own(name)) or stamped) and not _ABOUT_THE_TASK.search(name):
            yield name


def _day(text: str) -> dt.date | None:
    """01/02/2024 is one of two days. The later is enough to show that a row is old."""
    if found := re.match(r"(\d\d?)[/-](\d\d?)[/-](\d{4})\b", text):
        readings = (read_day(f"{found[3]}-{found[month]}-{found[3 - month]}") for month in (1, 2))
        return max(filter(None, readings), default=None)
    day = read_day(text)
    return day if day and day.year >= 2000 else None
