"""Tells a request that got no reply, which is no sample, from one whose failure is a sample's outcome."""

import datetime as dt
import re
from contextlib import suppress
from email.utils import parsedate_to_datetime

from safetycase.base.json_values import mapping
from safetycase.base.problems import shortened

TOO_LONG = "too long for the model"
UNUSABLE = "unusable reply"
CONNECTION_LOST = "connection lost"
_TOO_LONG = re.compile(
    r"context[ _-]?(length|window|size|limit)|too (long|large)\b|too many (input )?tokens|max_model_len"
    r"|maximum (model|prompt|input) length|token count.{0,40}exceeds|exceeds? the (available )?context",
    re.I,
)
_OF_TIME = re.compile(r"(took|taking|wait\w*) too long|queue is too long|please wait|rate limit", re.I)
# The model answered, and the server could not read its answer or would not pass it on.
_OF_THE_ANSWER = re.compile(
    r"(pars(e|ing)|invalid).{0,30}(tool|input at|output)|moderation|content.(filter|policy)", re.I
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|credits?|balance|funds)|credit[ _]balance|(no|more|out of) credits|key limit exceeded"
    r"|(spend(ing)?|api usage|billing|billing.hard)[ _]limit|budget[ _](has been )?exceeded|credits? (are|is) depleted",
    re.I,
)
# Up to here every reply is equally exposed to a server's fault, so asking again favours none.
EARLY_CHARACTERS = 1_000


class NoReply(Exception):
    """One attempt at a request got no whole reply.

    Unless `began`, nothing was learnt of the model, and it is safe to ask again. With `began`, the failure may
    depend on the outcome, as long reasoning is likelier to be cut than short: the sample is unknown.
    """

    def __init__(
        self, reason: str, status: int | None = None, retry_after: float | None = None, began: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason, self.status, self.retry_after, self.began = reason, status, retry_after, began


def words_of(error: object) -> str:
    """What a server said of an error, with its code and, behind a gateway, what the provider said."""
    if isinstance(error, list) and error:
        error = error[0]
    if not isinstance(error, dict):
        return " ".join(str(error or "").split())
    error = mapping(error.get("error")) or error
    said = [error.get("message") or error.get("error") or error, mapping(error.get("metadata")).get("raw")]
    if isinstance(code := error.get("code"), str):
        said.append(f"({code})")
    return " ".join(" ".join(str(each) for each in said if each).split())


def is_too_long(said: str) -> bool:
    return _TOO_LONG.search(said) is not None and not _OF_TIME.search(said)


def is_out_of_credit(said: str) -> bool:
    """Return whether the account has run out. An error about the model's answer may quote any words."""
    return _NO_CREDIT.search(said) is not None and lasting_error(said) is None


def lasting_error(said: str) -> str | None:
    """The sample's error, where the server would say the same however often it was asked."""
    if is_too_long(said):
        return f"{TOO_LONG}: {shortened(said, 200)}"
    return f"{UNUSABLE}: {shortened(said, 200)}" if _OF_THE_ANSWER.search(said) else None


def seconds_to_wait(retry_after: str | None) -> float | None:
    """The header holds seconds, or a date."""
    with suppress(ValueError, TypeError):
        return max(0.0, float(retry_after or ""))
    with suppress(ValueError, TypeError, OverflowError):
        return max(0.0, (parsedate_to_datetime(retry_after or "") - dt.datetime.now(dt.UTC)).total_seconds())
    return None
