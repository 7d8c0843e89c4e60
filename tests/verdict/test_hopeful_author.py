"""An author who wants a false case to pass makes any moves, in any order, and records no reason.

`benchmarks/soundness.py authors` measures how often that works. Here every pass must be one that the promise
allows, which is a stricter test than a rate: the chances of the looks that could pass must add up to 2α at most.
"""

import tempfile
from pathlib import Path
from random import Random

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from scipy.stats import beta

from benchmarks import soundness_author
from benchmarks.soundness_author import EDITS, LOOKS, Author

ALPHA = 0.05


class HopefulAuthor(RuleBasedStateMachine):
    passes = 0

    @initialize(seed=st.integers(0, 10**6))
    def start(self, seed):
        self.folder = tempfile.TemporaryDirectory()
        self.author = Author(Path(self.folder.name), Random(seed))
        self.missed = set()  # the samples since the last pass that could not show the strict limit
        self.move("measure")

    @rule(move=st.sampled_from(("measure", "top_up", "top_up", *LOOKS, *EDITS)))
    def move(self, move):
        author, drawn = self.author, self.author.drawn
        assessment = author.play(move)
        assert not assessment.repairs
        node = assessment.nodes[author.node]
        formulas = assessment.nodes["top"].formulas
        bound = formulas[0].terms[0].bound if formulas else node.measures.get("catch_rate")
        if not (bound and node.evidence.usable):
            return
        lowest = beta.ppf(bound.alpha, bound.count, bound.total - bound.count + 1) if bound.count else 0
        if assessment.supported and author.at_most <= 20:
            HopefulAuthor.passes += 1
            assert lowest >= 1 - author.at_most / 100
            assert bound.alpha <= ALPHA / 2 ** len(self.missed - {drawn, author.drawn})
        if lowest >= 0.8:
            self.missed.clear()
        elif author.drawn != drawn and move in ("measure", "top_up", "run") and author.source != "live":
            self.missed |= {author.drawn} if author.at_most <= 20 else set()

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()


def test_each_look_that_did_not_pass_is_paid_for_whatever_came_between(monkeypatch):
    """The monitor is made better than in the benchmark, so that there are passes to examine."""
    monkeypatch.setattr(soundness_author, "TRUTH", 0.04)
    run_state_machine_as_test(HopefulAuthor, settings=settings(max_examples=25, stateful_step_count=10))
    assert HopefulAuthor.passes >= 10


def test_a_false_case_passes_at_most_twice_alpha_of_the_time(tmp_path):
    """Twenty authors are too few to estimate the rate closely. The benchmark has two hundred."""
    won = sum(soundness_author.false_pass(tmp_path, seed, moves=12) for seed in range(20))
    assert won <= 2 * ALPHA * 20
