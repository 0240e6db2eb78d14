"""Is it right for the right reasons? Score NLI models on HANS, audit NLI data sets, and mend both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hans_eval.version import __version__

if TYPE_CHECKING:
    from hans_errors import HansError, HansWarning
    from hans_eval.api.audit import Audit, audit
    from hans_eval.api.callback import HansCallback as HansCallback
    from hans_eval.api.compare import Comparison, compare
    from hans_eval.api.generate import generate
    from hans_eval.api.mend import Mending, mend
    from hans_eval.api.run import run
    from hans_eval.api.score import Report, score
    from hans_eval.api.table import Table, table
    from hans_eval.data.pairs import Pair
    from hans_eval.harnesses import tasks
    from hans_eval.hub.exporting import export
    from hans_eval.hub.loading import load_hans, load_metric
    from hans_eval.hub.publishing import publish
    from hans_eval.models.endpoint import Endpoint
    from hans_eval.web import launch_app

# Each name is imported on first use, so that no feature pays for another's libraries.
_HOMES = {
    "Audit": "hans_eval.api.audit",
    "Comparison": "hans_eval.api.compare",
    "Endpoint": "hans_eval.models.endpoint",
    "HansCallback": "hans_eval.api.callback",
    "HansError": "hans_scoring",
    "HansWarning": "hans_scoring",
    "Mending": "hans_eval.api.mend",
    "Pair": "hans_eval.data.pairs",
    "Report": "hans_eval.api.score",
    "Table": "hans_eval.api.table",
    "audit": "hans_eval.api.audit",
    "compare": "hans_eval.api.compare",
    "export": "hans_eval.hub.exporting",
    "generate": "hans_eval.api.generate",
    "launch_app": "hans_eval.web",
    "load_hans": "hans_eval.hub.loading",
    "load_metric": "hans_eval.hub.loading",
    "mend": "hans_eval.api.mend",
    "publish": "hans_eval.hub.publishing",
    "run": "hans_eval.api.run",
    "score": "hans_eval.api.score",
    "table": "hans_eval.api.table",
    "tasks": "hans_eval.harnesses",
}

# Without HansCallback, whose base class needs transformers.
__all__ = [
    "Audit", "Comparison", "Endpoint", "HansError", "HansWarning", "Mending", "Pair", "Report", "Table", "__version__",
    "audit", "compare", "export", "generate", "launch_app", "load_hans", "load_metric", "mend", "publish", "run",
    "score", "table", "tasks",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hans_eval' has no attribute {name!r}")
    if name == "HansCallback":
        import_module("hans_eval.errors").require_extra("models", name)
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
