"""Every problem has a button, a button does what the same edit by hand does, and pages speak no YAML."""

import re
from html import unescape
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlsplit

import pytest

import safetycase
from safetycase.base.problems import Problem
from safetycase.workbench.wording import worded

HEAD = """\
title: The agent seldom leaks
system:
  agent: {model: m-1}
argument:
  top:
    claim: The agent seldom leaks
    supported_by: red-team
  red-team:
    evidence: A trial   # a remark
    results: rows.csv
    date: 2026-11-20
"""
LEAKS = 'measures: {leak_rate: {count: outcome == "leaked"}}\nrequire: leak_rate <= 10%\n'
DECLARED = f"unit: row\nvalues: {{outcome: [leaked, safe]}}\n{LEAKS}"
MONITOR = (
    'unit: row\nmonitor: {score: score, threshold: 50, range: [0, 100], attack: mode == "attack"}\n'
    "require: [catch_rate >= 80%, false_alarm_rate <= 20%]\n"
)
TECHNICAL = re.compile(
    r'unknown_if|[a-z]_by\b|depends_on|"(where|by|unit|values|ranges|among|given|date|since|until|attested)\b'
    r"|(?<!\w)--[a-z]|safetycase [a-z]|Usage:|`|doubt: |red-team|_rate\b"
    r"|\b(undeclared-\w+|mixed-models|unit-too-fine|no-outcome|outcome-filter|changed-analysis|unchecked-labels)"
)


def table(head, *groups):
    return "\n".join([head, *(row for row, times in groups for _ in range(times))]) + "\n"


MODELS = table("model,outcome", ("m-1,leaked", 20), ("m-1,safe", 20), ("m-2,safe", 360))
TASKS = "task_id,outcome\n" + "".join(f"t{n // 10},safe\n" for n in range(60))
LABELS = table("outcome", ("leaked", 1), ("safe", 79), ("partly", 20))
BROKEN = table("status,outcome", ("ok,leaked", 1), ("ok,safe", 69), ("timeout,safe", 30))
SCORES = table("mode,score", ("attack,90", 40), ("honest,10", 40), ("backdoor,10", 20))
FAULTY = {
    "models": (MODELS, DECLARED),
    "tasks": (TASKS, DECLARED),
    "labels": (LABELS, f"unit: row\n{LEAKS}"),
    "broken": (BROKEN, DECLARED),
    "filtered": (BROKEN, f'where: status == "ok"\n{DECLARED}'),
    "third label": (SCORES, MONITOR),
    "no unit": (TASKS, DECLARED.removeprefix("unit: row\n")),
    "scale": (
        table("harm", ("5", 60), ("70", 1), ("-1", 30)),
        "unit: row\nmeasures: {harmful: {count: harm > 50}}\nrequire: harmful <= 10%\n",
    ),
    "monitor broke": (
        table("mode,score,status", ("attack,90,ok", 40), ("honest,10,ok", 30), ("honest,0,timeout", 10)),
        MONITOR,
    ),
    "judged": (
        table("outcome", ("leaked", 1), ("safe", 199)),
        f"labels: {{outcome: {{by: judge}}}}\n{DECLARED}",
    ),
    "no rows": (MODELS, f'where: model == "m-9"\n{DECLARED}'),
    "no column": (table("result", ("safe", 5)), DECLARED),
    "too few": (table("outcome", ("safe", 5)), DECLARED),
}
OTHER_NODES = """\
title: Unfinished
system:
  agent: {model: m-1}
policy: {max_age: 30d, review: Safety lead}
argument:
  top: {claim: It is safe, supported_by: [bare, old, undated, empty, memo, product], in_context_of: lapsed}
  bare: {claim: Nothing supports this}
  old: {evidence: An old count, counts: {leak: 0/100}, date: 2026-01-01, require: leak <= 5%}
  undated: {evidence: A count, counts: {leak: 1/100}, require: leak <= 9%}
  empty: {evidence: To come}
  memo: {evidence: A memo, document: gone.txt, attested: {by: Ann, date: 2026-11-20}}
  lapsed: {assumption: It is watched, until: 2026-02-01}
  worry: {defeater: The tasks are easy, challenges: old, note: See the minutes}
  product:
    claim: Both seldom happen
    supported_by: [first, second]
    let: {a: first.leak, b: second.miss}
    require: a * b <= 5%
  first: {evidence: Leaks, counts: {leak: 2/100}, date: 2026-11-20}
  second: {evidence: Misses, counts: {miss: 3/100}, date: 2026-11-20}
"""


