import secrets
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

import click
from waitress.server import create_server

from safetycase.base.files import relative
from safetycase.base.problems import InputError
from safetycase.operations.bundle.contents import project_of
from safetycase.scaffold import CASE
from safetycase.workbench.app import create_app
from safetycase.workbench.workspace import Workspace


def _project_around(folder: Path) -> Path:
    """Return the project that holds a folder. A home folder is no project, even if git tracks it."""
    project = project_of(folder / CASE)
    return folder if Path.home().resolve().is_relative_to(project) else project


@click.command("serve")
@click.argument("path", default=".", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--allow-run", is_flag=True, help="Let the page run experiments, and so the cases' code.")
def command(path: Path, port: int, no_browser: bool, allow_run: bool) -> None:
    """Open the cases under PATH in the browser, to write, inspect and sign them off.

    PATH is a folder, by default this one, or a case, whose project is then served. The page works on the files
    themselves, and serves one person on this machine. Teams share through git. A case may read evidence from the
    project around the folder, but edits and uploads stay inside the folder.
    """
    root = path if path.is_dir() else project_of(path)
    workspace = Workspace(root, allow_run, _project_around(root))
    query = {"token": secrets.token_urlsafe(24)}
    try:
        server = create_server(create_app(workspace, query["token"]), host="127.0.0.1", port=port)
    except OSError as error:
        raise InputError(f"port {port} cannot be used: {error.strerror}", "leave out --port") from None
    if not path.is_dir():
        query["case"] = relative(path, workspace.root)
    address = f"http://127.0.0.1:{server.effective_port}/{'' if path.is_dir() else 'case'}?{urlencode(query)}"  # type: ignore[union-attr]
    click.echo(address)
    click.echo(f"Serving {workspace.root}. Keep the address to yourself. Press Ctrl+C to stop.")
    if not no_browser:
        webbrowser.open(address)
    try:
        server.run()
    finally:
        for job in workspace.jobs.values():
            job.stop()
