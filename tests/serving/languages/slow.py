"""A language whose compilation lasts until a test lets it go on, through files in a folder."""

import time
from pathlib import Path

import gramask as gm
from gramask.io.languages import LanguagePlugin


def _grammar(folder, **_):
    Path(folder, "begun").touch()
    while not Path(folder, "go").exists():
        time.sleep(0.05)
    return gm.regex("done")


PLUGIN = LanguagePlugin(_grammar, from_request=_grammar)
