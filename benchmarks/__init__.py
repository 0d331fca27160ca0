"""Benchmarks of gramask and its peers. Run `python -m benchmarks --help`."""
