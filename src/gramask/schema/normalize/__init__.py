"""Brings a schema into a normal form that is closed under and, or and not."""
