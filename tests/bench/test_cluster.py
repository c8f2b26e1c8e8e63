"""A sweep on a real Dask scheduler and two workers, each a process of its own on loopback."""

import json
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client

import fishtail as ft
from fishtail.bench.sweeping import executors

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
FIGURES = ["top_speed_kmh", "skidpad_g", "sine_dwell_pass"]
VARY = {"mass": range(1000, 1600, 50), "drivetrain": ["front", "rear", "all"]}


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's process and address, and the workers' processes by their names."""
    processes, scheduler_file = [], tmp_path / "scheduler.json"

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        scheduler = dask("scheduler", "--port", "0", "--scheduler-file", scheduler_file)
        deadline = time.monotonic() + 90
        while not (scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        address = json.loads(scheduler_file.read_text())["address"]
        yield (
            scheduler,
            address,
            {name: dask("worker", address, "--name", name, "--nthreads", "1", "--no-nanny") for name in "ab"},
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_worker_loses_nothing_and_a_killed_scheduler_leaves_a_sweep_to_resume(cluster, tmp_path):
    scheduler, address, workers = cluster
    ft.sweep("gt", VARY, FIGURES, out=tmp_path / "here.csv")
    held = []
    with Client(address) as client:
        client.wait_for_workers(2, timeout=90)

        def kill_a_busy_worker(share):
            if share >= 0.25 and not held:
                worker, tasks = max(client.processing().items(), key=lambda pair: len(pair[1]))
                held.append(len(tasks))
                workers[client.scheduler_info()["workers"][worker]["name"]].kill()

        ft.sweep(
            "gt", VARY, FIGURES, out=tmp_path / "there.csv", scheduler=address, progress=kill_a_busy_worker
        )
        assert held[0] > 0
        assert len(client.nthreads()) == 1
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()

    with pytest.raises(ft.FishtailError, match=r"the cluster failed.*to resume"):
        ft.sweep(
            "gt",
            VARY,
            FIGURES,
            out=tmp_path / "cut.csv",
            scheduler=address,
            progress=lambda _: scheduler.kill(),
        )
    assert ft.sweep("gt", VARY, FIGURES, out=tmp_path / "cut.csv").resumed > 0
    assert (tmp_path / "cut.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_a_scheduler_that_is_not_there_is_named_and_no_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"
        with pytest.raises(ft.InputError, match=f"cannot reach a Dask scheduler at '{address}'"):
            ft.sweep("van", VARY, out=tmp_path / "results.csv", scheduler=address)
    assert list(tmp_path.iterdir()) == []
