"""Learns which words declare and refer, and their scopes and sorts."""
