"""The registry of lint rules. A rule is one small function that yields diagnostics."""

from collections.abc import Callable, Iterable

from safetycase.base.diagnostics import Diagnostic
from safetycase.case import component_keys, evidence_rules, formula_rules, structure_rules
from safetycase.case.model import Case

Rule = Callable[[Case], Iterable[Diagnostic]]

RULES: tuple[Rule, ...] = (
    structure_rules.support,
    structure_rules.strategies,
    structure_rules.defeaters,
    structure_rules.system_fields,
    component_keys.misspelt_keys,
    structure_rules.overridden,
    evidence_rules.sources,
    evidence_rules.means,
    evidence_rules.requirements,
    evidence_rules.unrequired,
    evidence_rules.dependencies,
    evidence_rules.expiry,
    formula_rules.names,
    formula_rules.units,
    formula_rules.terms,
    formula_rules.horizons,
    formula_rules.vacuous,
)
# These judge the graph as a whole, so while a link is broken they would only echo that.
WHOLE_GRAPH_RULES: tuple[Rule, ...] = (structure_rules.tops, structure_rules.unused, formula_rules.beneath)


def lint(case: Case, *, linked: bool) -> list[Diagnostic]:
    return [diagnostic for rule in RULES + (WHOLE_GRAPH_RULES if linked else ()) for diagnostic in rule(case)]
