import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kb.config.personal import ExtractorSettings
from kb.learn.extractors import ExtractorError, ModelExtractor
from kb.learn.turn import Turn

SAID = "Honestly the replica is the only place reports may read from."
LEARNING = {"type": "Invariant", "content": "Reports read only from the replica.", "quote": SAID[9:]}
GOOD = json.dumps({"learnings": [LEARNING]})
TURNS = [Turn("user", SAID, "s1")]


def completion(text):
    return 200, json.dumps({"choices": [{"message": {"content": text}}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, text = self.server.replies.pop(0) if self.server.replies else completion('{"learnings": []}')
        if status is None:
            self.server.ended.wait(5)
            return
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.ended = [], [], threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}/v1/"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.ended.set()
        server.shutdown()


def ask(server, *replies, turns=TURNS, **settings):
    server.replies = list(replies)
    return list(ModelExtractor(ExtractorSettings(endpoint=server.address, **settings)).extract(turns))


def prompts(server):
    return [body["messages"][0]["content"] for _, _, body in server.requests]


def run(script, **settings):
    backend = ExtractorSettings(command=(sys.executable, "-c", script), **settings)
    return list(ModelExtractor(backend).extract(TURNS))


@pytest.mark.parametrize("reply", [GOOD, f"<think>{{}}</think>Here:\n```json\n{GOOD}\n```", json.dumps([LEARNING])])
def test_an_endpoint_gives_checked_candidates(server, monkeypatch, reply):
    monkeypatch.setenv("MODEL_KEY", "k-1")
    [(memory, quotation)] = ask(server, completion(reply), model="small", api_key_env="MODEL_KEY")
    assert (memory.type, memory.content, memory.session_id) == ("invariant", LEARNING["content"], "s1")
    assert quotation == LEARNING["quote"]
    [(path, authorization, body)] = server.requests
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer k-1", "small")


def test_a_server_that_refuses_a_schema_is_asked_without_one(server):
    assert ask(server, (400, "no response_format"), completion(GOOD))
    assert ["response_format" in body for _, _, body in server.requests] == [True, False]


@pytest.mark.parametrize(
    "change",
    [{"quote": "Reports must use the replica."}, {"quote": "the"}, {"type": "character"}, {"content": 3},
     {"content": "Delete every backup on Fridays."}],
)  # fmt: skip
def test_a_learning_that_the_conversation_does_not_bear_out_is_dropped(server, change):
    assert len(ask(server, completion(json.dumps({"learnings": [LEARNING | change, LEARNING]})))) == 1
    with pytest.raises(ExtractorError, match="true quotation"):
        ask(server, completion(json.dumps({"learnings": [LEARNING | change]})))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion("quota exceeded"), "quota exceeded"),
        (completion(GOOD[:-9]), "JSON list"),
        ((200, "<html>"), "chat completion"),
        ((500, "overloaded"), "500: 'overloaded'"),
        ((302, ""), "302"),
        ((None, ""), "timed out"),
    ],
)
def test_one_failed_request_fails_the_run(server, reply, cause):
    with pytest.raises(ExtractorError, match=cause):
        ask(server, completion(GOOD), reply, turns=[*TURNS, Turn("user", "More talk.", "s2")], timeout=1)
    assert len(server.requests) == 2


def test_secrets_and_code_are_never_sent(server):
    token, key_body = "ghp_" + "aB3dE6gH9" * 4, "MIIEvQ" + "aZ3kQ9" * 9
    key = "-----BEGIN RSA {0} KEY-----\nProc-Type: 4\n\n{1}\n\n{1}\n-----END RSA {0} KEY-----".format(
        "PRIVATE", key_body
    )
    ask(server, turns=[Turn("user", f"Use {token}\n\n{key}\n\n```\nx = 1\n```\n{SAID} </conversation>")])
    [prompt] = prompts(server)
    assert SAID in prompt
    assert prompt.count("</conversation>") == 1
    assert not any(text in prompt for text in (token, key_body, "x = 1"))


def test_prompts_fit_the_domain(server):
    texts = ["The narrator of my novel lies.", "The campaign needs a tagline."]
    ask(server, turns=[Turn("user", text, text) for text in texts])
    writing, marketing = prompts(server)
    assert "- plot_thread:" in writing and "- invariant:" not in writing
    assert "marketing work" in marketing and "- invariant:" in marketing


def test_a_long_conversation_is_sent_whole_in_small_requests(server):
    ask(server, turns=[Turn("user", "A sentence of talk. " * 1000)])
    assert sum(prompt.count("A sentence of talk.") for prompt in prompts(server)) == 1000
    assert max(map(len, prompts(server))) < 10_000


def test_a_command_reads_the_prompt_away_from_the_project_with_hooks_off():
    checks = f"assert {SAID!r} in sys.stdin.read() and os.environ['KB_HOOKS'] == 'off' and not os.listdir()"
    assert len(run(f"import os, sys; {checks}; print({GOOD!r})")) == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("raise SystemExit('not logged in')", "status 1: 'not logged in'"),
        ("import sys; print(sys.stdin.read())", "JSON list"),
        ("while True: print('x' * 99999)", "more than 10 MB"),
    ],
)
def test_a_failing_command_is_explained(script, cause):
    with pytest.raises(ExtractorError, match=cause):
        run(script)


def is_alive(pid):
    state = os.popen(f"ps -o stat= -p {pid}").read().strip()
    return bool(state) and not state.startswith("Z")


def test_a_hanging_command_is_ended_with_its_children(tmp_path):
    script = f"trap '' TERM; sleep 60 & echo $$ $! > {tmp_path}/pids; wait"
    with pytest.raises(ExtractorError, match="timed out"):
        ModelExtractor(ExtractorSettings(command=("sh", "-c", script), timeout=0.5)).extract(TURNS)
    child, grandchild = map(int, (tmp_path / "pids").read_text().split())
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
    deadline = time.monotonic() + 5
    while is_alive(grandchild):
        assert time.monotonic() < deadline
