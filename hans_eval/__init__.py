"""Is it right for the right reasons? Score NLI models on HANS, audit NLI data sets, and mend both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hans_eval.version import __version__

if TYPE_CHECKING:
    from hans_errors import HansError, HansWarning
    from hans_eval.commands.audit.audit import Audit, audit
    from hans_eval.commands.audit.cleaning.clean import filter_rows, row_weights
    from hans_eval.commands.check.check import Check, check
    from hans_eval.commands.check.checker import Checker
    from hans_eval.commands.check.rating.rate import rate
    from hans_eval.commands.check.rating.results import LabelSheet, Rate, RateComparison
    from hans_eval.commands.compare.compare import Comparison, compare
    from hans_eval.commands.compare.table import Table, table
    from hans_eval.commands.generate import generate
    from hans_eval.commands.mend.mend import Mending, mend
    from hans_eval.commands.probe.probe import Probes, probe
    from hans_eval.commands.score.run_model import run
    from hans_eval.commands.score.score import Report, score
    from hans_eval.commands.sets import Catalogue, load_set, sets
    from hans_eval.commands.train.data_map import DataMapCallback as DataMapCallback
    from hans_eval.commands.train.debias import debiasing_loss, with_bias
    from hans_eval.commands.train.hans_callback import HansCallback as HansCallback
    from hans_eval.common.errors import GateError
    from hans_eval.data.pairs import Pair
    from hans_eval.harnesses import tasks
    from hans_eval.hub.exporting import export
    from hans_eval.hub.load_from_package import load_hans, load_metric
    from hans_eval.hub.publishing import publish
    from hans_eval.models.chat.endpoint import Endpoint
    from hans_eval.web import launch_app

# Each name is imported on first use, so that no feature pays for another's libraries.
_NAMES_BY_MODULE = {
    "hans_errors": ("HansError", "HansWarning"),
    "hans_eval.commands.audit.audit": ("Audit", "audit"),
    "hans_eval.commands.train.hans_callback": ("HansCallback",),
    "hans_eval.commands.check.check": ("Check", "check"),
    "hans_eval.commands.check.checker": ("Checker",),
    "hans_eval.commands.check.rating.rate": ("rate",),
    "hans_eval.commands.check.rating.results": ("LabelSheet", "Rate", "RateComparison"),
    "hans_eval.commands.audit.cleaning.clean": ("filter_rows", "row_weights"),
    "hans_eval.commands.compare.compare": ("Comparison", "compare"),
    "hans_eval.commands.train.data_map": ("DataMapCallback",),
    "hans_eval.commands.train.debias": ("debiasing_loss", "with_bias"),
    "hans_eval.commands.generate": ("generate",),
    "hans_eval.commands.mend.mend": ("Mending", "mend"),
    "hans_eval.commands.probe.probe": ("Probes", "probe"),
    "hans_eval.commands.score.run_model": ("run",),
    "hans_eval.commands.score.score": ("Report", "score"),
    "hans_eval.commands.sets": ("Catalogue", "load_set", "sets"),
    "hans_eval.commands.compare.table": ("Table", "table"),
    "hans_eval.data.pairs": ("Pair",),
    "hans_eval.common.errors": ("GateError",),
    "hans_eval.harnesses": ("tasks",),
    "hans_eval.hub.exporting": ("export",),
    "hans_eval.hub.load_from_package": ("load_hans", "load_metric"),
    "hans_eval.hub.publishing": ("publish",),
    "hans_eval.models.chat.endpoint": ("Endpoint",),
    "hans_eval.web": ("launch_app",),
}

# Without the callbacks, which would make `import *` load torch.
__all__ = [
    "Audit", "Catalogue", "Check", "Checker", "Comparison", "Endpoint", "GateError", "HansError", "HansWarning",
    "LabelSheet", "Mending", "Pair", "Probes", "Rate", "RateComparison", "Report", "Table", "__version__", "audit",
    "check", "compare", "debiasing_loss", "export", "filter_rows", "generate", "launch_app", "load_hans", "load_metric",
    "load_set", "mend", "probe", "publish", "rate", "row_weights", "run", "score", "sets", "table", "tasks",
    "with_bias",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'hans_eval' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "DataMapCallback", "HansCallback"]
