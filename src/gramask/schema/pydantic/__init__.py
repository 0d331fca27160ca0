"""Schemas and readers for Python types."""
