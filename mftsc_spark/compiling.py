"""The few loops that NumPy cannot express are compiled when first called."""

import os
from pathlib import Path

from numba import njit

# Numba refuses to run when it is asked to cache and has nowhere to write, as in a read-only container.
compiled = njit(nogil=True, cache=os.access(Path(__file__).parent, os.W_OK))
