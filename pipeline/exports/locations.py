"""Naming and linking files on a page that may be shared, without telling where they are kept."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from urllib.parse import quote

# Error messages give paths as `repr` does. A tool's own message may give one bare.
_QUOTED_FOLDERS = re.compile(r"""(?<!\w)(['"])(?:file:)?/(?:(?:\\.|(?!\1)[^\\])*/)?(?=.*\1)""")
_BARE_FOLDERS = re.compile(r"(?<![^\s(=])(?:file:)?/(?:[^\s/]*/)+")


def without_folders(message: str) -> str:
    """Each absolute path in it is cut down to its last name."""
    return _BARE_FOLDERS.sub("", _QUOTED_FOLDERS.sub(r"\1", message))


def distinct_names(paths: Iterable[Path], folder: Path | None = None) -> dict[Path, str]:
    """The path from `folder`, or for one outside it, the shortest end that no other path has."""
    unique = set(paths)
    ends = {p: [PurePath(*p.parts[-n:]) for n in range(1, max(2, len(p.parts)))] for p in unique}
    uses = Counter(end for path in unique for end in ends[path])
    return {
        path: str(
            path.relative_to(folder)
            if folder and folder in path.parents
            else next((end for end in ends[path] if uses[end] == 1), ends[path][-1])
        )
        for path in unique
    }


def failure_lines(causes: Mapping[Path, str], names: Mapping[Path, str]) -> list[str]:
    """Each cause, with its file called by the name that the page gives it."""
    lines = []
    for path, cause in causes.items():
        quoted, name = repr(str(path)), repr(names[path])
        lines.append(cause.replace(quoted, name) if quoted in cause else f"{name}: {cause}")
    return list(map(without_folders, lines))


def relative_url(file: Path, page_folder: Path) -> str | None:
    """None if the way there leads through the root or into a home, and so spells out its path."""
    file, page_folder = file.parent.resolve() / file.name, page_folder.resolve()
    shared = Path(os.path.commonpath([file, page_folder]))
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (there may be no home)
    if shared == shared.parent or shared in home.parents:
        return None
    return url_of(os.path.relpath(file, page_folder))


def url_of(relative_path: str) -> str:
    return quote(os.fsencode(relative_path))
