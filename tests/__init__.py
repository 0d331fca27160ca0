"""The tests. `serving`, `fuzz` and `package` have make targets of their own."""
