import os
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.environments import ROOT
from tests.support.hub import Hub
from tests.support.named_sets import github
from tests.support.servers import free_port, serve, server_process

expect.set_options(timeout=180_000)
# As on the Hub: another origin, a header above, and a frame that grows with its content.
HUB_PAGE = """<!doctype html><meta name="viewport" content="width=device-width"><body style="margin: 0">
<div style="height: 50px">A Space</div>
<iframe src="{app}" scrolling="no" style="border: 0; width: 100%; height: 700px"></iframe>
<script>onmessage = ({{data}}) => {{
  if (data.height) document.querySelector("iframe").style.height = data.height + "px"
}}</script>"""
REPORT_HEIGHT = """if (parent !== window) setInterval(
    () => parent.postMessage({height: document.querySelector(".main .contain")?.offsetHeight + 100}, "*"), 50)"""


@contextmanager
def running_app(folder, **settings):
    port = free_port()
    environment = {**os.environ, "GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(folder / "uploads")}
    url = f"http://127.0.0.1:{port}"
    with server_process([sys.executable, ROOT / "app.py"], url, folder / "log", env=environment | settings):
        yield url


@pytest.fixture(scope="session")
def stand_in_hub(tiny_bert):
    """The weights of owner/slow come only once `released` is set."""
    hub = Hub()
    files = {path.name: path.read_bytes() for path in tiny_bert.iterdir()}
    hub.repos |= {"models/owner/tiny-mnli": files, "models/owner/slow": files}
    hub.moved["tiny-mnli"], hub.gated = "owner/tiny-mnli", {"owner/gated"}
    hub.downloading, hub.released = Event(), Event()

    def respond(request):
        if request.command == "GET" and request.path.startswith("/owner/slow/") and "safetensors" in request.path:
            hub.downloading.set()
            hub.released.wait(300)
        hub(request)

    with serve(respond) as hub.url:
        yield hub
        hub.released.set()


@pytest.fixture(scope="session")
def app_on_stand_in(stand_in_hub, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    hub = {"HF_ENDPOINT": stand_in_hub.url, "HF_HUB_CACHE": str(folder / "hub"), "HF_HUB_DISABLE_XET": "1"}
    with running_app(folder, **hub, HF_HUB_DOWNLOAD_TIMEOUT="300") as url:
        yield url


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """With the real files, if there are any."""
    with ExitStack() as stack:
        settings = {}
        if folder := os.environ.get("HANS_TEST_DATA"):
            sets_url = stack.enter_context(serve(github(Path(folder))))
            settings = {"HANS_DATA_DIR": f"{folder}/hans", "HANS_SETS_URL": sets_url}
        yield stack.enter_context(running_app(tmp_path_factory.mktemp("app"), **settings))


@pytest.fixture
def visit(request, browser):
    """Open the app in a window of some size. Returns the page, or the app's frame in it."""
    with ExitStack() as stack:

        def open_app(size=(1366, 625), framed=False, scheme="light", app="app"):
            app = request.getfixturevalue(app)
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
