"""Debug info from a debuginfod server: only on request, and never in the way."""
import http.server
import os
import shutil
import subprocess
import threading

import pytest

from library import Library, build_id_of
from support import LINESCOPE, TIMEOUT, notes, report, run
from terminal import Terminal, wait_until


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.may_answer.wait(TIMEOUT)
        data = self.server.files.get(self.path)
        self.send_response(200 if data else 404)
        self.send_header("Content-Length", str(len(data or b"")))
        self.end_headers()
        self.wfile.write(data or b"")

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.asked, self.files, self.may_answer = [], {}, threading.Event()
        self.may_answer.set()

    def offer(self, path, kind="debuginfo", build_id=None):
        self.files[f"/buildid/{build_id or build_id_of(path)}/{kind}"] = path.read_bytes()

    def handle_error(self, *_):
        """A client that has quit is no error."""


@pytest.fixture
def server(tmp_path, monkeypatch):
    with Server() as server:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "downloads"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


@pytest.fixture
def recording(library, server, tmp_path):
    server.offer(library.path)
    subprocess.run(["strip", "--strip-debug", library.path], check=True)
    return library.record(tmp_path / "perf.data")


def fields(result):
    return [access["field"] for access in result["lines"][0]["accesses"]]


def test_only_on_request(server, recording):
    assert fields(report(recording)) == ["queue+8", "queue+16"]
    assert server.asked == []
    result = report("--debuginfod", recording)
    assert (fields(result), result["notes"]) == (["queue.head", "queue.tail"], [])
    assert result["lines"][0]["accesses"][0]["source"] == "queue.c:11"


def test_a_missing_binary_is_fetched_too(server, library, recording):
    server.offer(library.path, "executable")
    library.path.unlink()
    result = report("--debuginfod", recording)
    assert (fields(result), result["notes"]) == (["queue.head", "queue.tail"], [])


def test_what_dwz_moved_out_is_fetched_too(server, library, tmp_path):
    if not shutil.which("dwz"):
        pytest.skip("dwz is not installed")
    twin = shutil.copy(library.path, tmp_path / "twin.so")
    subprocess.run(["dwz", "-m", tmp_path / "common", library.path, twin], check=True)
    server.offer(tmp_path / "common")
    server.offer(library.path)
    (tmp_path / "common").unlink()
    subprocess.run(["strip", "--strip-debug", library.path], check=True)
    result = report("--debuginfod", library.record(tmp_path / "perf.data"))
    assert fields(result) == ["queue.head", "queue.tail"]


def test_a_server_without_it_leaves_a_note(server, recording):
    server.files.clear()
    result = report("--debuginfod", recording)
    assert fields(result) == ["queue+8", "queue+16"]
    assert "no debug info for libqueue.so: no server has it" in notes(result)


def test_another_build_from_the_server_is_not_used(server, library, recording, tmp_path):
    (tmp_path / "other").mkdir()
    server.offer(Library(tmp_path / "other", "-O0").path, build_id=library.build_id)
    assert fields(report("--debuginfod", recording)) == ["queue+8", "queue+16"]


@pytest.mark.parametrize("answers", [True, False])
def test_a_slow_server_holds_nothing_up(server, recording, answers):
    server.may_answer.clear()
    with Terminal([LINESCOPE, "--debuginfod", recording]) as terminal:
        wait_until(lambda: server.asked, terminal.screen)
        terminal.wait_for("queue+8", "push()")
        if answers:
            server.may_answer.set()
            terminal.wait_for("queue.head (queue.c:11)")
        terminal.press("Q")
        assert terminal.exit_status() == 0


def test_an_open_source_view_gets_what_arrives(server, recording):
    server.may_answer.clear()
    with Terminal([LINESCOPE, "--debuginfod", recording]) as terminal:
        terminal.wait_for("queue+8")
        terminal.press("Enter", "a")
        terminal.wait_for("No source line is known here")
        server.may_answer.set()
        terminal.wait_for("queue.c:11 in push", "struct queue queue = {1};",
                          without=["No source line"])


def test_the_flag_needs_a_server(recording):
    environment = {**os.environ, "DEBUGINFOD_URLS": " "}
    assert "DEBUGINFOD_URLS names no server" in run(
        "report", "--debuginfod", recording, status=2, env=environment).err
