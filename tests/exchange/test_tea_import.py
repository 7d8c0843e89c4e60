import json

import pytest


def node(name, kind, *children, **keys):
    return {
        "id": f"id-{name}",
        "type": kind,
        "name": name,
        "description": f"About {name}",
        "children": children,
        **keys,
    }


def nested(*extra, **keys):
    claim = node("P1", "PROPERTY_CLAIM", node("E1", "EVIDENCE", url="https://example.org/e"), *extra, **keys)
    return {
        "version": "1.0",
        "case": {"name": "Name", "description": "Scope"},
        "tree": node("G1", "GOAL", claim),
    }


def flat(*extra):
    elements = [
        {"id": "e", "elementType": "EVIDENCE", "name": "E1", "description": "Test", "parentId": None},
        {"id": "p", "elementType": "PROPERTY_CLAIM", "name": "P1", "description": "Part", "parentId": "g"},
        {"id": "q", "elementType": "PROPERTY_CLAIM", "name": "P2", "description": "Other", "parentId": "g"},
        {"id": "g", "elementType": "GOAL", "name": "G1", "description": "Top", "parentId": None},
    ]
    links = [{"evidenceId": "e", "claimId": claim} for claim in "pq"]
    return {
        "version": "2.0",
        "case": {"name": "Flat"},
        "elements": [*elements, *extra],
        "evidenceLinks": links,
    }


def test_a_url_is_no_source(imported, with_evidence):
    case, _ = imported(nested(), name="case.json")
    spec = case.nodes["E1"].spec
    assert (spec.url, spec.source, case.title, case.spec.note) == (
        "https://example.org/e",
        None,
        "Name",
        "Scope",
    )
    assert with_evidence(case) == "supported"


@pytest.mark.parametrize(
    ("keys", "target"),
    [
        ({"isDefeater": True}, "P1"),
        ({"isDefeater": "true"}, "P1"),
        ({"is_defeater": 1}, "P1"),
        ({"isDefeater": True, "defeatsElementId": "ID-G1"}, "G1"),
        ({"isDefeater": False, "defeatsElementId": "id-E1"}, "E1"),
        ({"isDefeater": True, "defeatsElementId": "deleted"}, "P1"),
        ({"description": "[DEFEATER] It may not hold"}, "P1"),
        ({"isDefeater": True, "type": "EVIDENCE"}, "P1"),
        ({"isDefeater": True, "type": "CONTEXT"}, "P1"),
        ({"isDefeater": True, "inSandbox": True, "children": [node("E2", "EVIDENCE")]}, "P1"),
    ],
)
def test_a_defeater_never_arrives_as_support(imported, with_evidence, keys, target):
    case, _ = imported(nested({**node("D1", "PROPERTY_CLAIM"), **keys}), name="case.json")
    assert (case.nodes["D1"].challenges, case.nodes["P1"].supported_by) == ((target,), ("E1",))
    assert with_evidence(case) == "unsupported"


@pytest.mark.parametrize("status", ["DEFEATED", "NEEDS_SUPPORT"])
def test_a_status_against_a_claim_goes_on_blocking_it(imported, with_evidence, status):
    assert with_evidence(imported(nested(assertionStatus=status), name="case.json")[0]) == "unsupported"


def test_text_attributes_become_nodes(imported):
    context = ["Plain", {"id": "abcdefghij", "name": "Limit", "text": "Misses allowed", "value": "5%"}]
    source = nested(node("A9", "ASSUMPTION"), context=context, assumption="Fair", justification="Usual")
    case, _ = imported(source, name="case.json")
    assert {each: case.nodes[each].text for each in case.nodes["P1"].in_context_of} == {
        "C1": "Plain",
        "C2": "Limit: Misses allowed (5%)",
        "A1": "Fair",
        "J1": "Usual",
        "A9": "About A9",
    }


def test_evidence_is_shared_by_id_and_not_by_name(imported):
    same, namesake = node("E1", "EVIDENCE"), node("E1", "EVIDENCE", id="other")
    case, _ = imported(nested(node("P2", "PROPERTY_CLAIM", same, namesake)), name="case.json")
    assert case.nodes["P2"].supported_by == ("E1", "E1-2")


def test_what_stands_under_evidence_is_not_lost(imported):
    case, _ = imported(nested(node("E2", "EVIDENCE", node("P2", "PROPERTY_CLAIM"))), name="case.json")
    assert case.nodes["P1"].supported_by == ("E1", "E2", "P2")


def test_a_module_is_an_undeveloped_claim(imported):
    case, said = imported(nested(node("M1", "MODULE", moduleReferenceId="abc")), name="case.json")
    assert case.nodes["M1"].spec.undeveloped and "other cases were not read: M1" in said


def test_the_flat_shape(imported):
    doubt = {
        "id": "d",
        "elementType": "PROPERTY_CLAIM",
        "name": None,
        "description": "Doubt",
        "parentId": "p",
    }
    case, _ = imported(flat({**doubt, "isDefeater": True}), name="export.txt")
    assert case.nodes["G1"].supported_by == ("P1", "P2")
    assert case.nodes["P1"].supported_by == case.nodes["P2"].supported_by == ("E1",)
    assert case.nodes["D1"].challenges == ("P1",)


def test_the_legacy_shape_of_lists_joined_by_id(imported):
    def item(name, **keys):
        return {"id": 1, "name": name, "short_description": name, "long_description": "N/A", **keys}

    source = {
        "goals": [item("G1")],
        "property_claims": [item("P1", goal_id=1), item("P2", id=2, goal_id=1, parent_claim_id=1)],
        "evidence": [item("E1", claim_id=2)],
        "context": [item("C1")],
    }
    case, _ = imported(source, name="case.json")
    assert {each: case.below(each) for each in ("G1", "P1", "P2")} == {
        "G1": ("C1", "P1"),
        "P1": ("P2",),
        "P2": ("E1",),
    }
    assert case.nodes["G1"].spec.note is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_as_windows_saves_it(imported, encoding):
    text = json.dumps(nested(description="Sûr"), ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert imported(text.encode(encoding), name="case.json")[0].nodes["P1"].text == "Sûr"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (json.dumps(nested())[:-9], "this is not JSON"),
        ('{"tree": {"isDefeater": true, "isDefeater": false}}', '"isDefeater" twice'),
        (nested(node("X", "REBUTTAL")), 'tree.children[0].children[1] has the type "REBUTTAL"'),
        (nested("text"), "is not an object"),
        (flat({"id": "x", "elementType": "GOAL", "parentId": "gone"}), 'parentId "gone" names no element'),
        (flat({"id": "x", "elementType": "GOAL", "parentId": "x"}), "circular"),
        ({"goals": []}, "has no elements"),
        ("[]", "not a TEA case"),
        pytest.param(f"[{'{},' * 200_000}{{}}]", "over 200,000 JSON objects", id="many"),
        pytest.param("[" * 100_000, "nests too deeply", id="deep"),
    ],
)
def test_a_broken_export_is_refused_with_its_cause(refused, source, cause):
    assert cause in refused(source, name="case.json")
