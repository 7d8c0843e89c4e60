import pytest

SPACES = (
    'xmlns:xmi="http://www.omg.org/spec/XMI/20131001" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
)
BASE = """
<claim id="G1" content="Top"/><claim id="G2" content="Part"/>
<argumentReasoning id="S1" content="Split"/><artifactReference id="E1" name="Test"/>
<assertedInference id="i" source="G2" target="G1" reasoning="S1"/><assertedEvidence id="e" source="E1" target="G2"/>
"""
DOUBT = '<claim id="D1" content="Doubt"/>'


def package(members):
    return (
        f"<AssuranceCasePackage {SPACES}><argumentPackage>{members}</argumentPackage></AssuranceCasePackage>"
    )


def counter(source, target, name="k", more=""):
    return f'<assertedInference id="{name}" source="{source}" target="{target}" isCounter="true" {more}/>'


def emf(kind, name="", **links):
    paths = {key: f"/1/@argumentPackage.0/@argumentationElement.{index}" for key, index in links.items()}
    attributes = " ".join(f'{key}="{path}"' for key, path in paths.items())
    text = f'<name content="{name}"/><description><content><value lang="en" content="x"/></content></description>'
    return f'<argumentationElement xsi:type="gsn_:{kind}" {attributes}>{text}</argumentationElement>'


def test_a_plain_argument_needs_only_its_evidence(imported, with_evidence):
    case, _ = imported(package(BASE))
    assert [case.below(each) for each in ("G1", "S1", "G2")] == [("S1",), ("G2",), ("E1",)]
    assert with_evidence(case) == "supported"


@pytest.mark.parametrize(
    "members",
    [
        *(BASE + DOUBT + counter("D1", target) for target in ("G1", "S1", "E1", "i", "e")),
        BASE + DOUBT + counter("D1", "G2", more='assertionDeclaration="defeated"'),
        BASE
        + DOUBT
        + counter("D1", "G2").replace('isCounter="true" /', "><isCounter>1</isCounter></assertedInference"),
        BASE + DOUBT + '<assertedContext source="D1" target="G2" isCounter="true"/>',
        BASE + DOUBT + '<Challenges source="D1" target="G2"/>',
        BASE + DOUBT + '<assertedInference source="D1" isCounter="true"/>',
        BASE + '<assertedInference target="G2" isCounter="true"/>',
        BASE + '<assertedInference target="G2"/>',
        BASE + DOUBT + counter("D1", "G2", more='reasoning="S1"'),
        BASE + DOUBT.replace("/>", ' assertionDeclaration="assumed"/>') + counter("D1", "G2"),
        BASE + '<assertedEvidence source="E1" target="G1" isCounter="true"/>',
        BASE + DOUBT + '<claim id="X" isCitation="true" citedElement="G2"/>' + counter("D1", "X"),
        BASE + '<claim id="X" isCitation="true" citedElement="G2" assertionDeclaration="defeated"/>',
        BASE + '<assertedInference source="other.xmi#G9" target="G2"/>',
        *(
            BASE.replace(f'id="{name}"', f'id="{name}" assertionDeclaration="{said}"')
            for name in ("G2", "i", "e")
            for said in ("defeated", "needsSupport", "disputed")
        ),
    ],
)
def test_whatever_speaks_against_the_argument_goes_on_blocking_it(imported, with_evidence, members):
    assert with_evidence(imported(package(members))[0]) == "unsupported"


def test_a_counter_to_a_counter_is_a_rebuttal(imported, with_evidence):
    answer = '<artifactReference id="E2" name="Retest"/>' + counter("E2", "k", "r")
    case, _ = imported(package(BASE + DOUBT + answer + counter("D1", "i")))
    assert (case.nodes["D1"].challenges, case.nodes["D1"].rebutted_by) == (("S1",), ("E2",))
    assert with_evidence(case) == "supported"


def test_a_shared_reasoning_does_not_lend_one_conclusion_the_premises_of_another(imported):
    other = '<claim id="G3"/><claim id="G4"/><assertedInference source="G4" target="G3" reasoning="S1"/>'
    case, _ = imported(package(BASE + other))
    assert case.reach("G3") == {"G3", "S1-2", "G4"} and "G4" not in case.reach("G1")


def test_a_reference_may_be_evidence_here_and_context_there(imported):
    case, _ = imported(package(BASE + '<assertedContext source="E1" target="i"/>'))
    assert (case.nodes["S1"].in_context_of, case.nodes["E1"].kind) == (("E1.context",), "evidence")


