"""Runs first in every process that the tests start."""

import atexit
import gc
import os
import sys

# Collecting garbage takes a third of the time to import torch.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

sys.modules.update(dict.fromkeys(os.environ.get("HANS_TEST_HIDDEN", "").split()))
