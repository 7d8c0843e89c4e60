"""A MkDocs hook that keeps links to the rest of the repository working, by adding what they name to the site."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
PICTURES = (".png", ".svg")


def address(path: Path) -> Path:
    """Return where the site keeps a file or a folder of the repository."""
    if path.is_relative_to(DOCS) and path.suffix in (".md", *PICTURES):
        return path.relative_to(DOCS)
    # MkDocs skips names that start with a dot.
    name = "/".join(part.lstrip(".") for part in path.relative_to(ROOT).parts)
    return Path("repository", name if path.suffix in PICTURES else f"{name}.md")


def markdown(path: Path) -> str:
    """Return a page as it is, and any other file or folder as a page that shows it."""
    if path.suffix == ".md":
        return path.read_text("utf-8")
    if path.is_dir():
        names = (each.name for each in sorted(path.iterdir()) if each.name != "__pycache__")
        body = "\n".join(f"- `{name}`" for name in names)
    else:
        body = f"``````{path.suffix[1:]}\n{path.read_text('utf-8')}\n``````"
    return f"---\nsearch: {{exclude: true}}\n---\n# `{path.relative_to(ROOT).as_posix()}`\n\n{body}\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    def add(path: Path) -> None:
        if files.get_file_from_path(uri := address(path).as_posix()):
            return
        file = File.generated(
            config, uri, content=path.read_bytes() if path.suffix in PICTURES else markdown(path)
        )
        files.append(file)
        if path.suffix == ".md":
            relink(file, path)

    def relink(file: File, source: Path) -> None:
        def moved(link: re.Match[str]) -> str:
            target = (source.parent / link[0]).resolve()
            if not (target.exists() and target.is_relative_to(ROOT)):
                return link[0]  # MkDocs reports it
            add(target)
            return Path(os.path.relpath(address(target), address(source).parent)).as_posix()

        if (text := LINK.sub(moved, file.content_string)) != file.content_string:
            file.content_string = text

    for page in files.documentation_pages():
        relink(page, DOCS / page.src_uri)
    return files
