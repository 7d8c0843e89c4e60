"""An audit as one HTML file, with a timeline. It has no script and loads nothing."""

import datetime as dt
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import FileSystemLoader
from markupsafe import Markup

from safetycase import __version__
from safetycase.base.fields import days_after
from safetycase.base.problems import counted, listed
from safetycase.operations.audit.audit import Audit, AuditedCase
from safetycase.operations.audit.items import Item
from safetycase.report.audit import words
from safetycase.report.document.html import environment
from safetycase.report.document.references import sentence, title_of
from safetycase.report.terminal.check import sign_off_words

_PAST_DAYS, _FUTURE_DAYS = (14, 90), (60, 400)  # the least and the most that the timeline spans


@dataclass(frozen=True)
class _Axis:
    start: dt.date
    end: dt.date

    def at(self, day: dt.date) -> str:
        """A day's place. One beyond either end stands at that end."""
        share = (day - self.start).days / max((self.end - self.start).days, 1)
        return f"{100 * min(max(share, 0), 1):.2f}%"

    def ticks(self) -> list[tuple[dt.date, str]]:
        months = range(self.start.year * 12 + self.start.month, self.end.year * 12 + self.end.month)
        step = next(step for step in (1, 2, 3, 6, 12, len(months)) if len(months) <= 8 * step)
        firsts = (dt.date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0)
        return [
            (day, f"{day:%b} {day.year}") for day in firsts if (self.end - day) > (self.end - self.start) / 16
        ]


def _axis(audit: Audit) -> _Axis:
    days = [(item.expires - audit.as_of).days for e in audit.cases for item in e.items if item.expires]
    back = min(max(7 - min(days, default=0), _PAST_DAYS[0]), _PAST_DAYS[1])
    ahead = max(min(max(days, default=0) + 14, _FUTURE_DAYS[1]), _FUTURE_DAYS[0], (audit.within or 0) + 14)
    return _Axis(days_after(audit.as_of, -back), days_after(audit.as_of, ahead))


def _marks(entry: AuditedCase) -> list[list[Item]]:
    """The items of each day, so that none hides another."""
    days: dict[dt.date, list[Item]] = {}
    for item in entry.items:
        if item.expires:
            days.setdefault(item.expires, []).append(item)
    return list(days.values())[::-1]  # the most urgent is drawn last, on top


def _claims(entry: AuditedCase, item: Item) -> str:
    """The highest claim that falls with it, by its words."""
    if not (entry.assessment and item.claims):
        return ""
    lead = "It blocks this claim" if item.blocking else "This claim will fall with it"
    more = f", with {counted(len(item.claims) - 1, 'other claim')}" if len(item.claims) > 1 else ""
    return f"{lead}: “{title_of(entry.assessment.case.nodes[item.claims[0]], 100)}”{more}."


def audit_html(audit: Audit) -> bytes:
    folder = files("safetycase.templates") / "audit"
    templates = environment(FileSystemLoader(str(folder)))
    templates.filters["sentence"] = sentence
    page = templates.get_template("dashboard.html").render(
        listed=listed,
        audit=audit,
        words=words,
        timeline=_axis(audit),
        marks=_marks,
        cases={entry.name: (number, entry) for number, entry in enumerate(audit.cases, 1)},
        claims=_claims,
        sign_off_words=sign_off_words,
        style=Markup((folder / "dashboard.css").read_text("utf-8")),
        version=__version__,
    )
    return page.encode("utf-8", "replace")
