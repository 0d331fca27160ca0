"""Benchmarks of code grammars: token classes, saved grammars, long programs and Bython."""
