import pytest

BASE = """
G1: {text: Top, supportedBy: G2, inContextOf: C1}
C1: {text: Scope}
G2: {text: Part, supportedBy: Sn1}
Sn1: {text: Test}
"""


def test_a_plain_argument_needs_only_its_evidence(imported, with_evidence):
    case, _ = imported(BASE)
    assert list(case.nodes) == ["G1", "C1", "G2", "Sn1"]
    assert with_evidence(case) == "supported"


@pytest.mark.parametrize(
    "source",
    [
        BASE + "CG1: {text: Doubt, challenges: G2}",
        BASE + "CSn1: {text: Doubt, challenges: C1}",
        BASE + "CG1: {text: Doubt, challenges: Sn1 -> G2}",
        BASE + "CG1: {text: Doubt, challenges: G1->C1}",
        BASE + "CG1: {text: Doubt, challenges: G2, supportedBy: CSn1}\nCSn1: {}",
        BASE + "CG1: {text: Doubt, challenges: G2, defeated: true, defeatedRelation: G2}",
        BASE + "CG1: {text: Doubt, Challenges: G2}",
        BASE + "CG1: {text: Doubt}",
        BASE + "CG1: {challenges: G2, supportedBy: CSn1}\nCSn1: {}\nCSn2: {challenges: CG1 -> CSn1}",
        BASE + "CG1: {challenges: G2, supportedBy: CSn1}\nCSn1: {}\nCSn2: {challenges: CG1}",
        BASE + "CG1: {challenges: G2}\nCSn2: {challenges: CG1}\nCSn3: {challenges: CSn2}",
        BASE + "CG1: {challenges: G2}\nCSn2: {challenges: CG1, defeated: true}",
        BASE + "CG1: {challenges: G2}\nCSn2: {challenges: CG1, defeatedRelation: CG1}",
        BASE.replace("Part,", "Part, defeated: true,") + "CG1: {challenges: G2}\nCSn2: {challenges: CG1}",
        BASE.replace("supportedBy: Sn1", "supportedBy: [Sn1, CSn1]") + "CSn1: {text: Doubt}",
        BASE.replace("supportedBy: Sn1", "supportedBy: CSn1") + "CSn1: {text: Doubt}",
        BASE.replace("Test", "Test, defeated: true"),
        BASE.replace("Test", "Test, Defeated: true"),
        BASE.replace("Scope", "Scope, defeated: yes"),
        BASE.replace("Part,", "Part, defeatedRelation: Sn1,"),
    ],
)
def test_whatever_speaks_against_the_argument_goes_on_blocking_it(imported, with_evidence, source):
    assert with_evidence(imported(source)[0]) == "unsupported"


@pytest.mark.parametrize("target", ["CG1", "CG1 -> G2", "G2 -> CG1"])
def test_a_challenge_to_a_challenge_is_a_rebuttal(imported, with_evidence, target):
    case, _ = imported(f"{BASE}CG1: {{text: Doubt, challenges: G2}}\nCSn1: {{challenges: {target}}}")
    assert (case.nodes["CG1"].rebutted_by, case.nodes["CSn1"].kind) == (("CSn1",), "evidence")
    assert with_evidence(case) == "supported"


def test_types_come_from_the_first_matching_prefix_unless_stated(imported):
    case, _ = imported("""
        top: {nodeType: Goal, supportedBy: Sol1, inContextOf: Claim1}
        Sol1: {supportedBy: Sn 1}
        Sn 1: {text: "1.10"}
        Claim1:
    """)
    found = {node.id: (node.kind, node.text) for node in case.nodes.values()}
    assert found == {
        "top": ("claim", "top"),
        "Claim1": ("context", "Claim1"),
        "Sol1": ("strategy", "Sol1"),
        "Sn-1": ("evidence", "1.10"),
    }


def test_layers_are_kept_and_a_near_miss_is_named(imported):
    case, said = imported(
        "G1: {text: Top, risk: {level: 3}, SupportedBy: G2, charWrap: 20, url: 'https://x.org'}"
    )
    assert case.nodes["G1"].spec.meta == {"risk": {"level": "3"}, "SupportedBy": "G2"}
    assert case.nodes["G1"].spec.url == "https://x.org"
    assert 'may mean "supportedBy": G1' in said and "left out: charWrap" in said


