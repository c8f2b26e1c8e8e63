"""A director on the trail: what it is told, what it may do, and what happens when it fails."""

import asyncio
import json
import logging
import math
import socket
import threading
import time

import httpx
import numpy as np
import pytest
from decision_server import choose, drip, hang_up, send, serving, stay_silent
from proving_ground import run, slope, watch

import fishtail as ft
from fishtail.pilot.directing.api_keys import key_for

KEY = "sk-0123-a-key-for-tests"
BOTH = pytest.mark.parametrize("protocol", ["typesafe", "chat"])


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name in ("TYPESAFE", "OPENROUTER", "OPENAI"):
        monkeypatch.setenv(f"{name}_API_KEY", f"{KEY}-{name}\n")
    monkeypatch.setenv("FISHTAIL_DIRECTOR_KEY", f"{KEY}\n")


@pytest.fixture
def quick_cancel(monkeypatch):
    """The next request waits for a late one to be cancelled, so cancel soon after the deadline."""
    monkeypatch.setattr("fishtail.pilot.directing.request_thread.CANCEL_AFTER", 0.8)


def directed(provider, level="trail", route=None, gravity=None, pace=1.0, **options):
    world = ft.World(level, gravity=gravity)
    car = world.spawn("offroader")
    pilot = world.add_system(ft.Pilot(car, route, pace=pace))
    return world, car, pilot, world.add_system(ft.Director(pilot, provider, **options))


def decisions(events):
    return [event for event in events if isinstance(event, ft.Decision)]


def recording_provider(observations, intent="cruise"):
    return lambda observation: observations.append(observation) or intent


def leaves(value):
    return [leaf for each in value.values() for leaf in leaves(each)] if isinstance(value, dict) else [value]


def next_decision(world):
    for _ in range(300):
        if found := decisions(world.step()):
            return found[0]
        time.sleep(1 / 60)
    pytest.fail("no decision came")


@pytest.mark.parametrize("gravity", [9.81, 18])
def test_the_script_drives_the_trail_with_every_intent_and_says_that_it_is_a_script(gravity):
    world, car, pilot, director = directed("scripted", gravity=gravity)
    errors = []
    while not director.ending:
        world.step()
        errors.append(abs(pilot.lane_error))
    summary = director.summary()
    assert (summary.ending, summary.provider, summary.scripted) == ("finished", "scripted", True)
    assert set(summary.intents) == {"cruise", "cautious", "stop"}
    assert max(errors) < 0.8 and pilot.remaining < 1.5
    assert watch(world, 60, lambda: car.ground_speed).max() < 0.2


def test_it_is_told_rounded_driving_facts_and_may_stop_only_where_that_makes_sense():
    observations = []
    world, _, _, director = directed(recording_provider(observations), wait=True)
    assert director.drive(world).ending == "finished"
    assert all(
        round(leaf, 2) == leaf for each in observations for leaf in leaves(each) if isinstance(leaf, float)
    )
    assert json.loads(json.dumps(observations, allow_nan=False)) == observations
    assert {each["version"] for each in observations} == {1}
    for each in observations:
        is_plain = each["terrain"]["stable"] and not each["route"]["at_end"]
        assert list(each["menu"]) == ["cruise", "cautious", "stop"][: 2 if is_plain else 3]
    assert "stop" not in observations[0]["menu"]
    assert "only for an occupied crossing or at the route's end" in observations[-1]["menu"]["stop"]


@pytest.mark.parametrize(("end", "grade", "cross_slope"), [((90, 0), 0.18, 0), ((0, 90), 0, 0.18)])
def test_the_terrain_feedback_is_the_ground_s(end, grade, cross_slope):
    observations = []
    directed(recording_provider(observations), slope(10), ft.Route([(0, 0), end]), wait=True)[0].step()
    terrain = observations[0]["terrain"]
    assert (terrain["grade"], terrain["cross_slope"], terrain["roughness_m"]) == (grade, cross_slope, 0)


def test_a_director_that_stops_whenever_it_may_is_not_trapped_by_a_lifted_wheel():
    world, _, _, director = directed(
        lambda observations: list(observations["menu"])[-1].replace("cautious", "cruise"), wait=True
    )
    summary = director.drive(world)
    assert summary.ending == "finished" and summary.intents["stop"] > 2


def test_a_director_that_insists_on_cruising_cannot_drive_into_a_crossing():
    observations = []
    world, car, _, director = directed(
        recording_provider(observations), "flat", ft.Route([(0, 0), (90, 0)]), wait=True
    )
    world.spawn("bus", (50, 0), heading=math.pi / 2)
    assert director.drive(world).ending == "stood still"
    assert 40 < car.position[0] < 46
    assert observations[-1]["traffic"]["crossing_occupied"] and "stop" in observations[-1]["menu"]


