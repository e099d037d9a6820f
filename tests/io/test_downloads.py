"""The hub's client against a stand-in for the hub, on this machine."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import PHOTO, WEIGHTS
from huggingface_hub import constants

from aesstyler_cli.engine import backbones
from aesstyler_cli.io import hub


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        status, error = {"gated": (401, "GatedRepo"), "missing": (404, "RepoNotFound")}.get(
            self.path.split("/")[2], (200, "")
        )
        self.send_response(status)
        headers = {"X-Error-Code": error, "X-Repo-Commit": "a" * 40, "ETag": '"abc"', "Content-Length": "1000"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_HEAD  # promises a thousand bytes, and hangs up

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr("time.sleep", lambda _: None)  # between the client's retries
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "said"), [("gated", "accept its terms"), ("missing", "no such repository"), ("dropped", "broke off")]
)
def test_a_failed_download_says_why(cli, stand_in, name, said):
    assert said in cli("score", PHOTO, "--scorer", f"someone/{name}", code=1).err.splitlines()[-1]


def test_backbones_are_asked_for_by_commit(cli, stand_in):
    cli("train", "encoder", PHOTO.parent, PHOTO.parent, code=1)
    assert {path.split("/")[4] for path in stand_in.asked} == {backbones._REVISIONS["vgg16"]}


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_running_out_of_memory_is_not_blamed_on_the_file(cli, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(hub, "load_file", fail)
    assert "not enough memory" in cli.refuses("convert-tanet", WEIGHTS / "scorer.safetensors")
