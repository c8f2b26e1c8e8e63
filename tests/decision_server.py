"""A stand-in for a decision model on loopback, which speaks both protocols, well or badly."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def choose(intent, delay=0.0):
    def behave(handler):
        time.sleep(delay)
        if handler.path.endswith("/systemone"):
            answer = {"type": "choice", "choice": intent, "confidence": 0.9, "probabilities": {intent: 0.9}}
            reply = {"model": "m", "answers": {"intent": answer}, "usage": {"input_tokens": 1}}
        else:
            message = {"role": "assistant", "content": json.dumps({"intent": intent}), "refusal": None}
            reply = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
        send(200, json.dumps(reply).encode())(handler)

    return behave


def send(status, body=b"", **headers):
    def behave(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return behave


def drip(handler):
    """Never silent for long, and never done."""
    send(200, Content_Length=1000)(handler)
    for _ in range(30):
        handler.wfile.write(b" ")
        time.sleep(0.1)


def hang_up(handler):
    handler.close_connection = True


def stay_silent(handler):
    handler.server.closing.wait(10)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.state = self.body.get("state") or json.loads(self.body["messages"][-1]["content"])
        self.server.requests.append((self.path, self.headers, self.body))
        self.server.behave(self)

    def handle(self):
        self.server.connections += 1
        time.sleep(self.server.connecting)  # as a handshake or a tunnel takes
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def serving(behave):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.behave, server.requests, server.closing = behave, [], threading.Event()
        server.connections, server.connecting = 0, 0.0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
