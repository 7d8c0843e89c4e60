from tests.small_cases import claim


def test_check_says_how_to_make_steps_count_separately(guard, caplog):
    guard.start()
    for task in "abc":
        guard.post([{"role": "user", "content": task}])
    live = {"evidence": "log", "results": "log", "require": ["flag_rate <= 20%"]}
    guard.write(argument={"top": claim("live"), "live": live})
    output = " ".join(guard.project.cli("check", "case.yaml", "--all").output.split())
    assert "3 steps came with no session id" in output and "X-Session-Id" in output
    assert caplog.text.count("no X-Session-Id header") == 1