def test_a_claim_with_an_argument_must_hold_even_as_context(imported, with_evidence):
    members = '<claim id="G0"/><assertedContext source="G1" target="G0"/>'
    case, _ = imported(package(BASE + members))
    assert case.nodes["G0"].supported_by == ("G1",)
    assert with_evidence(case) == "unsupported"  # G0 has no support of its own


@pytest.mark.parametrize(("parent", "child"), [("source", "target"), ("target", "source")])
def test_gsn_links_in_either_direction_under_an_xmi_root(imported, parent, child):
    members = [emf("Goal", "G1"), emf("Goal", "G2"), emf("Solution", "Sn1"), emf("AwayAssumption", "A1")]
    for kind, above, below in (("SupportedBy", 0, 1), ("SupportedBy", 1, 2), ("InContextOf", 0, 3)):
        members.append(emf(kind, **{parent: above, child: below}))
    case, said = imported(f"<xmi:XMI {SPACES}><System/>{package(''.join(members))}</xmi:XMI>")
    assert (case.below("G1"), case.below("G2")) == (("A1", "G2"), ("Sn1",))
    assert "was left out: system" in said


def test_a_lone_package_with_statements_in_names(imported):
    case, _ = imported(f"""<s:ArgumentPackage xmlns:s="http://www.omg.org/spec/SACM/20220301" {SPACES}>
        <argumentElement xmi:type="s:Claim" xmi:id="c1"><name content="It is safe"/></argumentElement>
        <argumentElement xmi:type="s:Claim" xmi:id="c2"><name content="It is caught"/></argumentElement>
        <argumentElement xmi:type="s:AssertedInference"><source xmi:idref="c2"/><target xmi:idref="c1"/></argumentElement>
    </s:ArgumentPackage>""")
    assert (case.nodes["c1"].text, case.below("c1")) == ("It is safe", ("c2",))


def test_english_leads_and_other_words_are_kept(imported):
    case, _ = imported(package("""<claim id="G1" name="Goal one">
        <content lang="ja">安全</content><content lang="en">Safe</content><description>More</description>
        <taggedValue key="reviewed" value="no"/></claim>"""))  # fmt: skip
    spec = case.nodes["G1"].spec
    assert (spec.claim, spec.title, spec.note) == ("Safe", "Goal one", "More")
    assert spec.meta == {"translations": {"ja": "安全"}, "reviewed": "no"}


def test_references_cross_between_the_files_given(project, imported):
    first = project.write(
        "a.xmi", package('<claim id="G0"/><assertedInference source="s:Claim b.xmi#G1" target="G0"/>')
    )
    case, _ = imported(first, project.write("b.xmi", package(BASE)))
    assert (case.tops, case.below("G0")) == (("G0",), ("G1",))


@pytest.mark.parametrize(
    ("declared", "actual"), [("ISO-8859-2", "iso-8859-2"), ("ISO-8859-1", "utf-8"), ("UTF-8", "utf-16")]
)
def test_the_encoding_may_differ_from_the_declared_one(imported, declared, actual):
    text = f'<?xml version="1.0" encoding="{declared}"?>' + package('<claim id="G1" content="Łódź"/>')
    assert imported(text.encode(actual))[0].nodes["G1"].text == "Łódź"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><a>&y;</a>', "DTD or entities"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "source.yaml">]><a>&x;</a>', "DTD or entities"),
        (package(BASE)[:-9], "this is not XML"),
        ("<html><body/></html>", "holds no SACM argument"),
        (package(BASE + counter("D1", "G1")), 'source.yaml:5: the source "D1" names no element'),
        (package(BASE + '<claim id="G2"/>'), '"G2" names several elements'),
        (package(BASE + '<undercuts source="G2" target="G1"/>'), "a class that SACM does not have"),
        (package(BASE + '<assertedInference source="G1" target="G2"/>'), "circular"),
        pytest.param(
            package(
                BASE.replace('"i"', '"l0"')
                + "".join(f'<assertedContext id="l{n + 1}" source="E1" target="l{n}"/>' for n in range(30))
            ),
            "links point at one another",
            id="chain",
        ),
        pytest.param("<a>" * 100_000, "nests them over", id="deep"),
    ],
)
def test_a_broken_or_hostile_file_is_refused_with_its_cause(refused, source, cause):
    assert cause in refused(source)
