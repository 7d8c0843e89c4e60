"""The doubts that a judged argument can raise. Each module holds the rules and the checks of one subject."""

from safetycase.base.doubts import Checks, Doubt
from safetycase.verdict.argument import Argument

# Each check reads the argument as it stands before any doubt blocks, and yields a node's id with each doubt.
CHECKS = Checks[Argument, tuple[str, Doubt]](__name__)
