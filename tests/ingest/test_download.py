"""Body Performance, through the real kagglehub, from a stand-in for Kaggle on loopback."""

import hashlib
import http.server
import json
import socket
import threading
from dataclasses import replace

import pytest
from kagglesdk import kaggle_env

from engine.errors import Refusal
from engine.ingest import catalogue
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from tests.tables import like, shared

REAL = catalogue.ON_KAGGLE
OURS = REAL.version
RIGHT = like(catalogue.BODY_PERFORMANCE, 60, list("ABCD")).to_csv(index=False).encode()
ALTERED = RIGHT.replace(b",A", b",B", 1)
"""The same columns and as many rows."""


class Kaggle(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.answering.wait()
        versions, content = self.server.versions, None
        if self.path.endswith("/GetDataset"):
            content = json.dumps({"currentVersionNumber": max(versions)}).encode()
        elif self.path.endswith("/DownloadDataset"):
            content = versions.get(request["datasetVersionNumber"])
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *_):
        pass


def point_at(monkeypatch, port):
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setitem(kaggle_env._env_to_endpoint, kaggle_env.KaggleEnv.LOCAL, address)


@pytest.fixture
def kaggle(monkeypatch, tmp_path):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Kaggle)
    server.requests, server.versions, server.answering = [], {OURS: RIGHT}, threading.Event()
    server.answering.set()
    point_at(monkeypatch, server.server_port)
    checked = replace(REAL, sha256=hashlib.sha256(RIGHT).hexdigest())
    monkeypatch.setattr(catalogue, "ON_KAGGLE", checked)
    monkeypatch.setenv("KAGGLE_API_ENVIRONMENT", "LOCALHOST")
    monkeypatch.setenv("KAGGLEHUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SYNTHSCOPE_DATA", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.answering.set()
    # A download that was left behind must find this server, so it is kept until that has ended.
    for thread in threading.enumerate():
        if thread.name.endswith("(fetch)"):
            thread.join(60)
    server.shutdown()
    server.server_close()


def load():
    return load_dataset("body-performance", Choices(), 0, split=False)


@pytest.mark.parametrize(
    "versions",
    [{OURS: RIGHT, OURS + 1: ALTERED}, {OURS - 1: RIGHT}, {OURS: ALTERED, OURS + 1: RIGHT}],
    ids=["ours is right", "ours does not exist", "ours is another file"],
)
def test_it_is_downloaded_once_and_prints_no_result(kaggle, capfd, versions):
    kaggle.versions = versions
    first = load()
    assert first.schema.target == "class"
    kaggle.requests.clear()
    assert load().key == first.key
    assert not kaggle.requests
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("wrong", [ALTERED, RIGHT[:500]], ids=["altered", "cut short"])
def test_a_wrong_download_is_refused_and_not_kept(kaggle, tmp_path, wrong):
    kaggle.versions = {OURS: wrong}
    with pytest.raises(Refusal, match="not the Body Performance table"):
        load()
    assert not list(tmp_path.rglob("*.csv"))
    kaggle.versions = {OURS: RIGHT}
    assert len(load().train) == 60


def test_a_damaged_copy_is_downloaded_again(kaggle, tmp_path):
    first = load()
    (cached,) = tmp_path.rglob("*.csv")
    cached.write_bytes(ALTERED)
    assert load().key == first.key


def test_our_checksum_is_the_public_tables(kaggle, monkeypatch):
    monkeypatch.setattr(catalogue, "ON_KAGGLE", REAL)
    kaggle.versions = {OURS: shared("data/bodyPerformance.csv").read_bytes()}
    assert load().train.shape == (13_393, 12)


def test_the_data_folder_comes_before_a_download(kaggle, monkeypatch, tmp_path):
    (tmp_path / REAL.name).write_bytes(ALTERED)
    monkeypatch.setenv("SYNTHSCOPE_DATA", str(tmp_path))
    assert len(load().train) == 60
    assert not kaggle.requests


def test_no_connection_ends_in_how_to_supply_the_file(kaggle, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        point_at(monkeypatch, closed.getsockname()[1])
        with pytest.raises(Refusal, match=r"ConnectionError.*SYNTHSCOPE_DATA"):
            load()


def test_a_silent_server_ends_in_how_to_supply_the_file(kaggle, monkeypatch):
    kaggle.answering.clear()
    monkeypatch.setattr("engine.ingest.kaggle.SECONDS", 0.3)
    with pytest.raises(Refusal, match=r"TimeoutError.*SYNTHSCOPE_DATA"):
        load()