def test_a_module_reached_by_two_paths_is_read_once(project, imported):
    project.write("lib/a.yaml", "module: {name: A, uses: [c.yaml]}\nG2: {supportedBy: Sn1}")
    project.write("lib/c.yaml", "Sn1: {}")
    case, _ = imported(
        "module: {name: M, brief: Title, uses: [lib/a.yaml, lib/c.yaml]}\nG1: {supportedBy: G2}"
    )
    assert (case.title, case.nodes["G2"].spec.meta, len(case.nodes)) == ("Title", {"module": "A"}, 3)


def test_a_module_with_no_name_is_extended_by_its_path(project, imported):
    base = project.write("dir/base.gsn.yaml", "G1: {undeveloped: true}")
    extends = "module: {name: X, extends: [{module: dir_base_gsn_yaml, develops: {G1: [Sn1]}}]}\nSn1: {}"
    case, _ = imported(base, project.write("x.yaml", extends))
    assert case.nodes["G1"].supported_by == ("Sn1",)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("G1: {}\nE1: {}", 'source.yaml:2:1: error[node-kind]: "E1" is of no type'),
        ("G1: {supportedBy: G2}\nG2: {supportedBy: G1}", "circular, through G1, G2"),
        ("G1: {}\nCG1: {challenges: CG2}\nCG2: {challenges: CG1}", "circular, through CG1, CG2"),
        ("G1: {supportedBy: G1}", "circular"),
        ("G1:\n  supportedBy: G2, G3\nG2: {}\nG3: {}", "square brackets"),
        ("G1: {supportedBy: C1}\nC1: {}", 'cannot be supported by the context "C1"'),
        ("G1: {supportedBy: Sn1, undeveloped: true}\nSn1: {}", "undeveloped but has support"),
        ("G1: {}\nG2: {challenges: G1}", "no counter element"),
        ("G1: {}\nG2: {}\nCG1: {challenges: G1 -> G2}", "are not linked"),
        ("G1: {defeated: perhaps}", "neither true nor false"),
        ("G1: {defeated: true, defeated: false}", "given twice"),
        ("S1: {}", "no goal at its top"),
        ("module: {name: A, uses: [gone.yaml]}\nG1: {}", "there is no file gone.yaml"),
        ("argument: {top: {claim: x}}", "already a case"),
        (b"PK\x03\x04", "is not text"),
    ],
)
def test_an_invalid_file_is_refused_with_its_cause(refused, source, cause):
    assert cause in refused(source)


def test_import_overwrites_nothing(project):
    project.write("source.yaml", BASE)
    project.write("case.yaml", "mine")
    (project.folder / "link.yaml").symlink_to("elsewhere.yaml")
    for name in ("case.yaml", "source.yaml", "link.yaml"):
        result = project.cli("import", "source.yaml", "-o", name)
        assert result.exit_code == 2 and "overwrites nothing" in result.stderr
    assert (project.folder / "case.yaml").read_text() == "mine"
    assert not (project.folder / "elsewhere.yaml").exists()


def test_the_case_reads_as_a_person_would_write_it(imported):
    case, _ = imported(
        BASE + f'Sn2: {{text: {"word " * 25}}}\nG0: {{text: "a \\nb", supportedBy: [G1, Sn2]}}'
    )
    assert case.document.text.partition("argument:\n")[2] == (
        "  G0:\n    claim: |-\n      a\n      b\n    supported_by: [G1, Sn2]\n\n"
        "  G1:\n    claim: Top\n    in_context_of: C1\n    supported_by: G2\n\n"
        "  C1:\n    context: Scope\n\n"
        "  G2:\n    claim: Part\n    supported_by: Sn1\n\n"
        "  Sn1:\n    evidence: Test\n\n"
        f"  Sn2:\n    evidence: >-\n      {'word ' * 17}word\n      {'word ' * 6}word\n"
    )


def test_a_name_cannot_break_out_of_the_comment_that_mentions_it(imported):
    case, _ = imported('G1: {text: Top, "x\\npolicy: {confidence: 51%}\\u2028owner: x": 1}')
    assert (case.policy.confidence, case.owner) == (0.95, None)
