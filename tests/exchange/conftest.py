import json

import pytest

from safetycase import assess, load


@pytest.fixture
def imported(project):
    """Imports files, or one file's content, as a user would. Returns the case and what was said."""

    def run(*sources, name="source.yaml"):
        if len(sources) == 1 and isinstance(sources[0], str | bytes | dict):
            content = json.dumps(sources[0]) if isinstance(sources[0], dict) else sources[0]
            sources = [project.write(name, content)]
        output = project.folder / f"case-{len(list(project.folder.glob('case-*')))}.yaml"
        result = project.cli("import", *sources, "-o", output)
        assert result.exit_code == 0, result.output
        case = load(output)
        assert assess(case).verdict == "unsupported"
        return case, " ".join(result.stdout.split())

    return run


@pytest.fixture
def refused(project):
    """Returns the complaint, having seen that nothing was written."""

    def run(*sources, name="source.yaml"):
        if len(sources) == 1 and isinstance(sources[0], str | bytes | dict):
            content = json.dumps(sources[0]) if isinstance(sources[0], dict) else sources[0]
            sources = [project.write(name, content)]
        result = project.cli("import", *sources, "-o", "refused.yaml")
        assert result.exit_code == 2, result.output
        assert not (project.folder / "refused.yaml").exists()
        return " ".join(result.stderr.split())

    return run


@pytest.fixture
def with_evidence(project):
    """The verdict once someone has attested all the evidence of an imported case."""

    def run(case):
        attested = "\n    document: https://example.org/r\n    attested: {by: Assessor, date: 2026-11-30}"
        text = case.document.text
        for node, _ in case.evidence():
            assert f"\n  {node.id}:\n" in text
            text = text.replace(f"\n  {node.id}:\n", f"\n  {node.id}:{attested}\n")
        return assess(project.write("attested.yaml", text.encode())).verdict

    return run
