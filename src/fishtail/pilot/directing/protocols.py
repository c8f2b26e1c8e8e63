"""The two protocols of decision models: what to post, and where in the reply the choice is."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from fishtail.pilot.directing.observation import Observation
from fishtail.pilot.directing.replies import NoAnswerError

_INSTRUCTIONS = "You direct a vehicle's pilot, which steers and brakes by itself. Choose its next intent."
_MAX_TOKENS = 1024  # A model's reasoning counts, beside the dozen of the answer.
_CHAT_FAILURES = {
    "length": "the reply ran out of tokens",
    "content_filter": "the model refused",
    "error": "the model failed as it answered",
}


class Protocol(NamedTuple):
    path: str  # under the API's base
    request: Callable[[str, Observation], dict[str, Any]]
    parse_choice: Callable[[bytes], str]  # raises msgspec's errors for what is not the protocol


def _facts(observation: Observation) -> Observation:
    return {name: value for name, value in observation.items() if name != "menu"}


class _Answer(msgspec.Struct):
    choice: str


class _Answers(msgspec.Struct):
    intent: _Answer


class _SystemOneReply(msgspec.Struct):
    answers: _Answers


def _system_one_request(model: str, observation: Observation) -> dict[str, Any]:
    question = {"type": "choice", "instructions": _INSTRUCTIONS, "criteria": observation["menu"]}
    return {"model": model, "state": _facts(observation), "questions": {"intent": question}}


def _system_one_choice(content: bytes) -> str:
    return msgspec.json.decode(content, type=_SystemOneReply).answers.intent.choice


class _ChatMessage(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _ChatMessage = msgspec.field(default_factory=_ChatMessage)
    finish_reason: str | None = None


class _ChatReply(msgspec.Struct):
    choices: list[_Choice]


class _ChatAnswer(msgspec.Struct):
    intent: str


def _chat_request(model: str, observation: Observation) -> dict[str, Any]:
    """Models that reason refuse `max_tokens`, and any temperature but their own."""
    menu = observation["menu"]
    schema = {
        "type": "object",
        "properties": {"intent": {"type": "string", "enum": list(menu)}},
        "required": ["intent"],
        "additionalProperties": False,
    }
    options = [f"{name}: {meaning}" for name, meaning in menu.items()]
    # What seldom changes comes first, where a server's prompt cache can keep it.
    system = "\n".join([_INSTRUCTIONS, 'Answer in JSON, as {"intent": ...}, with one of:', *options])
    return {
        "model": model,
        "messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": json.dumps(_facts(observation), separators=(",", ":"))},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "intent", "strict": True, "schema": schema},
        },
        "max_completion_tokens": _MAX_TOKENS,
    }


def _routed_chat_request(model: str, observation: Observation) -> dict[str, Any]:
    """Without this, OpenRouter may pick a host that ignores the schema."""
    return _chat_request(model, observation) | {"provider": {"require_parameters": True}}


def _chat_choice(content: bytes) -> str:
    choices = msgspec.json.decode(content, type=_ChatReply).choices
    first = choices[0] if choices else _Choice()
    if first.message.refusal:
        raise NoAnswerError("the model refused")
    if first.finish_reason in _CHAT_FAILURES or not first.message.content:
        raise NoAnswerError(_CHAT_FAILURES.get(first.finish_reason or "", "the reply is empty"))
    return msgspec.json.decode(first.message.content, type=_ChatAnswer).intent


SYSTEM_ONE = Protocol("/systemone", _system_one_request, _system_one_choice)
CHAT = Protocol("/chat/completions", _chat_request, _chat_choice)
ROUTED_CHAT = CHAT._replace(request=_routed_chat_request)
