"""What a caller may choose about a schema's grammar, apart from its notation."""

from typing import NamedTuple

MAX_DIGITS = 32
GUIDANCE_KEYWORD = "x-guidance"
# Marks a subschema that is loosened where it would otherwise be refused.
LENIENT_KEYWORD = "x-gramask-lenient"
# Marks the array of a Python set, which stays valid if an item repeats.
SET_KEYWORD = "x-set"
# Lists the required keys that keep no order, because they are optional in their Python type.
UNORDERED_KEYWORD = "x-unordered"


class Options(NamedTuple):
    # True: any order. False: as declared. None: only required properties keep their order.
    any_order: bool | None = None
    # If false, an object that declares keys gets others only where its schema asks for them.
    extra_keys: bool = True
    lenient: bool = False
    # On each side of the decimal point.
    max_digits: int = MAX_DIGITS
    # Write an integer as 1 and never as 1.0. To a negation, 1.0 is an integer all the same.
    bare_integers: bool = False
    # Write every declared property, as far as the schema allows.
    require_all: bool = False
    # Never repeat an extra key.
    unique_keys: bool = True
    # Read every `oneOf` as `anyOf`.
    coerce_one_of: bool = False


# Every value that the schema admits.
FOR_VALIDATION = Options()
# The defaults wherever a model writes: `generate`, the command line, tools, tags and servers.
FOR_GENERATION = Options(extra_keys=False, bare_integers=True)
