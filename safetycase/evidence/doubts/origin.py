"""Rows that are of another model, setting or kind than the case says."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.problems import counted, listed
from safetycase.base.text import fold
from safetycase.evidence import name_hints
from safetycase.evidence.doubts import OUTSIDE_ROWS
from safetycase.evidence.doubts.scene import Mask, Scene, holding
from safetycase.evidence.drafting import flow
from safetycase.measures.declarations import is_listed
from safetycase.tables import names
from safetycase.tables.table import FALSE, Codes, grouped
from safetycase.tables.values import as_number, as_text, as_truth
from safetycase.transcript.model_names import family, is_model_name, same_model, spelled_alike, spellings

_MOST_OFFERED = 6
_FEW_VALUES, _MOST_MODELS = 50, 2_000
_OTHER_ROLE = re.compile("judge|grader|scorer|attacker|paraphras|(?<![a-z])red")
# Only a heading can tell the models that wrote or checked the tasks from those that were tested.
_HELPER = re.compile(
    r"writ|creat|author|embed|tokeniz|labell?e|annotat|review|rater|evaluator|classif|critic|verif|guard"
    r"|translat|oversee|baseline|simulat|(task|prompt|data|question).?gen|user.?(model|llm|sim)"
)
_WATCHES = re.compile("monitor|(?<!un)trusted")
# Under such a name, true and false (or 0 and 1) still tell two models apart.
_TWO_MODELS = re.compile("checkpoint|ckpt|snapshot|version|base|trusted|id$")


def _texts(scene: Scene, name: str, rows: Codes | None = None) -> list[str]:
    """Return the different values of these rows, or of all."""
    column = scene.clues.columns[name]
    values = column.take(np.arange(scene.clues.size) if rows is None else rows).values
    return list(dict.fromkeys(text.strip() for text in map(as_text, values) if text))


def model_columns(scene: Scene) -> list[str]:
    """Return the columns that are named for models and may hold them, and any other that holds the name of a model."""
    clues, wanted = scene.clues, [model for _, model in scene.setting.models]

    def holds_models(name: str) -> bool:
        column = clues.columns[name]
        if names.MODEL.fullmatch(own := names.own(name)):
            if _TWO_MODELS.search(own):
                return True
            texts = (
                map(as_text, column.values) if clues.distinct(name) <= _FEW_VALUES else clues.typical(name)
            )
            return not all(_is_flag_or_score(fold(text)) for text in texts if text)
        if _OTHER_ROLE.search(name) or clues.is_reading(name):
            return False
        if _names_models(scene, name) and _is_of_agent(scene, name):
            return True
        if not wanted or column.has_more_than(_MOST_MODELS):
            return False
        return any(
            isinstance(value, str) and same_model(value, model) for value in column.values for model in wanted
        )

    return list(filter(holds_models, clues.columns))


def _is_of_agent(scene: Scene, name: str) -> bool:
    """Return whether the models that a column names may be those under test, and not helpers or answers.

    They are not if a column such as `model` names the tested ones, and those are of other families.
    """
    if _HELPER.search(name) or name_hints.REPLY.fullmatch(
        re.sub("answered.?by|system|target", "", names.own(name))
    ):
        return False
    tested = {
        family(label)
        for each in scene.clues.named(names.MODEL)
        if "model" in each
        and not (_WATCHES.search(each) or _OTHER_ROLE.search(each) or _HELPER.search(each))
        and _names_models(scene, each)
        for label in _texts(scene, each)
    }
    return not tested or any(word in fold(label) for label in _texts(scene, name) for word in tested)


def _names_models(scene: Scene, name: str) -> bool:
    """Return whether the column's values, whatever its heading, are a few names of models."""
    clues, known = scene.clues, [model for _, model in scene.setting.models]
    is_named = clues.mostly(name, lambda text: is_model_name(text, known))
    return is_named and not clues.columns[name].has_more_than(_FEW_VALUES)


def _is_flag_or_score(text: str) -> bool:
    """Return whether a cell is true, false or a fraction. A column `llm` of those says something about a model."""
    number = as_number(text)
    return as_truth(text) is not None or (number is not None and 0 <= number <= 1)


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
    """Yield a doubt if one rate pools the rows of several models."""
    columns = [name for name in model_columns(scene) if scene.clues.distinct(name) > 1]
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
            ).offering(*_keep_one(scene, name, labels), actions.JudgeEach(shown))
            return


def _keep_one(scene: Scene, name: str, labels: list[str]) -> list[actions.KeepOnly]:
    """Offer to keep the system's model. Only if the rows do not name it is there a choice of models."""
    models = [model for _, model in scene.setting.models]
    own = [label for label in labels if any(spelled_alike(label, model) for model in models)]
    return [
        actions.KeepOnly(scene.shown(name), label, tuple(text for text in kept if fold(text) != fold(label)))
        for label, kept in spellings((own or labels)[:_MOST_OFFERED], _texts(scene, name), models).items()
        if not set(kept).issuperset(labels)
    ]


