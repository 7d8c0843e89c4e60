import json

from safetycase.case.loader import load_case


def test_a_defeater_that_names_itself_challenges_the_element_above_it(project):
    goal = {"id": "g", "elementType": "GOAL", "name": "G1", "description": "Top"}
    doubt = {"id": "d", "elementType": "PROPERTY_CLAIM", "name": "D1", "description": "No", "parentId": "g"}
    elements = [goal, doubt | {"isDefeater": True, "defeatsElementId": "d"}]
    project.write("case.json", json.dumps({"version": "2.0", "case": {"name": "C"}, "elements": elements}))
    assert project.cli("import", "case.json", "-o", "case.yaml").exit_code == 0
    assert list(load_case(project.folder / "case.yaml").defeaters["G1"]) == ["D1"]
