"""Benchmark language models, keep the results in git, and see whether a change is real."""

__version__ = "0.1.0"
