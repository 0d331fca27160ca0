"""Turns normal forms into grammar nodes."""
