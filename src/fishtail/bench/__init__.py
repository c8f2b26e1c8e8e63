"""Measures a vehicle's performance figures, checks them against ranges, and tunes it to targets."""

from fishtail.bench.envelopes import check
from fishtail.bench.fitting.fit import Fit, fit
from fishtail.bench.logs.fit import LogFit, fit_log
from fishtail.bench.report import write_report
from fishtail.bench.runner import Result, measure, measure_all
from fishtail.bench.sweeping.sweep import Sweep, sweep

__all__ = [
    "Fit",
    "LogFit",
    "Result",
    "Sweep",
    "check",
    "fit",
    "fit_log",
    "measure",
    "measure_all",
    "sweep",
    "write_report",
]
