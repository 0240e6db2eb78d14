"""The simulations behind the docs' figures run on a part of their trials, unless they are asked for in full."""

import os


def trials(in_full):
    return in_full if os.environ.get("HANS_TEST_FULL_SIZE") else in_full // 5
