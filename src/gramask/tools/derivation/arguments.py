"""Finds the style of a call's arguments."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from gramask.errors import GrammarError
from gramask.tools.arguments import ArgumentOptions
from gramask.tools.decoding import end_of_arguments, read_arguments
from gramask.tools.derivation.diffs import between, common_prefix, common_suffix
from gramask.tools.derivation.probes import FIRST, TYPED, Call, schema_of
from gramask.tools.styles import (
    BLANKS,
    CDATA,
    NOT_STRINGS,
    STYLES,
    Braces,
    Elements,
    NestedElements,
    Style,
    find_style,
)

_MAX_OPENER = 120  # characters of the arguments before their first key


def derive_style(one_call: str, typed_call: str) -> str | Style:
    """The first style that reads both calls back, by its name if it has one."""
    candidates: list[str | Style] = [*STYLES, *_guesses(one_call, typed_call)]
    for style in candidates:
        if span_of(FIRST, one_call, style) and span_of(TYPED, typed_call, style):
            return style
    excerpt = typed_call[typed_call.find(TYPED.name) :][:200]
    raise GrammarError(f"its arguments follow no known style, or lose their types: {excerpt!r}")


def span_of(call: Call, text: str, style: str | Style) -> tuple[int, int] | None:
    """Where the call's arguments stand in a text that holds the call's values once."""
    value = next(iter(call.arguments.values())).split()[0]
    before = text[: max(text.find(value), 0)]
    keys = [at for key in call.arguments if (at := before.rfind(key)) >= 0]
    if not keys:
        return None
    schema = schema_of(call.arguments)
    starts = (at - back for at in sorted(keys, reverse=True) for back in range(_MAX_OPENER))
    for start in dict.fromkeys(at for at in starts if at >= 0):
        end = end_of_arguments(text, start, find_style(style), "")
        if end is not None and value in (found := text[start:end].rstrip(BLANKS)):
            values, _, problem = read_arguments(found, schema, ArgumentOptions(style))
            if values == call.arguments and not problem:
                return start, start + len(found)
    return None


def _guesses(one_call: str, typed_call: str) -> Iterator[Style]:
    (key, value), (next_key, next_value) = sorted(
        FIRST.arguments.items(), key=lambda item: one_call.find(item[1])
    )
    middle = between(one_call, key, value)
    gap, rest = between(one_call, value, next_key), one_call.partition(next_value)[2]
    with suppress(GrammarError):
        yield Braces(middle.partition(":")[2].strip(BLANKS))
    with suppress(GrammarError):
        yield NestedElements(between(one_call, value, f"</{key}>"))
    with suppress(GrammarError):
        yield from _elements(middle, gap, rest, typed_call)


def _elements(middle: str, gap: str, rest: str, typed_call: str) -> Iterator[Elements]:
    """`middle` lies between a key and its string, `gap` before the next key, `rest` at the end."""
    closer = common_prefix(gap, rest)
    if closer.count(">") and not closer.rstrip(BLANKS).endswith(">"):
        closer = closer[: closer.rindex(">") + 1]  # the next tag only begins like the last
    before_key = gap[len(closer) :].lstrip(BLANKS)
    on_own_line = middle.endswith("\n") and closer.startswith("\n")
    middle, closer = middle.removesuffix("\n" * on_own_line), closer.strip(BLANKS)

    firsts = {"number": "77", "boolean": "true", "array": "[", "object": "{"}
    lowered = typed_call.lower()
    middles = {"string": middle}
    for kind, first in firsts.items():
        start = typed_call.find(f"qz_{kind}") + len(f"qz_{kind}")
        middles[kind] = typed_call[start : lowered.find(first, start)].rstrip(BLANKS)
    after_key, _, before_value = middle.partition("\n")
    style = Elements(before_key, after_key, before_value.lstrip(BLANKS), closer)
    style = replace(style, spaced=after_key != middle, on_own_line=on_own_line)
    if middles["number"] != middle.rstrip(BLANKS):
        after_key, before_value = common_prefix(*middles.values()), common_suffix(*middles.values())
        labels = {
            k: m.removeprefix(after_key).removesuffix(before_value) for k, m in middles.items()
        }
        is_alike = len({labels[kind] for kind in firsts}) == 1
        labels["null"] = labels["number"] if is_alike else "null"
        pairs = tuple((kind, labels[kind]) for kind in ("string", *NOT_STRINGS))
        style = Elements(before_key, after_key, before_value, closer, pairs, False, on_own_line)
    style = replace(style, cdata=CDATA[0] in typed_call, python_constants="True" in typed_call)
    yield style
    yield replace(style, python_literals=True)
