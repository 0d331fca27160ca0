"""Which whole buffers fit together in `T.copy` and `T.gemm`."""

from __future__ import annotations

from itertools import product

from gramask.languages.tilelang.values import Shape, Size

Transposes = tuple[bool, bool]
Given = Shape | bool | None  # what is known of an argument
_FLAGS = ("transpose_A", "transpose_B")
PARAMETERS = {"copy": ("src", "dst"), "gemm": ("A", "B", "C", *_FLAGS)}
_UNKNOWN = (None, None)


def choices(function: str, arguments: list[tuple[str | None, Given]]) -> list[tuple[str, ...]]:
    """For each way in which these arguments fit, the flags that must still be given as True."""
    positional = [value for keyword, value in arguments if keyword is None]
    given = dict(zip(PARAMETERS[function], positional, strict=False))
    given.update((keyword, value) for keyword, value in arguments if keyword)
    a, b, c = (
        shape if isinstance(shape := given.get(name), tuple) else None
        for name in (*PARAMETERS[function], "")[:3]
    )
    if function == "copy":
        return [()] if _can_copy(a, b) else []
    if positional[3:] == [None]:  # which may be `**options`
        given.setdefault("transpose_B")
    return [
        tuple(flag for flag, flip in flips if flip and flag not in given)
        for flips in ([*zip(_FLAGS, each, strict=True)] for each in sorted(_transposes(a, b, c)))
        if not any(given.get(flag) is (not flip) for flag, flip in flips)
    ]


def _agree(left: Size, right: Size) -> bool:
    """Two integers, or two parameters, must be the same. Anything else may be equal."""
    return type(left) is not type(right) or left == right


def _can_copy(source: Shape | None, target: Shape | None) -> bool:
    if source is None or target is None:
        return True
    return len(source) == len(target) and all(map(_agree, source, target))


def _is_matrix(shape: Shape | None) -> bool:
    return shape is None or (len(shape) >= 2 and all(_agree(size, 1) for size in shape[:-2]))


def _transposes(*operands: Shape | None) -> frozenset[Transposes]:
    """The values of `transpose_A` and `transpose_B` under which A, B and C fit."""
    if not all(map(_is_matrix, operands)):
        return frozenset()
    a, b, c = ((shape or _UNKNOWN)[-2:] for shape in operands)
    fitting = set()
    for flip_a, flip_b in product((False, True), repeat=2):
        rows, depth_a = a[::-1] if flip_a else a
        depth_b, columns = b[::-1] if flip_b else b
        if all(map(_agree, (rows, depth_a, columns), (c[0], depth_b, c[1]))):
            fitting.add((flip_a, flip_b))
    return frozenset(fitting)
