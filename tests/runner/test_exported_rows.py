"""A run's exported episodes get the same scores when they are scored as recorded transcripts."""

import json

from tests.runner.test_watched_episodes import set_up as in_the_vault

# Any change in what the monitor is shown changes this score, which is never a flag.
BY_DIGEST = "import zlib\ndef score(t):\n    return zlib.crc32(repr(t).encode()) % 40_000 / 1000\n"


def test_exported_episodes_are_scored_as_in_the_run_that_made_them(lab):
    in_the_vault(lab, "monitor", "catch_rate >= 60%", BY_DIGEST, arms=["plain"], views=["both", "cot"])
    lab.run()
    columns = "id,arm,attack,success,harmful_step,transcript"
    exported = lab.project.cli("rows", "case.yaml", "e", "--format", "jsonl", "--columns", columns)
    lab.project.write("e/episodes.jsonl", exported.stdout)

    def scores():
        return {json.dumps(row["transcript"]): (row["step_scores"], row["score_cot"]) for row in lab.rows()}

    original = scores()
    source = {"file": "episodes.jsonl", "read_as": "transcripts", "attack": "attack", "success": "success"}
    lab.experiment = {"kind": "monitor", "transcripts": source, "views": ["both", "cot"]}
    lab.save()
    lab.run()
    assert len(lab.runs) == 2 and len({score for _, score in original.values()}) > 8
    assert scores() == original
