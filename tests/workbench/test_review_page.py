"""What the review page tells someone who has decided before."""


def test_it_shows_the_values_that_changed_since_a_rejection(client, project):
    case = """\
        argument:
          top: {claim: Safe, supported_by: misses}
          misses: {evidence: Missed attacks, counts: {miss: %s}, date: 2026-11-20, require: miss <= %s}
        """
    project.write("case.yaml", case % ("2/200", "5%"))
    project.cli("pin", "case.yaml")
    project.cli("review", "case.yaml", "--by", "A reviewer", "--role", "lead", "--reject")
    project.write("case.yaml", case % ("7/200", "15%"))
    project.cli("pin", "case.yaml")
    assert "limit 5% → 15%, results 2/200 → 7/200" in client.get("/review").text
