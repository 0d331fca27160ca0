"""Filter graphs, as one shell word.

Quotes of the shell open and close anywhere (`drawtext="text=a b"`), and ffmpeg has quotes of its
own inside those. So the graph is an automaton, whose rules each have a copy for every quoting.
"""

from __future__ import annotations

from functools import cache

import gramask as gm
from gramask._util.compile_budget import built_once
from gramask.languages.commands.shell import BARE, DOUBLE, SINGLE, none_of, one_of
from gramask.languages.ffmpeg import links
from gramask.languages.ffmpeg.help import Help, Setting
from gramask.languages.ffmpeg.values import named_values
from gramask.scope import effect, rules, slot, update

_QUOTINGS = {"bare": BARE, "single": SINGLE, "double": DOUBLE}
_SPACES = {
    BARE: "",
    SINGLE: r"[ \t]{0,4}(\n[ \t]{0,48})?",
    DOUBLE: r"[ \t]{0,4}(\\?\n[ \t]{0,48})?",
}
_KEY = gm.regex(r"[\w./-]+=.*")
_KEY_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-"

# Q is the shell's quoting. F is "in" or "out" of ffmpeg's quotes, and G the other one.
_BETWEEN = {
    "filter-Q": "space-Q source filter-Q | space-Q name named-Q | scaler-Q filter-Q",
    "named-Q": '"=" option-out-Q | unname labels-Q',
    "labels-Q": "space-Q declaration labels-Q | space-Q next-Q filter-Q",
}
_WITHIN = {
    # A value with no key is told from a key by having no "=" after its first word.
    "option-F-Q": "space-Q keyed-F-Q | word-F-Q | quote-Q option-G-Q",
    "keyed-F-Q": "key value-F-Q | setting after-F-Q",
    "word-F-Q": "keylike-Q wordend-F-Q",
    "wordend-F-Q": "other-F-Q value-F-Q | after-F-Q",
    "value-F-Q": "text-F-Q valueend-F-Q",
    "valueend-F-Q": "quote-Q value-G-Q | after-F-Q",
    "after-F-Q": "colon-Q option-F-Q",
}
# Where the shell's quotes may open or close, and the rule that goes on from there.
_REQUOTED = {
    "filter": "filter",
    "named": "named",
    "labels": "labels",
    "option-F": "option-F",
    "wordend-F": "word-F",
    "valueend-F": "value-F",
}


def graph(help: Help) -> gm.Grammar:
    @cache
    def keys(name: str) -> tuple[gm.Grammar | None, gm.Grammar | None]:
        return _keys(help.filter_settings(name))

    parts = {
        "name": update(gm.choice(help.filters), _named) + gm.regex(r"(@\w{1,40})?"),
        "unname": _UNNAME,
        "source": links.SOURCE,
        "declaration": links.DECLARATION,
        "key": slot(lambda known: keys(known.filter)[0], _KEY),
        "setting": slot(lambda known: keys(known.filter)[1], _KEY),
    }
    return rules(_rules(), **parts, **_terminals())["filter-bare"]


def _named(known: links.Links, name: str) -> links.Links:
    return known._replace(filter=name)


_UNNAME = effect(lambda known: known._replace(filter=""))


def _keys(settings: list[Setting]) -> tuple[gm.Grammar | None, gm.Grammar | None]:
    """The keys that any text may follow, and the others with their values."""
    by_name: dict[str, list[Setting]] = {}
    for setting in settings:
        by_name.setdefault(setting.name, []).append(setting)
    values = {f"{name}=": named_values(each) for name, each in by_name.items()}
    free = [key for key, value in values.items() if value is None]
    closed = [key + (value | "'" + value + "'") for key, value in values.items() if value]
    return gm.choice(free) if free else None, gm.choice(closed) if closed else None


@built_once
def _rules() -> str:
    bodies = dict(_BETWEEN)
    for inner, other in (("in", "out"), ("out", "in")):
        for name, body in _WITHIN.items():
            bodies[name.replace("F", inner)] = body.replace("F", inner).replace("G", other)
    bodies["after-in-Q"] += " | quote-Q after-out-Q"
    bodies["after-out-Q"] += " | unname labels-Q"
    requoted = {
        name.replace("F", inner): target.replace("F", inner)
        for name, target in _REQUOTED.items()
        for inner in ("in", "out")
    }
    lines = []
    for quoting, quote in _QUOTINGS.items():
        toggles = {"single": SINGLE, "double": DOUBLE} if quote == BARE else {"bare": quote}
        for name, body in bodies.items():
            ways = [body.replace("Q", quoting)]
            if target := requoted.get(name.removesuffix("-Q")):
                ways += [f"[{mark}] {target}-{then}" for then, mark in toggles.items()]
            if name == "labels-Q":
                ways.append('""' if quote == BARE else f"space-{quoting} [{quote}]")
            lines.append(f"{name.replace('Q', quoting)} ::= {' | '.join(ways)}")
    return "\n".join(lines)


@built_once
def _terminals() -> dict[str, gm.Grammar]:
    patterns: dict[str, str] = {}
    for quoting, quote in _QUOTINGS.items():
        backslash = one_of("\\", quote)
        # Each level of ffmpeg's parser takes backslashes away. Any number of them will do here.
        escape = f"{backslash}+{none_of('', quote)}"
        if quote == DOUBLE:
            escape += r"""|(?:\\\\)*\\[^\x00-\x09\x0b-\x1f"$`\\]"""
        patterns |= {
            f"space-{quoting}": _SPACES[quote],
            f"next-{quoting}": one_of(",;", quote),
            f"scaler-{quoting}": rf"sws_flags=[\w+]{{1,80}}{one_of(';', quote)}",
            f"colon-{quoting}": ":",
            f"quote-{quoting}": one_of("'", quote),
            f"keylike-{quoting}": r"[\w./ -]*" if quote else r"[\w./-]*",
        }
        for inner, stops in (("in", "\\':"), ("out", "\\':,;[]")):
            other = none_of(f"{stops}{_KEY_CHARACTERS}= ", quote)
            patterns[f"other-{inner}-{quoting}"] = f"{other}|{escape}"
            patterns[f"text-{inner}-{quoting}"] = f"(?:{none_of(stops, quote)}|{escape})*"
    return {name: gm.regex(pattern) for name, pattern in patterns.items()}
