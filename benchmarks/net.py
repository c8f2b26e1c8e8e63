"""Sixteen bots in the town with its traffic, on one server core: `python benchmarks/net.py`. Needs Linux.

The server is this process, held to one core. The bots are `fishtail join --bot`, at a low priority.
"""

import json
import os
import subprocess
import sys
import time

import numpy as np

import fishtail as ft

BOTS, TRAFFIC, PEDESTRIANS = 16, 24, 80
SECONDS = float(sys.argv[1]) if len(sys.argv) > 1 else 30.0
HEADERS = 28  # bytes of IP and UDP round each packet
PATIENCE = 600  # s for all to join


def main() -> None:
    city = ft.City("town", seed=1)
    city.populate(TRAFFIC, PEDESTRIANS)
    with ft.Server(city) as server:
        join = [sys.executable, "-m", "fishtail", "join", server.code, "--bot", "--json", "--seconds", "1e5"]
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        bots = [subprocess.Popen(["nice", *join, "--seed", str(seed)], **quiet) for seed in range(BOTS)]
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        try:
            while len(server.players) < BOTS:
                if city.time > PATIENCE or any(bot.poll() is not None for bot in bots):
                    sys.exit("a bot failed to join")
                server.step(10)
            server.run(3)
            measure(server)
            for bot in bots:
                bot.terminate()
            server.run(1)
            reports = [json.loads(bot.communicate(timeout=60)[0]) for bot in bots]
        finally:
            for bot in bots:
                bot.kill()
    distances, tails = ([report[key] for report in reports] for key in ("distance_m", "correction_p99_m"))
    print(
        f"bots drove          {np.median(distances):.0f} m at the median, and {min(distances):.0f} m at least"
    )
    print(
        f"99 % of corrections {np.median(tails) * 100:.1f} cm, and {max(tails) * 100:.1f} for the worst bot"
    )
    print(f"collisions          {sum(report['collisions'] for report in reports)}")


def measure(server: ft.Server) -> None:
    connections = list(server._remotes)

    def sent() -> np.ndarray:
        return np.array(
            [connection.sent_bytes + HEADERS * connection.sent_packets for connection in connections]
        )

    heard = sum(connection.received_packets for connection in connections)
    before, costs, start = sent(), [], time.perf_counter()
    for _ in range(round(SECONDS * 60)):
        busy = time.process_time()
        server.step()
        costs.append(time.process_time() - busy)
    elapsed = time.perf_counter() - start
    rates, costs_ms = (sent() - before) / elapsed / 1000, np.array(costs) * 1000
    slow = np.quantile(costs_ms, 0.99)
    city, present = server.city, sum(not connection.close_reason for connection in connections)
    print(f"{present} bots, {len(city.vehicles)} vehicles and {len(city.people)} people")
    print(f"ticks a second      {len(costs) / elapsed:.2f}")
    print(f"server core         {sum(costs) / elapsed:.0%} busy")
    print(f"a tick              {costs_ms.mean():.1f} ms of processor time, and 99 % within {slow:.1f}")
    heard = sum(connection.received_packets for connection in connections) - heard
    print(f"heard from a client {heard / elapsed / len(connections):.0f} packets a second")
    print(f"sent to a client    {rates.mean():.1f} kB/s, and {rates.max():.1f} at most")


if __name__ == "__main__":
    main()
