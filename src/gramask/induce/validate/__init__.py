"""Tests drafts with the real engine, and reports on them."""