@pytest.mark.parametrize("choice", ["stop", "fly", None, ["cruise"], np.zeros(2)])
def test_a_choice_off_the_menu_moves_nothing_and_the_run_ends_after_15_seconds(choice):
    world, car, _, director = directed(lambda _: choice, wait=True)
    start, summary = car.position, director.drive(world)
    assert (summary.ending, summary.accepted, world.time) == ("stood still", 0, pytest.approx(15, abs=0.3))
    assert summary.failures == {"the choice is not on the menu": summary.requests}
    assert math.dist(start, car.position) < 0.1


def test_a_run_has_at_most_160_requests_and_90_seconds():
    observations = []
    world, car, _, director = directed(recording_provider(observations), "circuit", pace=0.3, wait=True)
    assert director.drive(world).ending == "out of requests"
    run(world, 5)
    assert (len(observations), car.ground_speed < 0.01) == (160, True)

    world, car, _, director = directed("scripted", "circuit", pace=0.3)
    while not director.ending:
        world.step()
        director.state.next_request += world.tick % 4 == 0
    assert (director.ending, world.time) == ("out of time", 90)
    run(world, 5)
    assert car.ground_speed < 0.01


def test_a_scripted_run_rewinds_and_is_saved_exactly(tmp_path):
    world, _, pilot, _ = directed("scripted")
    run(world, 3.2)
    moment = world.snapshot()
    world.save(tmp_path / "trail.save")
    run(world, 8)
    expected = world.state_hash()
    world.restore(moment)
    for again in (world, ft.World.load(tmp_path / "trail.save", [ft.Director(pilot.name, "scripted")])):
        run(again, 8)
        assert again.state_hash() == expected


def test_no_tick_waits_and_a_reply_about_an_old_moment_is_discarded():
    replies = threading.Semaphore(0)
    world, car, pilot, director = directed(lambda _: replies.acquire(timeout=10) and "cruise")
    assert decisions(run(world, 1.1)) == []
    replies.release()
    assert next_decision(world).outcome == "stale"
    assert (director.summary().stale, pilot.intent, car.controls.brake) == (1, None, 1)


def test_a_reply_from_before_a_rewind_is_discarded():
    release = threading.Event()
    world, *_ = directed(lambda _: release.wait(10) and "cruise")
    moment = world.snapshot()
    world.step(5)
    world.restore(moment)
    world.step()
    release.set()
    assert next_decision(world).outcome == "stale"


def test_a_function_s_error_is_told_by_its_place_and_not_by_its_words():
    def broken(observation):
        raise RuntimeError(KEY)

    async def fine(observation):
        return "cautious"

    assert next_decision(directed(broken, wait=True)[0]).reason.startswith(
        "RuntimeError at test_director.py:"
    )
    assert next_decision(directed(fine, wait=True)[0]).intent == "cautious"


@pytest.mark.parametrize(
    ("provider", "suffix", "path"),
    [
        ("typesafe", "", "/v1/systemone"),
        ("System-One", "/v1/systemone", "/v1/systemone"),
        ("openrouter", "/", "/api/v1/systemone"),
    ],
)
def test_a_system_one_request(provider, suffix, path):
    with serving(choose("cautious")) as server:
        assert next_decision(directed(provider, url=server.url + suffix, wait=True)[0]).intent == "cautious"
    asked, headers, body = server.requests[0]
    assert (asked, headers["Authorization"], body["model"]) == (path, f"Bearer {KEY}", "jev-latest")
    assert set(body) == {"model", "state", "questions"}
    question = body["questions"]["intent"]
    assert (question["type"], list(question["criteria"])) == ("choice", ["cruise", "cautious"])
    assert question["instructions"] and body["state"]["route"]["objective"]


@pytest.mark.parametrize(
    ("provider", "suffix", "path"),
    [("chat", "/v1/", "/v1/chat/completions"), ("openrouter-chat", "", "/api/v1/chat/completions")],
)
def test_a_chat_request(provider, suffix, path):
    with serving(choose("cautious")) as server:
        world, *_ = directed(provider, url=server.url + suffix, model="tiny", wait=True)
        assert next_decision(world).source == f"{provider} tiny"
    asked, _, body = server.requests[0]
    form = body["response_format"]
    assert (asked, body["model"], form["type"]) == (path, "tiny", "json_schema")
    schema = form["json_schema"]["schema"]
    assert form["json_schema"]["strict"] and schema["additionalProperties"] is False
    assert schema["required"] == list(schema["properties"])
    assert schema["properties"]["intent"]["enum"] == ["cruise", "cautious"]
    assert body.get("provider") == (None if provider == "chat" else {"require_parameters": True})
    assert not {"max_tokens", "temperature"} & set(body)  # which models that reason refuse
    assert body["max_completion_tokens"] >= 256


