"""Sharing members out among joblib's workers: threads, unless the caller sets another backend."""

from collections.abc import Iterator
from typing import Any

from refboost.bagging.loop import bag
from refboost.models.records import Member


def fit_members(job: tuple[Any, ...], n_members: int, n_jobs: int | None) -> Iterator[Member]:
    """The members in order, where `job` is the arguments of `bag`.

    Spec: BAG-WORKERS
    """
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend(prefer="threads")
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
    n_workers = effective_n_jobs(parallel.n_jobs)
    if n_workers == 1 or getattr(backend, "supports_sharedmem", False):
        # Threads share the prepared data. One member to a task lets Ctrl-C through promptly.
        fit_member = bag(*job)
        yield from parallel(delayed(fit_member)(m) for m in range(n_members))
        return
    size = -(-n_members // (2 * n_workers))
    batches = (range(start, min(start + size, n_members)) for start in range(0, n_members, size))
    for members in parallel(delayed(_fit_batch)(batch, *job) for batch in batches):
        yield from members


def _fit_batch(batch: range, *job: Any) -> list[Member]:
    return list(map(bag(*job), batch))
