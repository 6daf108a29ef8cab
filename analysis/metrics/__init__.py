"""From parsed answers to tables of units that `analysis.stats` can sum. No I/O, and no benchmark known by name."""