@pytest.mark.parametrize("provider", ["typesafe", "system-one", "openrouter", "chat", "openrouter-chat"])
def test_no_provider_s_key_goes_to_another_server(provider, monkeypatch):
    monkeypatch.delenv("FISHTAIL_DIRECTOR_KEY")
    with serving(choose("cruise")) as server:
        assert next_decision(directed(provider, url=server.url, model="m", wait=True)[0]).intent == "cruise"
    _, headers, body = server.requests[0]
    assert "Authorization" not in headers and KEY not in f"{headers}{body}"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1", f"{KEY}-OPENAI"),
        ("https://API.TypeSafe.ai", f"{KEY}-TYPESAFE"),
        ("https://openrouter.ai/api/v1", f"{KEY}-OPENROUTER"),
        ("https://api.openai.com.invalid", KEY),
        ("https://openrouter.ai.invalid/openrouter.ai", KEY),
    ],
)
def test_which_key_an_address_gets(url, key):
    assert key_for(httpx.URL(url)) == key


@BOTH
def test_a_late_reply_costs_one_request_and_keeps_the_connection(protocol):
    """Connecting and replying each fit in the deadline, and together they do not."""
    delays = iter([0.3, 0, 0.9])
    with serving(lambda handler: choose("cruise", next(delays, 0.3))(handler)) as server:
        server.connecting = 0.5
        world, *_ = directed(protocol, url=server.url, wait=True)
        outcomes = [each.outcome for each in decisions(run(world, 2.5))]
    assert outcomes == ["failed", "accepted", "failed", "accepted", "accepted"]
    assert server.connections == 1


def test_nothing_is_asked_while_a_late_request_runs():
    observations, release = [], threading.Event()

    async def decide(observation):
        observations.append(observation)
        while not release.is_set():
            await asyncio.sleep(0.01)
        return "cruise"

    world, _, _, director = directed(decide)
    assert next_decision(world).reason == "no reply in 700 ms"
    run(world, 1)
    assert director.state.requests == len(observations) == 1
    release.set()
    assert next_decision(world).outcome == "accepted"


def test_a_setting_that_a_director_lacks_is_refused():
    with pytest.raises(AttributeError, match="wait"):
        directed("scripted")[3].wait = True


def chat_reply(finish_reason="stop", **message):
    return send(200, json.dumps({"choices": [{"message": message, "finish_reason": finish_reason}]}).encode())


def error(status, code):
    return send(status, json.dumps({"error": {"code": code, "message": KEY}}).encode(), retry_after_ms=0)


FAULTS = [
    (error(402, 402), "HTTP 402, the account has no credit"),
    (error(429, "insufficient_quota"), "HTTP 429, the account has no credit"),
    (error(403, 403), "HTTP 403, moderation"),
    (error(200, 502), "error 502, the model is down"),
    (error(200, 429), "error 429, rate limited"),
    (error(200, KEY), "the server reported an error"),
    (choose("cruise", delay=0.9), "no reply in 700 ms"),
    (drip, "no reply in 700 ms"),
    (hang_up, "the connection broke"),
    (send(401, f"{KEY} is wrong".encode()), "HTTP 401, check FISHTAIL_DIRECTOR_KEY"),
    (send(500), "HTTP 500"),
    (send(307, Location="/elsewhere"), "HTTP 307"),
    (choose(KEY), "not on the menu"),
    (send(200, b" " * 300_000), "over 256 KiB"),
    *(
        (send(200, body), "does not follow the protocol")
        for body in (b"", b"<html>", b"\xff\xfe", b"[]", b"{}", b'{"a":' + b"[" * 100_000, b'{"answers":{}}')
    ),
]
CHAT_FAULTS = [
    (chat_reply(content=None, refusal=KEY), "refused"),
    (chat_reply("content_filter", content=None), "refused"),
    (chat_reply("error", content='{"intent": "cruise"}'), "failed as it answered"),
    (send(200, b'{"choices": [{"finish_reason": "error", "error": {"code": 503}}]}'), "error 503"),
    (chat_reply("length", content='{"inte'), "ran out of tokens"),
    (chat_reply(content="I would cruise"), "does not follow the protocol"),
    (send(200, b'{"choices": []}'), "empty"),
]


