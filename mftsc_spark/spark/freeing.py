"""For the end of a fit: in the pass that follows, a local driver only waits beside the workers."""

import ctypes
import sys

import pyarrow as pa


def release_freed_memory() -> None:
    """Arrow's allocator and glibc's each keep what a fit has freed, about 300 MB in all."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