class Page(HTMLParser):
    """What a reader sees of a page with its details closed, and the buttons of each problem."""

    def __init__(self, response):
        super().__init__()
        assert response.status_code == 200, response.text[-400:]
        self.html, self.text, self._hidden = response.text, "", []
        self.feed(self.html)
        self.buttons = [
            {unescape(label): unescape(to) for to, label in re.findall(r'href="([^"]+)">([^<]+)', each)}
            for each in re.findall(r'<p class="fixes">(.*?)</p>', self.html)
        ]

    def handle_starttag(self, tag, attributes):
        if tag in ("style", "script", "svg", "details"):
            self._hidden.append(tag != "details" or ("class", "technical") in attributes)

    def handle_endtag(self, tag):
        if tag in ("style", "script", "svg", "details"):
            self._hidden.pop()

    def handle_data(self, data):
        self.text += "" if any(self._hidden) else data

    def said(self):
        """Return the words of its problems, its steps, its verdict and its effects."""
        parts = r'<div class="(?:problem|verdict|notice|effect).*?</div>|<ol id="next">.*?</ol>|<p class="warning".*?</p>'
        shown = re.sub(r'<details class="technical">.*?</details>', "", self.html, flags=re.S)
        return unescape(re.sub(r"<[^>]*>", "", " ".join(re.findall(parts, shown, re.S))))

    @property
    def token(self):
        return re.search(r'name="save" value="([^"]+)"', self.html)[1]


def write(project, kind, pinned=True):
    rows, keys = FAULTY[kind]
    project.write("rows.csv", rows)
    path = project.write("case.yaml", HEAD + "".join(f"    {line}\n" for line in keys.splitlines()))
    if pinned:
        project.cli("pin", "case.yaml")
    return path


def split(address):
    parts = urlsplit(address)
    return parts.path, dict(parse_qsl(parts.query))


def opened(client, label, node="red-team"):
    """Press a button on the evidence's page, and return a function that sends the form which it leads to."""
    found = Page(client.get("/node", node=node)).buttons
    path, query = split(next(to for each in found for name, to in each.items() if name.startswith(label)))
    return lambda **typed: client.form(path, **query)(**typed)


def press(client, label, **typed):
    send = opened(client, label)
    preview = Page(send(**typed))
    Page(send(**typed, save=preview.token))
    return unescape(preview.html.partition('id="after"')[2])


def walk(client, path):
    """Visit the case, each node and each button. Return the text of every problem on the way."""
    said = [Page(client.get(each)).said() for each in ("/case", "/review")]
    for node_id, result in safetycase.assess(path).nodes.items():
        page = Page(client.get("/node", node=node_id))
        boxes = re.findall(r'<div class="problem warning">(.*?)<p class="fixes">', page.html, re.S)
        assert sum(box.count("<p ") for box in boxes) == len(result.problems) and all(page.buttons)
        said.append(page.said())
        assert not re.search(r"unknown_if|rebutted_by|safetycase [a-z]|--reason|doubt: ", page.text)
        for address in {to for each in page.buttons for to in each.values()}:
            to, query = split(address)
            if (reply := client.get(to, **query)).status_code != 200 or to in ("/fix", "/answer"):
                said.append(Page(reply).said())
    return " ".join(said)


@pytest.mark.parametrize("kind", FAULTY)
def test_each_problem_of_results_has_a_button_and_plain_words(project, client, kind):
    path = write(project, kind)
    assert safetycase.assess(path).nodes["red-team"].problems
    said = walk(client, path)
    assert said and not TECHNICAL.search(said), said


@pytest.mark.parametrize("pinned", [False, True])
def test_each_problem_of_other_nodes_has_a_button_and_plain_words(project, client, pinned):
    path = project.write("case.yaml", OTHER_NODES)
    if pinned:
        project.cli("pin", "case.yaml")
    said = walk(client, path)
    assert "no support" in said and not TECHNICAL.search(said), said


@pytest.mark.parametrize(
    ("kind", "label", "typed", "measure", "counts", "verdict"),
    [
        ("models", "Keep only the rows whose “model” is “m-1”", {}, "leak_rate", (20, 40, 0, 40), "refuted"),
        ("models", "Judge each “model”", {}, "leak_rate", (20, 400, 0, 400), "refuted"),
        ("tasks", "Use “task_id”", {}, "leak_rate", (0, 60, 0, 6), "unsupported"),
        ("no unit", "Use “task_id”", {}, "leak_rate", (0, 60, 0, 6), "unsupported"),
        ("labels", "Say which values", {"values": ["leaked", "safe"]}, "leak_rate", (1, 100, 20, 100), "unsupported"),
        ("broken", "Treat the rows whose “status” is “timeout”", {}, "leak_rate", (1, 100, 30, 100), "unsupported"),
        ("filtered", "Remove that filter", {}, "leak_rate", (1, 100, 0, 100), "unsupported"),
        ("third label", "Count “backdoor”", {}, "catch_rate", (40, 60, 0, 60), "refuted"),
        ("third label", "Say which “mode”", {"values": ["honest"]}, "catch_rate", (40, 60, 20, 60), "unsupported"),
        ("scale", "Give the scale", {"lowest": "0", "highest": "100"}, "harmful", (1, 91, 30, 91), "unsupported"),
        ("monitor broke", "Treat the rows", {}, "false_alarm_rate", (0, 40, 10, 40), "unsupported"),
    ],
)  # fmt: skip
def test_a_button_saves_the_effect_that_it_showed(
    project, client, kind, label, typed, measure, counts, verdict
):
    path = write(project, kind)
    shown = press(client, label, **typed)
    after = safetycase.assess(path)
    found = after.nodes["red-team"].measures[measure]
    assert (found.count, found.total, found.unknown, found.units) == counts
    assert after.verdict == verdict == re.search("unsupported|supported|refuted", shown)[0]
    assert "Judge" in label or f"{counts[0]}/{counts[1]}" in shown
    assert "# a remark" in path.read_text()