@BOTH
@pytest.mark.usefixtures("quick_cancel")
def test_each_fault_is_named_moves_nothing_and_leaks_no_key(protocol, caplog, tmp_path, monkeypatch):
    monkeypatch.setattr("fishtail.pilot.directing.director.STILL_SECONDS", 60)
    faults = FAULTS + CHAT_FAULTS * (protocol == "chat")
    caplog.set_level(logging.DEBUG)
    with serving(None) as server:
        world, car, _, director = directed(protocol, url=server.url, wait=True)
        with world.recording(tmp_path / "faults.rec"):
            for server.behave, reason in faults:
                (decision,) = decisions(run(world, 0.5))
                assert (decision.outcome, car.controls.brake) == ("failed", 1)
                assert reason in decision.reason
            server.behave = choose("cruise")
            run(world, 2)
    assert car.speed > 1
    assert len(server.requests) == director.summary().requests == len(faults) + 4
    recorded = [frame.events for frame in ft.Recording(tmp_path / "faults.rec")]
    assert KEY not in f"{caplog.text}{recorded}{director.summary()}{director.state}"


@BOTH
def test_a_refused_connection(protocol):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        world, *_ = directed(protocol, url=f"http://127.0.0.1:{not_listening.getsockname()[1]}", wait=True)
        assert next_decision(world).reason == "cannot connect"


@BOTH
@pytest.mark.parametrize(
    ("headers", "requests"),
    [
        ({"Retry_After": 60}, 1),
        ({"Retry_After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 1),
        ({"retry_after_ms": 0}, 6),
    ],
)
def test_a_rate_limit_is_obeyed(protocol, headers, requests):
    with serving(send(429, **headers)) as server:
        world, _, _, director = directed(protocol, url=server.url, wait=True)
        run(world, 3)
    assert director.summary().failures == {"HTTP 429, rate limited": requests}


@BOTH
@pytest.mark.usefixtures("quick_cancel")
def test_when_the_model_falls_silent_on_the_ridge_the_car_holds_and_the_run_replays(protocol, tmp_path):
    with serving(choose("cruise")) as server:
        world, car, pilot, director = directed(protocol, gravity=18, url=server.url, wait=True)
        ridge = pilot.route.locate(world.level.markers["ridge"].at).distance
        with world.recording(tmp_path / "ridge.rec"):
            while pilot.progress < ridge - 4:
                world.step()
            server.behave = stay_silent
            run(world, 0.5)
            server.behave = hang_up
            run(world, 2)
            held = car.position
            summary = director.drive(world)
    assert (summary.ending, summary.failures["no reply in 700 ms"]) == ("stood still", 1)
    assert abs(pilot.progress - ridge) < 4 and math.dist(held, car.position) < 0.05
    recording = ft.Recording(tmp_path / "ridge.rec")
    accepted = [(frame.tick, each) for frame in recording for each in decisions(frame.events) if each.intent]
    assert len(accepted) == summary.accepted > 10
    assert all(each.tick == tick == each.observed_tick + 1 for tick, each in accepted)
    assert recording.verify() == world.tick


@pytest.mark.parametrize(
    ("provider", "options", "words"),
    [
        ("scriptd", {}, "did you mean 'scripted'"),
        (5, {}, "unknown director"),
        ("scripted", {"model": "m"}, "takes no URL or model"),
        ("chat", {}, "needs its server's URL"),
        ("chat", {"url": f"127.0.0.1/{KEY}"}, "must be like"),
        ("chat", {"url": "http://127.0.0.1:99999"}, "must be like"),
        ("chat", {"url": f"http://me:{KEY}@127.0.0.1"}, "no user or password"),
        ("openrouter-chat", {"url": "http://127.0.0.1"}, "name of a model"),
        ("nowhere.py:decide", {}, "cannot load"),
        ("math:pi", {}, "no function named 'pi'"),
    ],
)
def test_a_bad_provider_is_refused_and_the_pilot_is_left_alone(provider, options, words):
    pilot = ft.Pilot(ft.World("trail").spawn())
    with pytest.raises(ft.InputError, match=words) as refusal:
        ft.Director(pilot, provider, **options)
    assert KEY not in str(refusal.value) and pilot.intent == "cruise"


@pytest.mark.parametrize(
    ("name", "key", "url", "words"),
    [
        ("TYPESAFE_API_KEY", "", "https://api.typesafe.ai", "needs a key"),
        ("OPENAI_API_KEY", KEY, "http://api.openai.com", "https"),
        ("FISHTAIL_DIRECTOR_KEY", f"{KEY}\né", "http://127.0.0.1", "characters"),
        ("FISHTAIL_DIRECTOR_KEY", KEY, "http://a.invalid", "https"),
    ],
)
def test_a_key_that_is_missing_broken_or_exposed_is_refused(monkeypatch, name, key, url, words):
    monkeypatch.setenv(name, key)
    with pytest.raises(ft.InputError, match=words) as refusal:
        key_for(httpx.URL(url))
    assert name in str(refusal.value) and KEY not in str(refusal.value)


def test_a_missing_key_is_refused_before_any_request(monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    with pytest.raises(ft.InputError, match="TYPESAFE_API_KEY"):
        ft.Director("pilot-1", "typesafe")
