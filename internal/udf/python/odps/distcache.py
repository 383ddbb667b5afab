"""The resources that a function was created with."""

from __future__ import annotations

import marshal
import os

from windrow_values import reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Any

_home = os.getcwd()


class DistributedCacheError(Exception):
    """A resource that the function does not have."""


def _path(folder: str, name: str) -> str:
    for entry in os.scandir(os.path.join(_home, folder)):
        if entry.name.lower() == name.lower():
            return entry.path
    kind = "table" if folder == "tables" else "file or archive"
    raise DistributedCacheError(f"the function's USING clause names no {kind} {name!r}")


def get_cache_file(name: str, mode: str = "t") -> IO[Any]:
    """Opens a file, as text or, with mode 'b', as bytes."""
    if "b" in mode:
        return open(_path("work", name), "rb")
    return open(_path("work", name), encoding="utf-8-sig")


def get_cache_archive(name: str, relative_path: str = ".") -> Iterator[IO[str]]:
    """Opens each file of an archive that lies under a path."""
    root = os.path.normpath(os.path.join(_path("work", name), relative_path))
    paths = [os.path.join(at, file) for at, _, files in os.walk(root) for file in files]
    for path in sorted(paths if os.path.isdir(root) else [root]):
        yield open(path, encoding="utf-8-sig")  # noqa: SIM115 - the caller closes it


def get_cache_table(name: str) -> Iterator[tuple[Any, ...]]:
    """Yields the rows of a table."""
    with open(_path("tables", name), "rb") as file:
        read = reader(marshal.load(file), named=False)
        while file.peek(1):
            rows = marshal.loads(marshal.load(file))
            yield from map(read, rows) if read else rows
