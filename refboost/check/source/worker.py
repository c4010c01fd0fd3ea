"""The process that `check_source` starts. It reads a request from a file, and leaves a report."""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

from refboost.check.report import Report, could_not_run
from refboost.check.source.grading import grade_module
from refboost.check.source.loading import load, restore_numpy_names
from refboost.check.source.process import MAX_FILE_BYTES


def grade_file(path: Path, entry: str | None, algorithm: str | None, time_limit: float) -> Report:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        module, notes = load(path, time_limit)
    except SyntaxError as cause:
        where = (
            f" ({Path(cause.filename).name}, line {cause.lineno})"
            if cause.lineno and cause.filename
            else ""
        )
        return could_not_run("source", f"{type(cause).__name__}: {cause.msg}{where}.")
    except OSError as cause:
        return could_not_run("source", f"The file cannot be opened: {cause.strerror}.")
    except (ValueError, LookupError, TypeError, RecursionError) as cause:
        return could_not_run("source", f"It cannot be read as Python or a notebook: {cause}.")
    return grade_module(module, entry, algorithm, time_limit).with_notes(*notes[:5])


def _limit(memory: int) -> None:
    with suppress(ImportError, ValueError, OSError):  # not every system has these
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
        resource.setrlimit(resource.RLIMIT_DATA, (memory * 2**20, memory * 2**20))


if __name__ == "__main__":
    mailbox = Path(sys.argv.pop())
    *request, memory_limit = pickle.loads(mailbox.read_bytes())
    _limit(memory_limit)
    restore_numpy_names()
    try:
        report = grade_file(*request)
    except Exception as cause:
        report = could_not_run("source", f"The checker could not follow it: {cause!r}.")
    mailbox.write_bytes(pickle.dumps(report))
    os._exit(0)  # the code may have left threads behind
