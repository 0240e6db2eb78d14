"""Runs first in every process that the tests start. Collecting garbage takes a third of the time to import torch."""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
