"""A released path, kept for benchmarks whose demo is a module in this folder. See `analysis.benchmarks.demos`."""

from analysis.benchmarks.demos import folder

__all__ = ["folder"]
