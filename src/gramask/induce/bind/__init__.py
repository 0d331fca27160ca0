"""Finds which words declare a name, and which refer to one."""
