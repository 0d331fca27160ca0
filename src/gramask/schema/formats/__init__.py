"""The texts of each `format`."""
