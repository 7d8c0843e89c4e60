"""What a page calls the measures, settings and statistical terms that the case file and the terminal name."""

import re

from safetycase.case.evidence_schema import requirements_of
from safetycase.measures.g_mean import G_MEAN2
from safetycase.verdict.assessment import Assessment

RUN_ID = re.compile(r"\b(\d{4})(\d\d)(\d\d)-\d{6}-[0-9a-f]{4}\b")
_G_MEAN = "combined detection score"
_TERMS = {"stratum": "group", "strata": "groups", "g-mean²": _G_MEAN}
_TERM = re.compile(rf"(?<![\w\"“-])({'|'.join(_TERMS)})(?![\w\"”-])")
_COMPARISONS = {"<=": "at most", ">=": "at least"}
_COMPARISON = re.compile(r"(?<= )[<>]=(?= -?[\d.])")
_SETTINGS = {
    "base_url": "server address",
    "api_key_env": "key variable",
    "max_tokens": "longest reply in tokens",
    "retry_for": "time to keep retrying",
    "concurrency": "requests at a time",
}
_SETTING = re.compile(r"(?<![\w./-])(system\.)?([a-z][\w-]*)(?:\.([a-z]\w*))?(?![\w/-]|\.\w)")
# The key of an experiment's file, in a sentence that says how it has changed since a run.
_EXPERIMENT_KEY = re.compile(r"(?<=[Tt]he experiment)'s (\S+)(?= (?:was |has changed|\())")


def measure_name(name: str) -> str:
    return _G_MEAN if name == G_MEAN2 else re.sub(r"\bcot\b", "CoT", name.replace("_", " ").strip())


def setting_name(field: str) -> str:
    return _SETTINGS.get(field) or field.replace("_", " ")


def _experiment_setting(found: re.Match[str]) -> str:
    """Word a key such as arms.filler.tokens as: setting “tokens” for the group “filler”."""
    keys, group = found[1].split("."), ""
    if keys[0] == "arms" and len(keys) > 1:
        keys, group = keys[2:], f"group “{measure_name(keys[1])}”"
    if not keys:
        return f"’s {group}"
    return f"’s setting “{': '.join(map(setting_name, keys))}”" + (f" for the {group}" if group else "")


def in_plain_words(text: str, assessment: Assessment | None) -> str:
    """Reword the names of measures and settings and the statistical terms in the tool's own text."""
    parts = assessment.case.system.parts if assessment else {}

    def setting(found: re.Match[str]) -> str:
        prefix, part, field = found.groups()
        if not (prefix or (field and field in parts.get(part, ()))):
            return found[0]
        return f"the {part.replace('_', ' ')}" + (f"’s {setting_name(field)}" if field else "")

    text = _SETTING.sub(setting, _EXPERIMENT_KEY.sub(_experiment_setting, text))
    text = _TERM.sub(lambda found: _TERMS[found[0]], text)
    text = re.sub(r"\bover ([\d,]+) unit(s?)\b", r"in \1 sample\2", text).replace('rate "rate"', "rate")
    text = re.sub(r"(?<=\bneeds )[<>]=", lambda found: _COMPARISONS[found[0]], text)
    text = re.sub(r"\bα(?=\s=)", "Error budget", text).replace("gets less α", "gets a smaller error budget")
    measures = _measures(assessment) if assessment and "_" in text else set()
    return re.sub(r"\w+", lambda found: measure_name(found[0]) if found[0] in measures else found[0], text)


def finding_in_words(text: str, assessment: Assessment) -> str:
    """Reword a result as `in_plain_words` does, and its limit too. A hint keeps its signs, since they are typed."""
    return _COMPARISON.sub(lambda found: _COMPARISONS[found[0]], in_plain_words(text, assessment))


def _measures(assessment: Assessment) -> set[str]:
    """Return the names of the case's measures, with those of evidence that could not be counted."""
    required = {each.measure for _, spec in assessment.case.evidence() for each in requirements_of(spec)}
    return {G_MEAN2, *required}.union(*(result.measures for result in assessment.nodes.values()))
