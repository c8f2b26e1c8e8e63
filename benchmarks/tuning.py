"""How long a bench, a fit and a sweep take, once compiled. Run it on a quiet machine."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

import fishtail as ft

FIGURES = ("accel_0_100_s", "top_speed_kmh", "brake_100_0_m", "skidpad_g")
TARGETS = {"sedan": (4.2, 250, 20, 2.2), "hatchback": (6.8, 235, 35, 1.0)}
POINTS = 40


def seconds(work: Callable[..., object], *arguments: object, share: int = 1) -> tuple[float, float]:
    """By the clock, and of the processors."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    work(*arguments)
    return (time.perf_counter() - start) / share, (sum(os.times()[:4]) - used) / share


def command(*words: str) -> None:
    subprocess.run([sys.executable, "-m", "fishtail", *words], check=True, capture_output=True)


def fit(name: str, values: tuple[float, ...], reachable: bool) -> None:
    assert bool(ft.fit(name, dict(zip(FIGURES, values, strict=True))).missed) != reachable


def main() -> None:
    for name, values in TARGETS.items():
        print(f"{name}, of the {ft.measure(name).spec.model} model")
        times = {
            "A whole bench, from Python": min(seconds(ft.measure, name) for _ in range(3)),
            "The same as a command": min(seconds(command, "bench", name) for _ in range(3)),
            "A fit of four targets": seconds(fit, name, values, True),
            "With one out of reach": seconds(fit, name, (0.2, *values[1:]), False),
            "A point of a sweep": seconds(ft.sweep, name, {"mass": range(1000, 1000 + POINTS)}, share=POINTS),
        }
        for label, (taken, used) in times.items():
            print(f"  {label:28}{taken:6.2f} s, and {used:5.2f} s of processor time")


if __name__ == "__main__":
    main()
