"""How many threads the libraries under facemend may use."""

import cv2
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limit reaches it)
from threadpoolctl import threadpool_limits


def use_one_thread() -> None:
    """Keep this process to one core. For workers, which would otherwise each start a full pool."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
