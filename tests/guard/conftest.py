import pytest

from tests.guard.guarded import Guarded


@pytest.fixture
def guard(project):
    with Guarded(project) as guarded:
        yield guarded
