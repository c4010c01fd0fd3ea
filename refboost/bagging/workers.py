"""Sharing members out among joblib's workers: threads, unless the caller sets another backend."""

from collections.abc import Iterator
from typing import Any

from refboost.bagging.loop import bag
from refboost.models.records import Member


def fit_members(job: tuple[Any, ...], numbers: range, n_jobs: int | None) -> Iterator[Member]:
    """The members of those numbers in order, where `job` is the arguments of `bag`.

    Spec: BAG-WORKERS
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend(prefer="threads")
    # The multiprocessing backend can give its results only all at once.
    streams = getattr(backend, "supports_return_generator", False)
    return_as = "generator" if streams else "list"
    parallel = Parallel(n_jobs, prefer="threads", return_as=return_as, batch_size=1)
    n_workers = backend.effective_n_jobs(parallel.n_jobs)
    if n_workers == 1 or getattr(backend, "supports_sharedmem", False):
        # Threads share the prepared data. One member to a task lets Ctrl-C through promptly.
        yield from parallel(map(delayed(bag(*job)), numbers))
        return
    size = -(-len(numbers) // (2 * n_workers))
    batches = (numbers[start : start + size] for start in range(0, len(numbers), size))
    for members in parallel(delayed(_fit_batch)(batch, *job) for batch in batches):
        yield from members


def _fit_batch(batch: range, *job: Any) -> list[Member]:
    return list(map(bag(*job), batch))
