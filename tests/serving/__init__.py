"""Tests against the real servers: `python -m tests.serving [pytest options]`."""
