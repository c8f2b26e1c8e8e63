"""A lossy relay on loopback, and a server and clients that share one thread and a simulated clock."""

import contextlib
import heapq
import itertools
import json
import math
import os
import random
import select
import signal
import socket
import subprocess
import sys
import threading
import time

import fishtail as ft
from fishtail.common.packing import encode
from fishtail.net import clock
from fishtail.net.protocol import messages
from fishtail.net.protocol.player_input import PlayerInput, write_input

BAD = {"round_trip": 0.1, "jitter": 0.02, "loss": 0.05}
PROCESS_TIMEOUT = 300  # s: a first start compiles the kernels, perhaps on a busy machine


def _inputs(make, count=1):
    return lambda connection, tick: connection.send_datagrams([make(tick)] * count) or connection.flush()


def _message(content, count=1):
    return lambda connection, tick: [connection.send(content) for _ in range(count)] and connection.flush()


def _input(ahead=0, **player_input):
    return lambda tick: write_input(1.0, [(tick + ahead, PlayerInput(**player_input))])


# Each way for a client to break the protocol, and a part of the reason that it is given.
BAD_INPUTS = {
    "an oversized input": (_inputs(lambda tick: bytes(1100)), "limit"),
    "an oversized message": (_message(bytes(100_000)), "limit"),
    "a cut input": (_inputs(lambda tick: _input()(tick)[:-1]), "malformed"),
    "an empty input": (_inputs(lambda tick: b""), "malformed"),
    "a malformed message": (_message(b"\xc1junk"), "malformed"),
    "a deep message": (_message(b"\x81\xa1x" + b"\x91" * 1000), "malformed"),
    "a message out of turn": (_message(encode(messages.Ready())), "out of turn"),
    "a throttle of NaN": (_inputs(_input(throttle=math.nan)), "throttle that is not finite"),
    "an infinite aim": (_inputs(_input(aim=math.inf)), "aim that is not finite"),
    "an assist of NaN": (_message(encode(messages.ChangeAssist(math.nan))), "malformed"),
    "a time of NaN": (_inputs(lambda tick: write_input(math.nan, [])), "not finite"),
    "a throttle of 50": (_inputs(_input(throttle=50)), "out of range"),
    "input for next week": (_inputs(_input(10**7)), "future"),
    "a flood of inputs": (_inputs(_input(), 300), "flooded"),
    "a flood of requests": (_message(encode(messages.Reset()), 50), "flooded"),
    "a stream of its own": (
        lambda connection, tick: connection.quic.send_stream_data(4, b"x") or connection.flush(),
        "stream",
    ),
}


class Relay:
    """Each way, a packet takes half the round trip, give or take half the jitter, or is lost."""

    def __init__(self, code, round_trip=0.0, jitter=0.0, loss=0.0, seed=0):
        address, rest = code.split("/", 1)
        self.server = ("127.0.0.1", int(address.rpartition(":")[2]))
        self.round_trip, self.jitter, self.loss = round_trip, jitter, loss
        self.front, self.backs = self._socket(), {}
        self.code = f"127.0.0.1:{self.front.getsockname()[1]}/{rest}"
        self.bytes_down = self.lost = 0
        self._random, self._waiting, self._set_input = random.Random(seed), [], itertools.count()

    def pump(self):
        for packet, client in self._read(self.front):
            if client not in self.backs:
                self.backs[client] = self._socket()
            self._delay(self.backs[client], packet, self.server)
        for client, back in self.backs.items():
            for packet, _ in self._read(back):
                self.bytes_down += len(packet) + 28
                self._delay(self.front, packet, client)
        while self._waiting and self._waiting[0][0] <= clock.now():
            _, _, udp, packet, address = heapq.heappop(self._waiting)
            udp.sendto(packet, address)

    @contextlib.contextmanager
    def running(self):
        """In real time, for real processes."""
        done = threading.Event()

        def run():
            while not done.is_set():
                self.pump()
                pause = self._waiting[0][0] - time.monotonic() if self._waiting else 0.05
                select.select([self.front, *self.backs.values()], [], [], max(pause, 0))

        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield self
        finally:
            done.set()
            thread.join()
            self.close()

    def close(self):
        for udp in (self.front, *self.backs.values()):
            udp.close()

    def _delay(self, udp, packet, address):
        if self._random.random() < self.loss:
            self.lost += 1
            return
        due = clock.now() + self.round_trip / 2 + self.jitter * (self._random.random() - 0.5)
        heapq.heappush(self._waiting, (due, next(self._set_input), udp, packet, address))

    @staticmethod
    def _socket():
        udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        return udp

    @staticmethod
    def _read(udp):
        with contextlib.suppress(BlockingIOError):
            while True:
                yield udp.recvfrom(65535)


class Lan:
    """Simulated time advances only in a wait, which also runs the server, the relays and other clients."""

    STEP = 1 / 240

    def __init__(self, monkeypatch):
        self.time, self.server, self.relays, self.clients = 1000.0, None, [], []
        self.events, self.server_events, self.errors, self.asleep = {}, [], {}, set()
        self._turns = 0
        monkeypatch.setattr(clock, "now", lambda: self.time)
        monkeypatch.setattr(clock, "wait", self._wait)

    def serve(self, city, **options):
        self.server = ft.Server(city, **options)
        return self.server

    def relay(self, **conditions):
        self.relays.append(Relay(self.server.code, **conditions, seed=len(self.relays)))
        return self.relays[-1]

    def join(self, name="player", code=None, **options):
        client = ft.Client(code or self.server.code, name, **options)
        self.clients.append(client)
        self.events[client] = []
        return client

    def run(self, seconds, each_frame=lambda: None):
        for _ in range(round(seconds * 60)):
            self._wait(None, 1 / 60)
            each_frame()

    def until(self, condition, seconds=10):
        end = self.time + seconds
        while not condition():
            assert self.time < end, "it never came to pass"
            self.run(1 / 60)

    @staticmethod
    def waiting_on(udp):
        return next(Relay._read(udp), None)

    def close(self):
        for each in (*self.clients, *self.relays, *([self.server] if self.server else [])):
            each.close()

    def _wait(self, udp, seconds, wake=True):
        for _ in range(max(round(seconds / self.STEP), 1)):
            self.time += self.STEP
            self._turns += 1
            for relay in self.relays:
                relay.pump()
            if self.server:
                self.server_events += self.server.advance()
            for client in self.clients if self._turns % 4 == 0 else ():
                if (
                    client._connector.connection.udp is not udp
                    and client not in self.asleep
                    and not client._is_closed
                ):
                    try:
                        self.events[client] += client.advance()
                    except ft.NetError as error:
                        self.errors[client] = str(error)
            for relay in self.relays:
                relay.pump()


def _hear_hang_ups():
    """Under `nohup`, a child would inherit the signal as ignored."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@contextlib.contextmanager
def fishtail_process(folder, *arguments):
    """It keeps a player's key in `folder`."""
    environment = os.environ | {"XDG_CONFIG_HOME": str(folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-m", "fishtail", *arguments],
        cwd=folder,
        env=environment,
        preexec_fn=_hear_hang_ups,
        **pipes,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def served(folder, *options):
    """The server's process, and its join code."""
    with fishtail_process(folder, "serve", "--json", "--seconds", "1500", *options) as process:
        line = process.stdout.readline()
        assert line, process.stderr.read()
        yield process, json.loads(line)["join"]
