from safetycase import load
from tests.small_cases import claim, counts, defeater, write_case


def test_the_nodes_above_one_are_found_by_every_link_or_by_those_named(project):
    argument = {
        "top": claim("sub", "e", in_context_of="scope"),
        "sub": claim("e"),
        "d": defeater(["sub", "top"], rebutted_by="e"),
        "scope": {"context": "Scope"},
        "e": counts(),
    }
    case = load(write_case(project, argument))
    assert {node: case.above(node) for node in argument} == {
        "top": (),
        "sub": ("top",),
        "d": ("top", "sub"),
        "scope": ("top",),
        "e": ("top", "sub", "d"),
    }
    assert (case.above("e", "supported_by"), case.above("e", "rebutted_by")) == (("top", "sub"), ("d",))
    assert case.above("scope", "supported_by", "rebutted_by") == ()
