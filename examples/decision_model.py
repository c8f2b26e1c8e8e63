"""Serves a small language model on loopback, by the System One protocol, for `--director system-one`.

    pip install torch transformers
    python examples/decision_model.py
    fishtail run offroader --level trail --pilot --director system-one --director-url http://127.0.0.1:8090

It writes no text. One pass over the prompt scores the first token of each option, which is what lets a
processor answer within the director's 700 ms.
"""

import argparse
import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import takewhile
from select import select
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache


def in_words(facts: Any) -> str:
    """Half as many tokens as JSON."""
    if not isinstance(facts, dict):
        return json.dumps(facts).strip('"')
    return " ".join(f"{name.replace('_', ' ')} {in_words(value)}" for name, value in facts.items())


class Chooser:
    def __init__(self, name: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForCausalLM.from_pretrained(name, dtype="float32").eval()
        self._cache, self._cached = DynamicCache(), []

    def answer(self, state: Any, question: dict[str, Any]) -> dict[str, Any]:
        options = question["criteria"]
        menu = "\n".join(f"{name}: {meaning}" for name, meaning in options.items())
        messages = [
            {"role": "system", "content": f"{question['instructions']}\n{menu}"},
            {"role": "user", "content": in_words(state)},
        ]
        prompt = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        logits = self._next_token(self._tokenizer.encode(f"{prompt}My choice:"))
        firsts = [self._tokenizer.encode(f" {name}", add_special_tokens=False)[0] for name in options]
        chances = dict(zip(options, logits[firsts].softmax(0).tolist(), strict=True))
        choice = max(chances, key=chances.__getitem__)
        return {"type": "choice", "choice": choice, "confidence": chances[choice], "probabilities": chances}

    @torch.inference_mode()
    def _next_token(self, tokens: list[int]) -> torch.Tensor:
        """What this prompt shares with the last is not read again."""
        shared = sum(takewhile(bool, map(int.__eq__, tokens[:-1], self._cached)))
        if shared < len(self._cached):
            self._cache.crop(shared - len(self._cached))
        self._cached, fresh = tokens, torch.tensor([tokens[shared:]])
        return self._model(fresh, past_key_values=self._cache, logits_to_keep=1).logits[0, -1]


def serve(chooser: Chooser, port: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if select([self.connection], [], [], 0)[0]:
                return  # The director hung up while this one was in the queue.
            answers = {
                name: chooser.answer(asked["state"], each) for name, each in asked["questions"].items()
            }
            with suppress(ConnectionError):  # The director has given up on it.
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"answers": answers}).encode())

    print(f"Serving on http://127.0.0.1:{port}", flush=True)
    HTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve a small language model as a decision model.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="A name or a folder.")
    parser.add_argument("--threads", type=int, default=1, help="More are slower on a busy machine.")
    parser.add_argument("--port", type=int, default=8090)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    serve(Chooser(options.model), options.port)
