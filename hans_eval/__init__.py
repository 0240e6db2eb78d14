"""Is it right for the right reasons? Score NLI models on HANS, audit NLI data sets, and mend both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hans_eval.version import __version__

if TYPE_CHECKING:
    from hans_errors import HansError, HansWarning
    from hans_eval.api.audit import Audit, audit
    from hans_eval.api.callback import HansCallback as HansCallback
    from hans_eval.api.check import Check, check
    from hans_eval.api.clean import filter_rows, row_weights
    from hans_eval.api.compare import Comparison, compare
    from hans_eval.api.data_map import DataMapCallback as DataMapCallback
    from hans_eval.api.debias import debiasing_loss, with_bias
    from hans_eval.api.generate import generate
    from hans_eval.api.mend import Mending, mend
    from hans_eval.api.probe import Probes, probe
    from hans_eval.api.run import run
    from hans_eval.api.score import Report, score
    from hans_eval.api.sets import Catalogue, load_set, sets
    from hans_eval.api.table import Table, table
    from hans_eval.data.pairs import Pair
    from hans_eval.errors import GateError
    from hans_eval.harnesses import tasks
    from hans_eval.hub.exporting import export
    from hans_eval.hub.load_from_package import load_hans, load_metric
    from hans_eval.hub.publishing import publish
    from hans_eval.models.endpoint import Endpoint
    from hans_eval.web import launch_app

# Each name is imported on first use, so that no feature pays for another's libraries.
_NAMES_BY_MODULE = {
    "hans_errors": ("HansError", "HansWarning"),
    "hans_eval.api.audit": ("Audit", "audit"),
    "hans_eval.api.callback": ("HansCallback",),
    "hans_eval.api.check": ("Check", "check"),
    "hans_eval.api.clean": ("filter_rows", "row_weights"),
    "hans_eval.api.compare": ("Comparison", "compare"),
    "hans_eval.api.data_map": ("DataMapCallback",),
    "hans_eval.api.debias": ("debiasing_loss", "with_bias"),
    "hans_eval.api.generate": ("generate",),
    "hans_eval.api.mend": ("Mending", "mend"),
    "hans_eval.api.probe": ("Probes", "probe"),
    "hans_eval.api.run": ("run",),
    "hans_eval.api.score": ("Report", "score"),
    "hans_eval.api.sets": ("Catalogue", "load_set", "sets"),
    "hans_eval.api.table": ("Table", "table"),
    "hans_eval.data.pairs": ("Pair",),
    "hans_eval.errors": ("GateError",),
    "hans_eval.harnesses": ("tasks",),
    "hans_eval.hub.exporting": ("export",),
    "hans_eval.hub.load_from_package": ("load_hans", "load_metric"),
    "hans_eval.hub.publishing": ("publish",),
    "hans_eval.models.endpoint": ("Endpoint",),
    "hans_eval.web": ("launch_app",),
}

# Without the callbacks, which would make `import *` load torch.
__all__ = [
    "Audit", "Catalogue", "Check", "Comparison", "Endpoint", "GateError", "HansError", "HansWarning", "Mending", "Pair",
    "Probes", "Report", "Table", "__version__", "audit", "check", "compare", "debiasing_loss", "export", "filter_rows",
    "generate", "launch_app", "load_hans", "load_metric", "load_set", "mend", "probe", "publish", "row_weights", "run",
    "score", "sets", "table", "tasks", "with_bias",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'hans_eval' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "DataMapCallback", "HansCallback"]
