"""ffmpeg command lines, with the options, codecs, formats and filters of the installed ffmpeg."""

from __future__ import annotations

import os

import gramask as gm
from gramask.languages import commands
from gramask.languages.commands.asking import Installed
from gramask.languages.ffmpeg.description import describe
from gramask.languages.ffmpeg.help import Help
from gramask.languages.ffmpeg.links import Links
from gramask.scope import memoised, seeded

__all__ = ["grammar"]


def grammar(
    program: str | os.PathLike[str] | None = None, *, open_names: bool = False
) -> gm.Grammar:
    """One call of ffmpeg. `program`, by default the ffmpeg on the path, is asked for its help.

    With `open_names`, any words may follow "ffmpeg".
    """
    if open_names:
        return commands.grammar(commands.Command(name="ffmpeg"), open_names=True)
    return _grammar(Installed.find("ffmpeg" if program is None else program))


@memoised(4)
def _grammar(ffmpeg: Installed) -> gm.Grammar:
    return seeded(commands.grammar(describe(Help(ffmpeg))), Links())
