"""What several tests and the benchmarks share: generated releases, indexed clips, and loopback servers."""
