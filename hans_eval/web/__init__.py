"""The Gradio app: one module for each tab."""

import warnings
from typing import Any

from hans_errors import HansWarning
from hans_eval.common.errors import require_extra


def launch_app(*, port: int | None = None, block: bool = True) -> Any:
    """Serve the web app: on loopback, or on a Space to its visitors.

    Args:
        port: the default is the first free one from 7860.
        block: wait until the app is stopped.

    Returns:
        The `gradio.Blocks`, whose `close()` stops it.

    Raises:
        HansError: without the `app` extra.

    Examples:
        >>> hans_eval.launch_app(block=False).close()  # doctest: +ELLIPSIS
        * Running on local URL:...
    """
    require_extra("app", "The app")
    from hans_eval.web.page import build_page, launch_options

    warnings.filterwarnings("ignore", category=HansWarning)  # they are shown in the page
    page = build_page()
    page.launch(server_port=port, prevent_thread_lock=not block, **launch_options())
    return page
