"""What every kind of file that refboost writes has in common."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Any

import msgspec


def regular_file(path: str | os.PathLike[str]) -> Path:
    """The path, unless it is a folder, or a pipe or device that could block."""
    if Path(path).exists() and not Path(path).is_file():
        raise ValueError(f"path is {os.fspath(path)!r}, which is not a regular file. Name a file.")
    return Path(path)


def writable_target(path: str | os.PathLike[str]) -> Path:
    """Where a file would go, through any link. Worth asking before a long fit."""
    target = regular_file(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(
            f"The folder of {os.fspath(path)!r} does not exist. Create it first."
        )
    return target


def replace_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file. An old one is replaced whole, or not at all."""
    target = writable_target(path)
    draft = target.with_name(f".refboost-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as out:
            out.write(content)
            out.flush()
            os.fsync(out.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def json_schema(record: type, title: str) -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": title, **msgspec.json.schema(record)}
