"""Tests a draft of the language, and tightens it."""
