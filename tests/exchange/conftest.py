import json

import pytest

from safetycase import assess, load


def as_files(project, sources, name):
    if not isinstance(content := sources[0], str | bytes | dict):
        return sources
    return [project.write(name, json.dumps(content) if isinstance(content, dict) else content)]


@pytest.fixture
def imported(project):
    """Imports files, or one file's content, as a user would. Returns the case and what was said."""

    def run(*sources, name="source.yaml"):
        output = project.folder / f"case-{len(list(project.folder.glob('case-*')))}.yaml"
        result = project.cli("import", *as_files(project, sources, name), "-o", output)
        assert result.exit_code == 0, result.output
        case = load(output)
        assert assess(case).verdict == "unsupported"
        return case, " ".join(result.stdout.split())

    return run


@pytest.fixture
def refused(project):
    """Returns the complaint, having seen that nothing was written."""

    def run(*sources, name="source.yaml"):
        result = project.cli("import", *as_files(project, sources, name), "-o", "refused.yaml")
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