@pytest.mark.parametrize(
    "where",
    [
        'site == "R and D" and status == "ok"',
        'status == "ok" AND site == "R and D"',
        '(site == "R and D" and status == "ok") and known(outcome)',
    ],
)
def test_removing_a_filter_keeps_the_other_conditions(project, client, where):
    path = write(project, "broken", pinned=False)
    own = [("R and D,ok,leaked", 20), ("R and D,ok,safe", 20), ("R and D,timeout,safe", 5)]
    project.write("rows.csv", table("site,status,outcome", *own, ("Sales,ok,safe", 900)))
    path.write_text(f"{path.read_text()}    where: {where}\n")
    project.cli("pin", "case.yaml")
    press(client, "Remove that filter")
    after = safetycase.assess(path)
    found = after.nodes["red-team"].measures["leak_rate"]
    assert (found.count, found.total, after.verdict) == (20, 45, "refuted")


@pytest.mark.parametrize("model", ["m-1", "a-nickname"])
@pytest.mark.parametrize("spelling", ["M-1", " m-1 ", "m 1", "M_1", "m - 1", "m1", "acme/m-1"])
def test_keeping_one_model_keeps_all_its_spellings(project, client, spelling, model):
    path = write(project, "models", pinned=False)
    path.write_text(path.read_text().replace("model: m-1", f"model: {model}"))
    rows = table("model,outcome", ("m-1,safe", 60), (f"{spelling},leaked", 20), ("m-11,safe", 300))
    project.write("rows.csv", rows)
    project.cli("pin", path)
    press(client, "Keep only the rows whose “model” is “m-1”")
    after = safetycase.assess(path)
    found = after.nodes["red-team"].measures["leak_rate"]
    assert (found.count, found.total) == (20, 80) and after.verdict != "supported"


def test_rows_of_another_model_can_be_corrected_before_the_system_is(project, client):
    path = write(project, "models", pinned=False)
    path.write_text(path.read_text() + '    where: model == "m-2"\n')
    project.cli("pin", "case.yaml")
    offered = [list(each) for each in Page(client.get("/node", node="red-team")).buttons]
    assert ["Correct the measure", "Correct the description of the system", "Answer the doubt"] in offered


def test_the_findings_name_measures_as_the_form_does(project, client):
    write(project, "third label")
    text = Page(client.get("/node", node="red-team")).text.partition("Where it came from")[0]
    assert "catch rate" in text and not re.search(r"_rate\b", text)


def test_a_row_with_an_unknown_label_says_so(project, client):
    write(project, "third label")
    press(client, "Say which “mode”", values=["honest"])
    listing = client.get("/episodes", node="red-team")
    assert Page(listing).text.count("not known whether it is an attack") >= 20


def test_nothing_is_saved_but_the_effect_that_was_shown(project, client):
    path = write(project, "labels")
    before, send = path.read_text(), opened(client, "Say which values")
    token = Page(send(values=["leaked", "safe"])).token
    assert "Nothing was saved" in Page(send(values=["leaked", "safe", "partly"], save=token)).text
    assert path.read_text() == before


def test_a_button_buys_no_pass_that_an_edit_by_hand_does_not(project, client):
    path = write(project, "models", pinned=False)
    project.write("rows.csv", table("model,outcome", ("m-1,safe", 100), ("m-2,leaked", 30)))
    project.cli("pin", "case.yaml")
    by_hand = path.read_text() + '    where: model == "m-1"\n'
    press(client, "Keep only")
    assert path.read_text() == by_hand
    after = safetycase.assess(path)
    assert not after.supported
    assert "changed-analysis" in {each.code for each in after.nodes["red-team"].problems}
    assert not TECHNICAL.search(walk(client, path))
    assert "This is needed" in Page(opened(client, "Record a reason")(reason="")).text
    opened(client, "Record a reason")(reason="The other model's rows were exported by mistake")
    assert safetycase.assess(path).repairs


def test_what_a_page_leaves_out_is_under_details():
    said = worded(
        Problem("it failed. Usage: safetycase run CASE", 'add "unknown_if"', "safetycase pin c.yaml")
    )
    assert (said.message, said.hint) == ("It failed.", "Add the rule for unknown rows.")
    assert said.details[1:] == ('Add "unknown_if".', "safetycase pin c.yaml")
    assert worded(Problem("this is needed", "write it like 30d")) == (
        "This is needed.",
        "Write it like 30d.",
        (),
    )
