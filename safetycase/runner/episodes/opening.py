"""Opens the environment that an experiment names."""

from typing import TYPE_CHECKING

from safetycase.base.problems import InputError
from safetycase.kinds.environment import EnvironmentSpec
from safetycase.models.providers import need_inspect
from safetycase.runner.episodes.made import Made
from safetycase.runner.episodes.source import EnvironmentSource
from safetycase.runner.episodes.vault import Vaults

if TYPE_CHECKING:
    from safetycase.runner.setup import Setup


def open_source(setup: "Setup", spec: EnvironmentSpec) -> EnvironmentSource:
    if spec.built_in:
        return Vaults(setup.tasks)
    if spec.inspect:
        need_inspect("the experiment's environment")
        from safetycase.runner.episodes.inspect_task import InspectTasks

        return InspectTasks(setup, spec)
    made = Made(setup.experiment, spec, setup.seed)
    if setup.until_decided and made.repeats(range(setup.offset, setup.offset + setup.samples(None))):
        message = (
            f'{spec.function} makes some environments twice, and "stop: decided" needs a new one each time'
        )
        raise InputError(message, 'vary them more, or remove "stop"')
    return made
