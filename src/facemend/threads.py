"""How many threads the libraries under facemend may use."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, wraps
from typing import TYPE_CHECKING

import cv2
from threadpoolctl import ThreadpoolController

if TYPE_CHECKING:  # the only type that keeps the signature of a function that it decorates
    from contextlib import _GeneratorContextManager


@cache
def _pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limit reaches it)

    return ThreadpoolController()


def use_one_thread() -> None:
    """Keep this process to one core. For workers, which would otherwise each start a full pool."""
    cv2.setNumThreads(1)
    _pools().limit(limits=1)


def process_wide(
    change: Callable[[], Iterator[None]],
) -> Callable[[], "_GeneratorContextManager[None]"]:
    """As `contextmanager`, for a change that all threads share: the last to leave undoes it."""
    lock, undo, n_inside = threading.Lock(), ExitStack(), 0

    @contextmanager
    @wraps(change)
    def inside() -> Iterator[None]:
        nonlocal n_inside
        with lock:
            if not n_inside:
                undo.enter_context(contextmanager(change)())
            n_inside += 1
        try:
            yield
        finally:
            with lock:
                n_inside -= 1
                if not n_inside:
                    undo.close()

    return inside


@process_wide
def serial_blas() -> Iterator[None]:
    """Keep BLAS to the calling thread.

    Our matrices are too small to gain from its pool, whose idle threads spin on the cores that the
    caller's own threads need.
    """
    with _pools().limit(limits=1, user_api="blas"):
        yield
