"""How the core reads JSON, to tell whether a key or an item repeats an earlier one."""

from gramask._core import ValueSyntax
from gramask.schema.escapes import ESCAPE_LETTERS, quoting

_ANY_ESCAPE = quoting(ESCAPE_LETTERS, False)

# From after the opening quote.
JSON_KEY = ValueSyntax(quoting=_ANY_ESCAPE, starts_quoted=True)

# A value with any comma before it, by how its numbers are compared.
JSON_ITEM = {
    numbers: ValueSyntax(
        quoting=_ANY_ESCAPE,
        blanks=" \t\n\r",
        skipped=":",
        separators=",",
        list_openers="[",
        map_openers="{",
        closers="]}",
        numbers=numbers,
    )
    for numbers in ("double", "decimal")
}
