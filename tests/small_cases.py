"""Cases in a line or two, for tests that are about one rule."""

import json

from safetycase import assess

DAY = "2026-11-02"  # under the policy below, fresh through 2027-01-31
POLICY = {"max_age": "90d"}


def counts(miss="0/100", require="miss <= 5%", **keys):
    node = {"evidence": "Counts", "counts": {"miss": miss}, "date": DAY, "require": require, **keys}
    return {key: value for key, value in node.items() if value is not None}


def claim(*support, **keys):
    return {"claim": "A claim", **({"supported_by": support} if support else {}), **keys}


def defeater(target, **keys):
    return {"defeater": "A doubt", "challenges": target, **keys}


def answer(target, code):
    accepted = {"by": "Safety team", "date": DAY, "until": "2027-01-15", "reason": "It was looked into"}
    return defeater(target, doubt=code, accepted=accepted)


def codes(result):
    """The codes of one node's doubts."""
    return {doubt.code for doubt in result.doubts}


def doubt_codes(assessment):
    """By node, for the nodes that have any."""
    return {
        node_id: {d.code for d in each.doubts} for node_id, each in assessment.nodes.items() if each.doubts
    }


def write_case(project, argument, name="case.yaml", **header):
    """JSON is YAML."""
    return project.write(name, json.dumps({"policy": POLICY, **header, "argument": argument}, indent=1))


def judged(project, argument, as_of=None, **header):
    return assess(write_case(project, argument, **header), as_of)


def statuses(assessment):
    return {node_id: result.status for node_id, result in assessment.nodes.items()}


def table(project, header, rows, name="rows.csv"):
    lines = [header, *(row if isinstance(row, str) else ",".join(map(str, row)) for row in rows)]
    return project.write(name, "\n".join(lines) + "\n")


def from_rows(project, header, rows, measure=None, require="m <= 50%", **keys):
    """The result of one evidence node, "e", whose measure "m" is taken on these rows."""
    table(project, header, rows)
    node = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "require": require, **keys}
    node |= {"measures": {"m": measure}} if measure else {}
    return judged(project, {"top": claim("e"), "e": node}).nodes["e"]
