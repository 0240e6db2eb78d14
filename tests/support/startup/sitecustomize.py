"""Runs first in every process that the tests start."""

import atexit
import gc
import os
from importlib.machinery import PathFinder

# Collecting garbage takes a third of the time to import torch.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

# As if these packages were not installed. None in sys.modules would trip scipy.
_hidden = os.environ.get("HANS_TEST_HIDDEN", "").split()
_find_spec = PathFinder.find_spec
if _hidden:
    PathFinder.find_spec = lambda name, *rest: None if name in _hidden else _find_spec(name, *rest)
