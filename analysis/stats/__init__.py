"""Estimates, intervals and tests on tidy tables. No I/O, and no benchmark known by name."""
