"""ffmpeg's help, as a `Command`."""

from __future__ import annotations

import gramask as gm
from gramask.languages.combinators import optional
from gramask.languages.commands import Argument, Command, Option, shell
from gramask.languages.commands.description import Value
from gramask.languages.ffmpeg import links
from gramask.languages.ffmpeg.graph import graph
from gramask.languages.ffmpeg.help import Help, Setting
from gramask.languages.ffmpeg.values import named_values
from gramask.scope import guard

_STREAM_KINDS = {"v": "V", "V": "V", "a": "A", "s": "S", "d": "D"}
_UNTYPED = gm.regex(r"(:(\d{1,5}|t|[pim](:\w{1,40}){1,3}))?")
_QUOTED = r"""|'(?:[^',\n]|\\,)*'|"(?:[^",$`!\\\n]|\\,)*["]"""
_NOT_NEGATED = ("-report", "-vstats")


def describe(help: Help) -> Command:
    queries, own = help.queries(), help.options()
    values = _values(help)
    options = [Option([name]) for name in sorted(queries)]  # a topic passes as an operand
    for name, takes_value in own.items():
        if name in ("-c", "-codec"):
            options += _codec_options(help, name)
        elif name not in queries:
            names = [name] if takes_value or name in _NOT_NEGATED else [name, f"-no{name[1:]}"]
            takes = [Argument(values.get(name, str))] * takes_value
            options.append(Option(names, takes, suffix=links.SPECIFIER))
    options.append(Option(["-i"], [Argument(values["-i"])]))
    by_name: dict[str, list[Setting]] = {}
    for name, setting in help.settings():
        if name not in own:
            by_name.setdefault(name, []).append(setting)
    by_value: dict[gm.Grammar | None, list[str]] = {}
    for name, settings in by_name.items():
        by_value.setdefault(named_values(settings), []).append(name)
    for value, names in by_value.items():
        takes = [Argument(shell.quotable(value) if value else str)]
        options.append(Option(names, takes, suffix=links.SPECIFIER))
    return Command(options, [Argument(str, 0, None)], joined=False, name="ffmpeg")


def _values(help: Help) -> dict[str, Value]:
    """For the program's own options, where the help lists what they take."""
    values: dict[str, Value] = {"-map": links.MAPPED}
    source = shell.OPERAND
    formats = [name for name in help.formats() if name != "lavfi"]
    if formats:
        values["-f"] = formats
    if help.filters:
        filters = graph(help)
        values |= dict.fromkeys(("-filter_complex", "-lavfi"), filters)
        values |= dict.fromkeys(("-vf", "-af", "-filter"), links.self_contained(filters))
        if "lavfi" in help.formats():
            values["-f"] = shell.words(["lavfi"]) + links.LAVFI | shell.words(formats or ["lavfi"])
            source = gm.choice(
                [
                    guard(lambda known: known.lavfi) + links.self_contained(filters),
                    guard(lambda known: not known.lavfi) + source,
                ]
            )
    values["-i"] = source + links.NEW_INPUT
    for letter, kind in _STREAM_KINDS.items():
        values[f"-{letter}codec"] = ["copy", *help.codecs(kind)]
    if pixel_formats := help.pixel_formats():
        values["-pix_fmt"] = shell.quotable(optional("+") + gm.choice(pixel_formats))
    if sample_formats := help.names("sample_fmts"):
        values["-sample_fmt"] = sample_formats
    values["-hwaccel"] = ["auto", "none", *help.names("hwaccels")]
    if bitstream_filters := help.names("bsfs"):
        values |= dict.fromkeys(("-bsf", "-vbsf", "-absf"), _chain(bitstream_filters))
    return values


def _chain(names: list[str]) -> gm.Grammar:
    """Bitstream filters, with commas between. Their options are not checked."""
    ways = []
    for quote in shell.QUOTES:
        character = shell.none_of(",", quote)
        quoted = "" if quote else _QUOTED
        one = gm.choice(names) + gm.regex(rf"(=(?:{character}|\\,{quoted})+)?")
        ways.append(gm.sequence(quote, one, gm.repeat("," + one), quote))
    return gm.choice(ways)


def _codec_options(help: Help, name: str) -> list[Option]:
    """`-c:a` takes audio codecs only."""
    options = [Option([name], [Argument(["copy", *help.codecs("VASDT")])], suffix=_UNTYPED)]
    for letter, kind in _STREAM_KINDS.items():
        codecs = Argument(["copy", *help.codecs(kind)])
        options.append(Option([f"{name}:{letter}"], [codecs], suffix=links.SPECIFIER))
    return options
