import os
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.environments import ROOT
from tests.support.servers import free_port, serve, server_process

expect.set_options(timeout=60_000)
# As on the Hub: another origin, a header above, and a frame that grows with its content.
HUB_PAGE = """<!doctype html><meta name="viewport" content="width=device-width"><body style="margin: 0">
<div style="height: 50px">A Space</div>
<iframe src="{app}" scrolling="no" style="border: 0; width: 100%; height: 700px"></iframe>
<script>onmessage = ({{data}}) => {{
  if (data.height) document.querySelector("iframe").style.height = data.height + "px"
}}</script>"""
REPORT_HEIGHT = """if (parent !== window) setInterval(
    () => parent.postMessage({height: document.querySelector(".main .contain")?.offsetHeight + 100}, "*"), 50)"""


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("app"), free_port()
    environment = {**os.environ, "GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(folder / "uploads")}
    if os.environ.get("HANS_TEST_DATA"):
        environment["HANS_DATA_DIR"] = os.environ["HANS_TEST_DATA"] + "/hans"
    url = f"http://127.0.0.1:{port}"
    with server_process([sys.executable, ROOT / "app.py"], url, folder / "log", env=environment):
        yield url


@pytest.fixture
def visit(app, browser):
    """Open the app in a window of some size. Returns the page, or the app's frame in it."""
    with ExitStack() as stack:

        def open_app(size=(1366, 625), framed=False, scheme="light"):
            context = browser.new_context(viewport=dict(zip(("width", "height"), size)), color_scheme=scheme)
            stack.callback(context.close)
            context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
            page = context.new_page()
            if not framed:
                page.goto(app)
                return page
            context.add_init_script(REPORT_HEIGHT)
            outer = HUB_PAGE.format(app=app).encode()
            page.goto(
                stack.enter_context(serve(lambda request: request.reply(outer, headers={"Content-Type": "text/html"})))
            )
            return page.frames[1]

        yield open_app


@pytest.fixture
def page(visit):
    return visit()
