"""`require_all`: optional properties become required once the schema's logic is resolved.

Adding `required` to the schema itself would change what `not`, `if` and `oneOf` mean.
"""

from __future__ import annotations

from collections.abc import Callable

from gramask.schema.normalize.forms import ObjectShape, Term


def all_required(shape: ObjectShape, can_end: Callable[[Term], bool]) -> ObjectShape:
    """The shape with each declared property required, but for those that would leave no value.

    `can_end` is false of a term that has no value, or none without an object that encloses it.
    """
    room = max(0, shape.maximum - len(shape.required) - len(shape.existentials))
    optional = (name for name in shape.declared or () if name not in shape.required)
    possible = [name for name in optional if can_end(shape.properties[name])]
    required = shape.required.union(possible[:room])
    return shape._replace(required=required, in_order=required)
