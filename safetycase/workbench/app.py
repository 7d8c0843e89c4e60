"""The web application, and who may talk to it."""

import secrets
import threading
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from flask import Flask, Response, abort, g, request
from werkzeug.exceptions import HTTPException

from safetycase.base.diagnostics import MalformedError
from safetycase.base.files import EscapeError, confined, shown_from
from safetycase.base.limits import MIB
from safetycase.base.problems import InputError, Problem
from safetycase.models.functions import unloaded
from safetycase.workbench import (
    answers,
    argument,
    checks,
    episodes,
    evidence,
    fixes,
    flags,
    overview,
    review,
    runs,
)
from safetycase.workbench.kept_forms import kept_form
from safetycase.workbench.mistakes import meaning_of
from safetycase.workbench.pages import TEMPLATES, assets, escape_problem, page
from safetycase.workbench.repeats import ignore_repeats
from safetycase.workbench.workspace import Workspace

UPLOAD_BYTES = 256 * MIB
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


def create_app(workspace: Workspace, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=UPLOAD_BYTES)
    for module in (overview, argument, answers, fixes, evidence, runs, episodes, checks, flags, review):
        app.register_blueprint(module.routes)

    @app.before_request
    def admit() -> None:
        _check_sender(token)
        g.workspace = workspace

    ignore_repeats(app)

    @app.after_request
    def protect(response: Response) -> Response:
        if "workspace" in g and "token" in request.args:
            response.set_cookie(_cookie(), token, httponly=True, samesite="Strict")
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.url_defaults
    def same_case(endpoint: str, values: dict[str, Any]) -> None:
        if "." in endpoint and not endpoint.startswith("overview.") and "case" in request.args:
            values.setdefault("case", request.args["case"])

    @app.get("/<name>.js")
    def script(name: str) -> Response:
        if name not in assets("js"):
            abort(404)
        return Response((TEMPLATES / f"{name}.js").read_bytes(), mimetype="text/javascript")

    @app.get("/unchanged")
    def unchanged() -> dict[str, bool]:
        return {"unchanged": workspace.unchanged(request.args["key"])}

    app.register_error_handler(InputError, _refused)
    app.register_error_handler(EscapeError, _escaped)
    app.register_error_handler(HTTPException, _not_served)
    _confine(app, workspace)
    return app


def _cookie() -> str:
    """Cookies are shared between ports, so each server has a name of its own."""
    return f"safetycase-{request.environ['SERVER_PORT']}"


def _check_sender(token: str) -> None:
    """Any web page can make a browser call this machine, even under a name of the page's own."""
    port = request.environ["SERVER_PORT"]
    host = request.headers.get("Host", "")
    if host not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        abort(403, "The workbench answers only to this machine's own address.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        abort(403, "The request came from another site.")
    given = request.args.get("token") or request.cookies.get(_cookie(), "")
    if not secrets.compare_digest(given.encode("utf-8", "replace"), token.encode()):
        abort(403, 'Open the address that "safetycase serve" printed. It is new at each start.')


def _confine(app: Flask, workspace: Workspace) -> None:
    """One request at a time touches the files, and none reads outside the project or loads a case's code."""
    respond, turn = app.wsgi_app, threading.Lock()

    def confined_app(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/unchanged":  # it must not wait for a long report
            return respond(environ, start_response)
        code = nullcontext() if workspace.allow_run else unloaded()
        with turn, confined(workspace.readable), shown_from(workspace.root), code:
            workspace.cache.look_again()
            return respond(environ, start_response)

    app.wsgi_app = confined_app  # type: ignore[method-assign]


def _refused(error: InputError) -> tuple[str, int]:
    form = kept_form()
    if isinstance(error, MalformedError):
        return page("malformed.html", diagnostics=error.diagnostics, meaning_of=meaning_of, kept=form), 422
    return page("refused.html", problem=error.problem, kept=form), 422


def _escaped(error: EscapeError) -> tuple[str, int]:
    return page("refused.html", problem=escape_problem(error)), 403


def _not_served(error: HTTPException) -> Response | tuple[str, int]:
    if "workspace" not in g:  # a stranger learns nothing about the folder
        return Response(f"{error.description}\n", error.code, mimetype="text/plain")
    message = f"a file may have up to {UPLOAD_BYTES // MIB} MiB" if error.code == 413 else error.description
    return page("refused.html", problem=Problem(message or error.name)), error.code or 500
