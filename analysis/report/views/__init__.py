"""Figures of the published results, which need no run."""
