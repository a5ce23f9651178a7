"""Who gets an answer, what can be asked for, and where the key must never show."""

import re
import signal
import socket
import subprocess
from urllib.parse import quote, urlsplit

import pytest

from tests.support import BIN, run
from tests.web.serving import ask, serving, wait_until
from videograph.tasks.web.site import open_site


@pytest.fixture
def empty(tmp_path):
    with serving(open_site(library=tmp_path / "library", out=tmp_path / "out")) as served:
        yield served


def test_every_route_needs_the_key(empty):
    origin, key = empty.address.rstrip("/").rsplit("/", 1)
    routes = empty.server.app.routes
    assert len(routes) > 15
    for route in routes:
        path, method = re.sub(r"\{.*?\}", "x", route.path), min(route.methods)
        for prefix in ("", "/", f"/{key[:-1]}", f"/{key}x", f"/{key.swapcase()}", "/%C3%A9"):
            answer = ask(origin + prefix + path, method)
            assert answer.status == 403, prefix + path
            assert key not in f"{answer.headers}{answer.content}"
    assert ask(empty.address).status == ask(f"{empty.address}static/shell/main.js").status == 200
    assert ask(f"{origin}/{key}").headers["location"] == f"/{key}/"


def test_other_hosts_and_origins_are_refused_even_with_the_key(empty):
    port = urlsplit(empty.address).port

    def status(**headers):
        return ask(f"{empty.address}api/jobs", headers=headers).status

    assert status(Origin=f"http://127.0.0.1:{port}") == status(Host=f"localhost:{port}") == 200
    for host in (f"other.example:{port}", "127.0.0.1", f"127.0.0.1:{port}.other.example", ""):
        assert status(Host=host) == 403
    for origin in ("null", "https://other.example", f"http://127.0.0.1:{port + 1}"):
        assert status(Origin=origin) == 403


def test_every_answer_has_the_policy_and_none_a_cookie(empty):
    for path in ("", "api/jobs", "api/videos/x/file", "nothing", "../"):
        headers = ask(empty.address + path).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["referrer-policy"] == "no-referrer"
        assert "set-cookie" not in headers and "access-control-allow-origin" not in headers


def test_a_path_is_never_taken_for_an_id(served, archive):
    story = archive / "videos" / "story.mp4"
    for name in (str(story), quote(str(story), ""), "story.mp4", "..", "%00", "%ED%B3%A9"):
        for what in ("file", "picture", "sound", "frame", "still", "playback"):
            assert served.ask(f"videos/{name}/{what}", start=0, end=1, at=0).status == 404
    assert served.ask("search", like=story, at=1).status == 404
    for path in ("shell/../guard.py", "shell/..%2Fguard.py", "../guard.py", "shared/report.js"):
        assert ask(f"{served.address}static/{path}").status == 404


def test_bad_values_get_one_line(served):
    clock = served.id_of("clock")
    answers = [
        *(served.ask(f"videos/{clock}/picture", start=s, end=1) for s in ("nan", -1, "", 1e308)),
        served.ask("search", q=" "),
        served.ask("search", q="cat", since="yesterday"),
        served.ask("search", q="cat", **{"in": "smell"}),
        served.ask("search", like=clock, at=-1),
        served.ask("videos", offset="inf"),
        served.ask("library/index", "POST", b"[1"),
    ]
    for answer in answers:
        assert answer.status == 400 and "; " in answer.json()["error"]
        assert "--" not in answer.json()["error"]


def test_the_command_prints_its_key_once_and_stops_at_ctrl_c(tmp_path, free_port, monkeypatch):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/draft; mv {tmp_path}/draft "$0.url"\n')
    opener.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(opener))
    flags = ["serve", "--port", str(free_port), "--library", str(tmp_path / "library")]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([BIN / "videograph", *flags], **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            assert re.fullmatch(rf"http://127\.0\.0\.1:{free_port}/[\w-]{{32}}/", address)
            assert ask(address).status == 200 and ask(f"{address}nothing").status == 404

            # Other users can read a command line, so the browser's address works only once.
            wait_until(opener.with_suffix(".url").exists)
            opened = opener.with_suffix(".url").read_text().strip()
            assert opened != address
            assert ask(opened).headers["location"] == urlsplit(address).path
            assert ask(opened).status == 403

            second = run("videograph", *flags, check=False)
            assert second.returncode == 1 and second.stderr.count("\n") == 1
            assert f"port {free_port} is in use" in second.stderr
            with socket.create_connection(("127.0.0.1", free_port)) as idle:
                idle.sendall(b"GET / HT")
                server.send_signal(signal.SIGINT)
                assert server.wait(60) == 0
            assert server.stdout.read() == ""
        finally:
            server.kill()
    assert not (tmp_path / "library").exists()
