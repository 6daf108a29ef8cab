"""A released import path, kept for programs that use it. The parameters are in `analysis.core.parameters`."""

from analysis.core.parameters import DataParameters as Parameters
from analysis.core.parameters import ScoringParameters as Scoring

__all__ = ["Parameters", "Scoring"]
