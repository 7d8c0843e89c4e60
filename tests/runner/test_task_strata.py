import re

from tests.runner.test_what_counts_as_a_catch import on_a_file_of_tasks, strata


def test_a_sample_of_tasks_that_misses_a_stratum_is_refused_with_the_size_that_covers_it(lab):
    on_a_file_of_tasks(lab, rare=1, samples=3)
    said = lab.refused()
    assert "include none whose family is rare" in said
    on_a_file_of_tasks(lab, rare=1, samples=int(re.search(r'"samples" to (\d+)', said)[1]))
    assert strata(lab.run())["plain, rare"][2] == 1


def test_strata_on_the_node_that_the_experiment_would_ignore_are_refused(lab):
    on_a_file_of_tasks(lab, rare=1)
    lab.case["argument"]["e"]["by"] = lab.experiment.pop("by")
    lab.save()
    assert '"by: family" on "e" would not split its catch_rate' in lab.refused()
    assert lab.node()["status"] == "invalid"
