"""Measures vehicles as a magazine would, holds them to their figures, and tunes them to new ones."""

from fishtail.bench.envelopes import check
from fishtail.bench.measuring import Result, measure, measure_all
from fishtail.bench.report import write_report

__all__ = ["Result", "check", "measure", "measure_all", "write_report"]
