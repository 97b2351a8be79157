"""A scripted Messages API, so that tests and the demo run the real agent runtime without a real model.

The script is in the prompt. Each line that starts with `script:` holds one JSON step, which is one answer:

    script: {"tool": "Write", "input": {"file_path": "a.txt", "content": "hi"}}
    script: {"say": "Done."}
    script: {"status": 401}                              an API error, for ever
    script: {"status": 529, "times": 1, "say": "Done."}  an API error once, then the rest of the step

Any step may have "sleep" (seconds before the answer) and "usage" (token counts). Output stops at max_tokens.
After the last step comes a text that starts with "Scripted answer" and says which tools were offered and what
each call returned.

    POST /v1/messages                  the model
    POST /v1/messages/count_tokens     a token for every four bytes
    GET  /requests?containing=TEXT     the latest requests whose body holds TEXT, oldest first
    GET  /healthz

One file and only the standard library, since it also runs as a pod, from a ConfigMap.
"""

import argparse
import json
import signal
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

Json = dict[str, Any]

STEP_PREFIX = "script:"
STEP_TYPES: dict[str, type | tuple[type, ...]] = {
    "tool": str, "input": dict, "say": str, "status": int, "times": int, "sleep": (int, float), "usage": dict,
}  # fmt: skip
# The runtime speaks in the user's role too. Such text is no new prompt.
RUNTIME_NOTES = ("<system-reminder>", "<task-notification>", "[SYSTEM NOTIFICATION", "[Request interrupted")
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
RECORDED_BYTES = 32 << 20
RESULT_CHARACTERS = 80
BYTES_PER_TOKEN = 4


