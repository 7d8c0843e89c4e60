"""Other people's files, against the counts and the validity that their own tools give."""

import json
from collections import Counter

import jsonschema
import pytest
import yaml

INVALID = {
    "tests/circle1.yaml": "in a circle",
    "tests/circle2.yaml": "in a circle",
    "tests/circle3.yaml": "in a circle",
    "tests/empty.yaml": "is empty",
    "tests/invalid1.yaml": "not a mapping",
    "tests/invalid2.yaml": '"module" is given twice',
    "tests/issue472.yaml": "has no elements",
    "examples/template/template.gsn.yaml tests/inval1_instance.gsn.yaml": '"bad_mod" is not among the files',
    "examples/template/template.gsn.yaml tests/inval2_instance.gsn.yaml": 'has no element "G2"',
    "examples/template/template.gsn.yaml tests/inval3_instance.gsn.yaml": 'has no element "G3"',
    "examples/template/template.gsn.yaml tests/inval4_instance.gsn.yaml": '"G4" is not undeveloped',
    "examples/modular/index.gsn.yaml examples/modular/sub2.gsn.yaml": '"G1" is already an element',
}
TOGETHER = {
    "examples/template/template.gsn.yaml examples/template/instance.gsn.yaml": 6,
    "tests/issue391_1.yaml tests/issue391_2.yaml": 3,
    "examples/modular/index.gsn.yaml": 8,
    "examples/modular/sub3.gsn.yaml examples/modular/index.gsn.yaml examples/modular/sub1.gsn.yaml": 8,
}


def kinds(case):
    return Counter(node.kind for node in case.nodes.values())


@pytest.mark.parametrize(("names", "cause"), INVALID.items())
def test_what_gsn2x_rejects_is_refused_with_its_cause(shared_data, refused, names, cause):
    assert cause in refused(*(shared_data / "cases/gsn2x" / name for name in names.split()))


@pytest.mark.parametrize(("names", "elements"), TOGETHER.items())
def test_modules_join_into_one_argument(shared_data, imported, names, elements):
    case, _ = imported(*(shared_data / "cases/gsn2x" / name for name in names.split()))
    assert (len(case.nodes), len(case.tops)) == (elements, 1)


def test_every_other_gsn2x_file_keeps_its_elements(shared_data, imported):

    folder = shared_data / "cases/gsn2x"
    spoken_for = {folder / name for names in (*INVALID, *TOGETHER) for name in names.split()}
    rest = sorted(set(folder.rglob("*.yaml")) - spoken_for)
    assert len(rest) > 20
    for path in rest:
        case, _ = imported(path)
        kept = {*case.nodes, *(node.spec.title for node in case.nodes.values())}
        assert set(yaml.safe_load(path.read_text("utf-8"))) - {"module"} <= kept, path


@pytest.mark.parametrize(
    ("name", "goals_and_claims", "strategies", "evidence", "defeaters"),
    [
        ("design-reference-case", 1 + 10, 3, 9, 0),
        ("stage-7-complete", 1 + 6, 3, 4, 0),
        ("stage-1-goal", 1, 0, 0, 0),
        ("model-verification-validation", 8 + 24 - 1, 16, 23, 1),
    ],
)
def test_tea_exports(shared_data, imported, name, goals_and_claims, strategies, evidence, defeaters):
    found = kinds(imported(shared_data / f"cases/tea/nested/{name}.json")[0])
    expected = [goals_and_claims, strategies, evidence, defeaters]
    assert [found[kind] for kind in ("claim", "strategy", "evidence", "defeater")] == expected


def test_the_real_tea_defeater_challenges_its_target_and_not_its_parent(shared_data, imported):
    case, _ = imported(shared_data / "cases/tea/nested/model-verification-validation.json")
    assert case.nodes["D2"].challenges == ("S2.1",)
    assert not any("D2" in node.supported_by for node in case.nodes.values())


@pytest.mark.parametrize(
    ("name", "elements"), [("report-it", 40), ("synthetic-data-quality", 13), ("template-minimal-2022", 6)]
)
def test_legacy_tea_exports(shared_data, imported, name, elements):
    case, _ = imported(shared_data / f"cases/tea/legacy/{name}.json")
    assert len(case.reach(*case.tops)) == len(case.nodes) == elements


@pytest.mark.parametrize(
    ("name", "claims", "reasonings", "references", "references_as_context"),
    [
        ("mobstr/mobstr-safetycase.integration", 34, 9, 12, 0),
        ("deis-etcs/etcs.model", 9, 5, 7, 3),
        ("assurance-forge/safety-case-sanitized-strict.sacm.xml", 133, 29, 109, 25),
        ("assurance-forge/sacm_example_core_argument.xml", 4, 1, 3, 1),
        ("assurance-forge/sample.sacm.xml", 4, 2, 2, 0),
    ],
)
def test_sacm_files(shared_data, imported, name, claims, reasonings, references, references_as_context):
    found = kinds(imported(shared_data / "cases/sacm" / name)[0])
    stated = sum(found[kind] for kind in ("claim", "assumption", "justification", "context"))
    assert stated - references_as_context == claims
    assert (found["strategy"], found["evidence"] + references_as_context) == (reasonings, references)


def test_gsn_on_sacm_runs_from_parent_to_child(shared_data, imported):
    case, _ = imported(shared_data / "cases/sacm/sysmline/EasyExample.assurancecase")
    expected = {"claim": 8, "strategy": 2, "evidence": 4, "context": 6, "assumption": 1, "justification": 1}
    assert kinds(case) == expected
    assert case.tops == ("G1",)
    assert case.nodes["G4"].supported_by == ("Sn1",)


def test_exports_of_real_arguments_fit_the_published_tea_schema(shared_data, imported, project):
    schema = json.loads((shared_data / "cases/tea/json-schema-v1.0.json").read_text())
    for name in ("gsn2x/examples/dialectic/second.gsn.yaml", "sacm/assurance-forge/sample.sacm.xml"):
        case, _ = imported(shared_data / "cases" / name)
        assert project.cli("export", case.path, "--to", "tea", "-o", "out.json").exit_code == 0
        exported = json.loads((project.folder / "out.json").read_text())
        jsonschema.validate(exported, schema, format_checker=jsonschema.FormatChecker())
