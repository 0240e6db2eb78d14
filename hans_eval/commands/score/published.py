"""Published results on the official evaluation set, from github.com/tommccoy1/hans (MIT, R. Thomas McCoy)."""

from collections.abc import Mapping
from typing import NamedTuple

# McCoy, Pavlick and Linzen (2019), all trained on MNLI: pairs right out of 5,000 in each cell, computed
# from the authors' prediction files. In the order of `hans_scoring.CELLS`.
PAPER_MODELS = {
    "BERT": (4732, 820, 4966, 193, 4922, 806),
    "SPINN": (4789, 107, 4778, 295, 4659, 526),
    "DA": (4946, 41, 4978, 119, 4833, 165),
    "ESIM": (4910, 49, 4989, 90, 4926, 40),
}

# McCoy, Min and Linzen (2020), "BERTs of a feather do not generalize together": pairs right out of
# 30,000 for 100 runs of one recipe, BERT fine-tuned on MNLI.
BERT_RUNS = (
    15813, 15908, 15954, 15960, 15967, 15967, 15999, 16077, 16113, 16125,
    16127, 16188, 16200, 16227, 16257, 16272, 16297, 16337, 16348, 16349,
    16354, 16371, 16399, 16421, 16460, 16478, 16511, 16513, 16514, 16568,
    16570, 16573, 16602, 16603, 16633, 16645, 16676, 16676, 16699, 16715,
    16726, 16741, 16745, 16754, 16762, 16786, 16798, 16841, 16887, 16902,
    16904, 16907, 16934, 16934, 16938, 16954, 16982, 17019, 17021, 17061,
    17081, 17093, 17180, 17232, 17238, 17273, 17284, 17329, 17348, 17398,
    17401, 17467, 17468, 17502, 17503, 17553, 17614, 17624, 17624, 17642,
    17653, 17730, 17768, 17791, 17800, 17857, 17872, 17880, 17948, 18034,
    18075, 18149, 18162, 18181, 18266, 18376, 18385, 18391, 18498, 18804,
)  # fmt: skip

# The same runs' mean and sample standard deviation in each cell.
BERT_RUN_CELLS = (
    (0.958374, 0.011357), (0.276572, 0.123643), (0.993344, 0.003698),
    (0.051832, 0.024160), (0.990458, 0.005746), (0.130492, 0.040625),
)  # fmt: skip

PAIRS, PAIRS_PER_CELL = 30_000, 5000
PAPER_ACCURACY = {name: sum(cells) / PAIRS for name, cells in PAPER_MODELS.items()}
BERT_RUN_ACCURACY = tuple(right / PAIRS for right in BERT_RUNS)


class Standing(NamedTuple):
    bert_runs_below: int | None  # None: the score is not of the published kind
    is_lower_bound: bool = False
    paper_models: Mapping[str, float] = PAPER_ACCURACY
    bert_runs: int = len(BERT_RUNS)
    bert_range: tuple[float, float] = BERT_RUN_ACCURACY[0], BERT_RUN_ACCURACY[-1]


UNRANKED = Standing(None)


def standing(accuracy: float, low: float, sampled: bool) -> Standing:
    """On all pairs the rank is exact. On a sample, and for a claim to beat every run, the interval must bear it out."""
    by_score, by_interval = (sum(run < bound for run in BERT_RUN_ACCURACY) for bound in (accuracy, low))
    if sampled or by_score == len(BERT_RUNS):
        return Standing(by_interval, is_lower_bound=by_interval < len(BERT_RUNS))
    return Standing(by_score)