def blocks_of(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def texts_of(message: Json) -> list[str]:
    return [block["text"] for block in blocks_of(message) if block["type"] == "text"]


def split_at_newest_prompt(messages: list[Json]) -> tuple[str, list[Json]]:
    """The newest prompt, and the messages that came after it."""
    for index, message in reversed(list(enumerate(messages))):
        if message["role"] != "user" or any(block["type"] == "tool_result" for block in blocks_of(message)):
            continue
        if prompts := [text for text in texts_of(message) if not text.lstrip().startswith(RUNTIME_NOTES)]:
            return prompts[-1], messages[index + 1 :]
    return "", messages


def steps_in(prompt: str) -> list[Json]:
    lines = (line.strip() for line in prompt.split("\n"))
    return [parse_step(line.removeprefix(STEP_PREFIX)) for line in lines if line.startswith(STEP_PREFIX)]


def parse_step(text: str) -> Json:
    try:
        step = json.loads(text)
    except ValueError as error:
        raise ValueError(f"the step {text.strip()} is not JSON: {error}") from None
    if not isinstance(step, dict) or not all(isinstance(value, STEP_TYPES.get(key, ())) for key, value in step.items()):
        raise ValueError(f"the step {text.strip()} must be an object with some of {', '.join(STEP_TYPES)}")
    return step


def closing_words(request: Json, since_prompt: list[Json]) -> str:
    offered = ", ".join(sorted(tool["name"] for tool in request.get("tools", []))) or "none"
    blocks = [block for message in since_prompt for block in blocks_of(message)]
    called = {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
    results = [
        describe_result(called.get(block["tool_use_id"], "A tool"), block)
        for block in blocks
        if block["type"] == "tool_result"
    ]
    return " ".join([f"Scripted answer. Tools offered: {offered}.", *results])


def describe_result(tool: str, result: Json) -> str:
    text = " ".join(texts_of(result)).partition("<system-reminder>")[0]
    text = " ".join(text.replace("<tool_use_error>", "").replace("</tool_use_error>", "").split())
    if "No such tool available" in text and result.get("is_error"):
        return f"{tool} was refused: no such tool."
    if len(text) > RESULT_CHARACTERS:
        text = text[:RESULT_CHARACTERS].rpartition(" ")[0] or text[:RESULT_CHARACTERS]
        text += "..."
    return f'{tool} {"failed with" if result.get("is_error") else "returned"} "{text}".'


def answer(request: Json, step: Json, since_prompt: list[Json]) -> Json:
    content: list[Json] = []
    if "say" in step or "tool" not in step:
        content.append({"type": "text", "text": step.get("say", closing_words(request, since_prompt))})
    if "tool" in step:
        call = {"id": f"toolu_{uuid.uuid4().hex[:24]}", "name": step["tool"], "input": step.get("input", {})}
        content.append({"type": "tool_use", **call})
    usage = {
        "input_tokens": len(json.dumps(request)) // BYTES_PER_TOKEN,
        "output_tokens": len(json.dumps(content)) // BYTES_PER_TOKEN,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
    }
    usage |= step.get("usage", {})
    stop_reason = "tool_use" if "tool" in step else "end_turn"
    if usage["output_tokens"] > request.get("max_tokens", usage["output_tokens"]):
        usage["output_tokens"], stop_reason = request["max_tokens"], "max_tokens"
    return {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": request.get("model", "scripted"),
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": usage,
    }


def stream_events(message: Json) -> Iterator[Json]:
    opening = message | {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": message["usage"]["output_tokens"]}}
    yield {"type": "message_stop"}


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 1024  # a burst of runs connects at once

    def __init__(self, host: str = "127.0.0.1", port: int = 0) -> None:
        super().__init__((host, port), Handler)
        self.url = f"http://{host}:{self.server_port}"
        self._recorded: deque[str] = deque()
        self._recorded_bytes = 0
        self._failures: deque[tuple[int, int]] = deque(maxlen=10_000)
        self._lock = threading.Lock()

    def record(self, path: str, headers: dict[str, str], body: Json) -> None:
        entry = json.dumps({"time": time.time(), "path": path, "headers": headers, "body": body})
        with self._lock:
            self._recorded.append(entry)
            self._recorded_bytes += len(entry)
            while self._recorded_bytes > RECORDED_BYTES:
                self._recorded_bytes -= len(self._recorded.popleft())

    def requests(self, containing: str = "") -> list[Json]:
        escaped = json.dumps(containing)[1:-1]
        with self._lock:
            candidates = [json.loads(entry) for entry in self._recorded if escaped in entry]
        return [entry for entry in candidates if escaped in json.dumps(entry["body"])]

    def fails_again(self, conversation: str, position: int, times: int) -> bool:
        """A retry looks just like the first try, so "times" is the one thing that needs a memory."""
        key = (hash(conversation), position)
        with self._lock:
            if self._failures.count(key) >= times:
                return False
            self._failures.append(key)
            return True


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # an interrupted run hangs up
            super().handle()

    def log_message(self, *_: Any) -> None:
        """/requests is the log."""

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/healthz":
            self.send_json(200, {"ok": True})
        elif url.path == "/requests":
            self.send_json(200, self.server.requests(parse_qs(url.query).get("containing", [""])[0]))
        else:
            self.send_api_error(404, f"no route {url.path}")

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
            self.server.record(self.path, {name.lower(): value for name, value in self.headers.items()}, request)
            if urlsplit(self.path).path == "/v1/messages":
                self.play_step(request)
            elif urlsplit(self.path).path == "/v1/messages/count_tokens":
                self.send_json(200, {"input_tokens": len(json.dumps(request)) // BYTES_PER_TOKEN})
            else:
                self.send_api_error(404, f"no route {self.path}")
        except (ValueError, KeyError, TypeError) as error:
            self.send_api_error(400, f"the scripted model cannot read this request: {error}")

    def play_step(self, request: Json) -> None:
        prompt, since_prompt = split_at_newest_prompt(request["messages"])
        position = sum(message["role"] == "assistant" for message in since_prompt)
        steps = steps_in(prompt)
        step = steps[position] if position < len(steps) else {}
        time.sleep(step.get("sleep", 0))
        conversation = f"{request.get('metadata')}{prompt}"
        if "status" in step and ("times" not in step or self.server.fails_again(conversation, position, step["times"])):
            self.send_api_error(step["status"], f"scripted error {step['status']}")
        elif request.get("stream"):
            events = stream_events(answer(request, step, since_prompt))
            stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            self.send_body(200, "text/event-stream", stream)
        else:
            self.send_json(200, answer(request, step, since_prompt))

    def send_api_error(self, status: int, message: str) -> None:
        error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
        self.send_json(status, {"type": "error", "error": error})

    def send_json(self, status: int, value: object) -> None:
        self.send_body(status, "application/json", json.dumps(value))

    def send_body(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving(host: str = "127.0.0.1") -> Iterator[ScriptedModel]:
    """A model on a free port, in this process."""
    with ScriptedModel(host) as model:
        threading.Thread(target=model.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--host", default="0.0.0.0", help="default: every interface, as a pod needs")
    parser.add_argument("--port", type=int, default=8080)
    arguments = parser.parse_args()
    # A container's first process ignores SIGTERM unless it has a handler.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ScriptedModel(arguments.host, arguments.port) as model, suppress(KeyboardInterrupt):
        print(f"The scripted model listens on {model.url}", flush=True)
        model.serve_forever()


if __name__ == "__main__":
    main()
