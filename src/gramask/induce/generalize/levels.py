"""How closely a fragment keeps to its examples. The gate raises this until no bad text passes."""

from enum import IntEnum


class Level(IntEnum):
    GENERAL = 0
    SPLIT = 1  # one alternative for each shape of statement, and no shared rules
    PINNED = 2  # and only the numbers, strings and words that were seen
    DROPPED = 3