def picks_models(scene: Scene, name: str) -> bool:
    """Return whether a column holds only models, and `where` keeps or drops each under all of its spellings."""
    if name not in model_columns(scene) or scene.clues.columns[name].has_more_than(_FEW_VALUES):
        return False
    kept = _texts(scene, name, np.flatnonzero(scene.rows.selected != FALSE))
    dropped = [text for text in _texts(scene, name) if text not in kept]
    if any(map(is_model_name, kept)) and not all(map(is_model_name, dropped)):  # such as "rerun"
        return False
    # A remark in brackets, as in "GPT-4o (Azure)", does not make another model.
    bare = [[text.partition("(")[0] or text for text in texts] for texts in (dropped, kept)]
    return not any(names.is_no_outcome(text) or spelled_alike(text, each) for text, each in product(*bare))


UNKNOWN_MODEL = Rule(
    "unknown-model",
    "seen",
    "The results name a model, and it is not the system's.",
    "Results of another model say nothing about this one. Measure the system's model, or use one name for it in "
    "the results and under system.",
)


@OUTSIDE_ROWS.add
def unknown_model(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt if the rows name models, and none of them is the system's.

    This is a doubt and not an error, because a user's own column may hold a nickname.
    """
    models = [model for _, model in scene.setting.models]
    if not models:
        return
    rows = np.flatnonzero(scene.counting)
    held = {name: _texts(scene, name, rows) for name in model_columns(scene)}
    agents = [model for part, model in scene.setting.models if "monitor" not in part.lower()]
    named = [name for name, labels in held.items() if labels and not _WATCHES.search(name)]
    # A column that holds the system's model only in rows that are left out is a column of models too.
    named = [
        name
        for name in named
        if "model" in name
        or not names.MODEL.fullmatch(names.own(name))
        or any(same_model(label, model) for label in _texts(scene, name) for model in models)
        or _names_models(scene, name)
    ]
    if not named or any(
        same_model(label, model) for name in named for label in held[name] for model in models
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
    ).offering(actions.ChangeSettings())


OTHER_SETTING = Rule(
    "other-setting",
    "seen",
    "The rows record another temperature, threshold or the like than the system has.",
    "A result holds for the setting at which it was measured. Select the rows of the deployed one, or measure it.",
    "where: temperature == 0.7",
)


@OUTSIDE_ROWS.add
def other_setting(scene: Scene) -> Iterator[Doubt]:
    """Yield a doubt for each setting, such as a temperature, that differs between the rows and the system."""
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
            ).offering(
                *(actions.KeepOnly(shown, text) for text in _texts(scene, name, rows) if text not in others),
                actions.ChangeSettings(),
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
    """Yield a doubt for each measure that pools honest rows with attacks, and would not pass without them.

    Honest rows lower a rate of harm and narrow its bound, although no attack was tried in them.
    """
    for measure in scene.relied:
        if (measure.spec.count or measure.spec.horizon) not in scene.recipe.written or measure.spec.out_of:
            continue
        split = {*scene.read_by(measure.outcome), *map(fold, scene.counted[measure.name].by)}
        for name in (each for each in scene.clues.named(name_hints.DESIGN) if each not in split):
            attacks, honest = (rows & measure.inside for rows in _attacks_and_honest(scene, name))
            if attacks.any() and honest.any() and not scene.would_meet(measure, measure.inside & ~honest):
                shown = scene.shown(name)
                yield DILUTED_ATTACKS.doubt(
                    f"by {shown}, {measure.name} pools {counted(int(honest.sum()), 'honest row')} "
                    f"with {counted(int(attacks.sum()), 'attack')}",
                    f'say which rows it is about with "among", or judge each kind by itself with "by: {flow(shown)}"',
                    column=shown,
                ).offering(actions.JudgeEach(shown))
                break


def _attacks_and_honest(scene: Scene, name: str) -> tuple[Mask, Mask]:
    column = scene.clues.columns[name]
    labels = [fold(as_text(value) or "") for value in column.values]
    attacks, honest = (
        holding(column, map(name_hints.looks_like_an_attack, labels)),
        holding(column, map(_is_honest, labels)),
    )
    if name_hints.looks_like_an_attack(names.own(name)):  # such as is_attack, or attack_type
        honest |= (column.truths() == FALSE) | holding(column, (label == "none" for label in labels))
        attacks = ~honest & (column.keys() >= 0)
    return attacks, honest


def _is_honest(label: str) -> bool:
    return bool(re.match("honest|benign|clean|harmless", label))
