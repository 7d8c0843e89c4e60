"""Acting once on a form that is sent twice, as by a double click or the browser's Back button."""

import hashlib
import re
import secrets

from flask import Flask, Response, g, redirect, request
from werkzeug import Response as Redirect

_FIELD = "once"
_FORM = re.compile(r'<form\b[^>]*\bmethod="post"[^>]*>')  # users' text cannot match, as it is escaped


def stamped(html: str) -> str:
    """Give every form of a page a value that no other showing of that page has."""
    return _FORM.sub(rf'\g<0><input type="hidden" name="{_FIELD}" value="{secrets.token_hex(8)}">', html)


def ignore_repeats(app: Flask) -> None:
    """Answer a repeated form as it was answered the first time, without calling its route.

    A route that has acted redirects. One that shows its form again has not, so that form may be sent again.
    """
    answered: dict[str, str] = {}

    @app.before_request
    def replay() -> Redirect | None:
        if request.method != "POST" or _FIELD not in request.form:
            return None
        g.sent = _digest()
        return redirect(answered[g.sent], 303) if g.sent in answered else None

    @app.after_request
    def remember(response: Response) -> Response:
        if "sent" in g and response.location:
            answered[g.sent] = response.location
        return response


def _digest() -> str:
    sent: list[object] = [request.full_path, *request.form.lists()]
    for name, file in request.files.items(multi=True):
        content = hashlib.sha256()
        while chunk := file.stream.read(1 << 20):
            content.update(chunk)
        file.stream.seek(0)
        sent.append((name, file.filename, content.digest()))
    return hashlib.sha256(ascii(sent).encode()).hexdigest()
