from tests.runner.conftest import lab  # noqa: F401
