"""Builds the manual as a site, in build/manual. Run it as `python docs/build_site.py`.

The pages are first copied to build/pages, with each file of the repository that they link to, so that those links work
on the site too. A broken link or anchor fails the build.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
PICTURES = (".png", ".svg")


def address(path: Path) -> Path:
    """Return where the site keeps a file or a folder of the repository."""
    if path.is_relative_to(DOCS) and path.suffix in (".md", *PICTURES):
        return path.relative_to(DOCS)
    name = "/".join(part.lstrip(".") for part in path.relative_to(ROOT).parts)  # hidden files are not built
    return Path("repository", name if path.suffix in (".md", *PICTURES) else f"{name}.md")


def listing(path: Path) -> str:
    """Return a page that shows a file's text, or the names in a folder."""
    if path.is_dir():
        names = (each.name for each in sorted(path.iterdir()) if each.name != "__pycache__")
        body = "\n".join(f"- `{name}`" for name in names)
    else:
        body = f"``````{path.suffix[1:]}\n{path.read_text('utf-8')}\n``````"
    return f"---\nsearch: {{exclude: true}}\n---\n# {path.relative_to(ROOT).as_posix()}\n\n{body}\n"


def copy_with_links(path: Path, folder: Path) -> None:
    """Copy a page into the folder, and all that it links to."""
    copy = folder / address(path)
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.touch()  # pages link to each other in circles

    def moved(link: re.Match[str]) -> str:
        target = (path.parent / link[0]).resolve()
        if not (target.exists() and target.is_relative_to(ROOT)):
            sys.exit(f"{path.relative_to(ROOT)} links to {link[0]}, which is not in the repository")
        copy_with_links(target, folder)
        return Path(os.path.relpath(folder / address(target), copy.parent)).as_posix()

    if path.suffix in PICTURES:
        shutil.copyfile(path, copy)
    else:
        text = LINK.sub(moved, path.read_text("utf-8")) if path.suffix == ".md" else listing(path)
        copy.write_text(text, "utf-8")


if __name__ == "__main__":
    pages = ROOT / "build" / "pages"
    shutil.rmtree(pages, ignore_errors=True)
    for page in DOCS.glob("*.md"):
        copy_with_links(page, pages)
    sys.exit(subprocess.call([sys.executable, "-m", "zensical", "build", "--strict", "--clean"], cwd=ROOT))
