"""The examples that end each command's --help. Each is a purpose, and the words that follow `safetycase`."""

EXAMPLES = {
    "init": {"List the templates": "init", "Start a small case in a new folder": "init minimal my-case"},
    "serve": {"Open the cases in a folder": "serve cases"},
    "columns": {"See what a results file holds": "columns red-team.csv"},
    "schema": {"Write the schema that an editor checks a case with": "schema case -o case.schema.json"},
    "import": {"Make a case from a gsn2x argument": "import index.gsn.yaml -o case.yaml"},
    "run": {
        "Estimate the cost, without calling a model": "run case.yaml --plan",
        "Run one experiment, with a cap on its cost": "run case.yaml red-team --max-cost 50",
    },
    "pin": {
        "Pin all the evidence": "pin case.yaml",
        "Keep evidence after a harmless change": 'pin case.yaml red-team --reason "Same weights, new name"',
    },
    "label": {
        "Draw 150 rows for people to label": "label case.yaml replies --rows 150 -o sheet.csv",
        "Record their answers": 'label case.yaml replies --from sheet.csv --by "Audit team"',
    },
    "calibrate": {"Flag at most 2% of honest work": "calibrate case.yaml red-team --false-alarms 2%"},
    "compare": {
        "Compare two monitors of the system": "compare case.yaml red-team --monitors monitor,keywords"
    },
    "withdraw": {"Set a run aside": 'withdraw case.yaml red-team RUN --reason "The grader was broken"'},
    "check": {
        "Judge a case": "check case.yaml",
        "Show its whole argument, as it will stand on a later day": "check case.yaml --tree --as-of 2028-01-01",
    },
    "explain": {
        "Define a word": "explain defeater",
        "Show a doubt, with an example and its fix": "explain undeclared-unit",
        "Say why a node has its status": "explain case.yaml red-team",
    },
    "rows": {"Read the episodes that the monitor flagged": "rows case.yaml red-team --where flagged"},
    "report": {"Write the report in both formats": "report case.yaml -o report.html -o report.pdf"},
    "graph": {"Draw the argument": "graph case.yaml -o argument.svg"},
    "guard": {"Serve the agent, and log each step in the folder live": "guard case.yaml --log live"},
    "diff": {
        "Compare two files": "diff old.yaml new.yaml",
        "Compare a git revision with the working copy": "diff main cases/agent.yaml",
        "Compare two git revisions": "diff v1.0 HEAD cases/agent.yaml",
    },
    "trend": {
        "Show every margin": "trend case.yaml",
        "Plot one experiment over checkpoints": "trend case.yaml no-cot --by checkpoint -o trend.svg",
    },
    "review": {"Approve for six months": 'review case.yaml --by "Your name" --role lead --expires 6mo'},
    "audit": {
        "See what lapses in the next 30 days": "audit cases --within 30d",
        "See what a new model would invalidate": "audit cases --what-if agent.model=next-model",
    },
    "bundle": {"Pack a case for an auditor": "bundle case.yaml -o case.zip"},
    "verify": {"Check a bundle, and unpack it": "verify case.zip --extract received"},
    "export": {"Write the argument for gsn2x": "export case.yaml --to gsn2x -o case.gsn.yaml"},
}


def epilog(examples: dict[str, str]) -> str:
    """Lay examples out for click, which does not wrap a paragraph that starts with a backspace."""
    lines = [f"  # {purpose}\n  safetycase {words}" for purpose, words in examples.items()]
    return "\n".join(["\b", "Example:" if len(lines) == 1 else "Examples:", *lines])
