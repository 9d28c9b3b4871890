"""How many threads the libraries under facemend may use."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import cv2
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limit reaches it)
from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)
_lock, _limit, _n_inside = threading.Lock(), ExitStack(), 0


def use_one_thread() -> None:
    """Keep this process to one core. For workers, which would otherwise each start a full pool."""
    cv2.setNumThreads(1)
    _pools().limit(limits=1)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to the calling thread, until the last caller has left.

    Our matrices are too small to gain from its pool, whose idle threads spin on the cores that the
    caller's own threads need.
    """
    global _n_inside
    with _lock:
        if not _n_inside:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _n_inside += 1
    try:
        yield
    finally:
        with _lock:
            _n_inside -= 1
            if not _n_inside:
                _limit.close()
