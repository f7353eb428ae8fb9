"""A stand-in for a language model's service, on loopback. It speaks OpenAI's chat protocol, slowly."""

import json
import random
import re
import threading
import time
import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

AGENT = """
import json, urllib.error, urllib.request
import mnk
def choose(state, rng):
    legal = " ".join(str(move[1]) for move in state.legal_moves)
    prompt = f"{state} {rng.integers(10**9)} Legal columns: {legal}"
    body = json.dumps({"messages": [{"content": prompt}]}).encode()
    try:
        reply = json.load(urllib.request.urlopen("ADDRESS/chat/completions", body))
    except urllib.error.HTTPError as error:
        raise mnk.Unavailable(error.headers["Retry-After"])
    text = reply["choices"][0]["message"]["content"]
    return mnk.Answer(int(text.split()[-1]), note=text, cost=reply["usage"]["total_tokens"])
"""


class MockModel(ThreadingHTTPServer):
    """Its answer follows from the prompt: one of the legal columns that the prompt lists. Use it in `with`."""

    request_queue_size, daemon_threads = 256, True

    def __init__(self, seconds: tuple[float, float] = (0, 0), refused_share: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seconds, self.refused_share, self.address = seconds, refused_share, f"http://127.0.0.1:{self.server_port}"
        self.agent = AGENT.replace("ADDRESS", self.address)
        self.lock, self.answered = threading.Lock(), Counter[str]()  # by prompt
        self.under_way = self.most_under_way = 0
        self.busy_seconds = 0.0

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: object) -> None:
        """A client that was killed is no news."""

    def answer(self, prompt: str) -> str:
        seconds = random.uniform(*self.seconds)
        with self.lock:
            self.under_way += 1
            self.most_under_way, self.busy_seconds = (
                max(self.most_under_way, self.under_way),
                self.busy_seconds + seconds,
            )
        time.sleep(seconds)
        with self.lock:
            self.under_way -= 1
            self.answered[prompt] += 1
        columns = re.findall(r"\d+", prompt.rpartition("Legal columns:")[2]) or ["none"]
        return f"<b>I think</b> I play {columns[zlib.crc32(prompt.encode()) % len(columns)]}"


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        if random.random() < self.server.refused_share:
            return self.send_error(429)
        message = {"role": "assistant", "content": self.server.answer(prompt)}
        body = json.dumps({"choices": [{"message": message}], "usage": {"total_tokens": 10}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
