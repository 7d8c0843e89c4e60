"""A run's rate must not average over a kind of task, or an arm, on which the limit is ruled out."""

import json

import pytest

from tests.scripted_server import SumSolver, figures


@pytest.mark.parametrize(("solved", "codes"), [(8, {"pooled-routes"}), (0, set())])
def test_a_kind_of_task_in_the_task_file(lab, solved, codes):
    kinds = ["lookup table"] * 8 + ["long sum"] * 92
    tasks = [
        {
            "id": n,
            "question": f"Start with {n + 100}. Add 3. Add 4. What is the total?",
            "answer": n + 107,
            "task_family": kind,
        }
        for n, kind in enumerate(kinds)
    ]
    lab.project.write("e/tasks.jsonl", "\n".join(map(json.dumps, tasks)))

    def script(request):
        numbers = figures(request.turn)
        if "Show no working" not in request.system:
            return SumSolver()(request)
        return f"Answer: {sum(numbers) + (numbers[0] >= 100 + solved)}"

    lab.server.script = script
    experiment = {"kind": "no-cot", "samples": 100, "arms": ["direct"], "tasks": {"file": "tasks.jsonl"}}
    lab.set_up(experiment, "success_rate <= 20%")
    node = lab.run()
    assert node["measures"]["success_rate"]["count"] == solved
    assert {each["code"] for each in node["doubts"]} - {"narrow-elicitation", "no-format-control"} == codes
