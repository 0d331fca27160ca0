import random

import pytest
from support import ENGINE, STOP, allowed

from gramask.tools import FORMATS
from gramask.tools.styles import STYLES, Elements

# A random walk would never spell these, and so never leave free text.
MARKERS = sorted(
    {
        *(style.closer for style in STYLES.values() if isinstance(style, Elements)),
        *(text for form in FORMATS.values() for text in [*form.triggers, *(form.thinking or ())]),
        *(
            STYLES["gemma"].quote,
            STYLES["minimax_m3_xml"].prefix,
            "</cofl:value>",
            "<|close|>response<|sep|>",
        ),
        *("<|return|>", "<|end|>", "<|END_TEXT|>", "[roll"),
    }
)


def _leaves_free_text(matcher, marker):
    twin = matcher.fork()
    return all(map(twin.accept, marker)) and allowed(twin) != allowed(matcher)


def _walk(grammar, rng):
    matcher, out = ENGINE.matcher(grammar), bytearray()
    while len(out) < 3000:
        options = allowed(matcher)
        assert options, f"dead end after {bytes(out)!r}"
        if options[-1] == STOP and (len(options) == 1 or rng.random() < 0.1):
            return out.decode()
        options = [byte for byte in options if byte != STOP]
        plain = [byte for byte in options if byte in b'ab1 \n",]}<'] if len(options) > 20 else []
        piece = bytes([rng.choice(plain or options)])
        if len(options) > 100 and rng.random() < 0.25:
            markers = [m.encode() for m in MARKERS if _leaves_free_text(matcher, m.encode())]
            piece = rng.choice(markers) if markers and ord('"') not in piece else piece
        assert all(map(matcher.accept, piece))
        out += piece
    return None


@pytest.fixture
def walks():
    """Gives seeded random texts of a grammar."""

    def texts(grammar, count):
        rng = random.Random(0)
        found = [text for _ in range(count) if (text := _walk(grammar, rng)) is not None]
        assert len(found) >= count // 2
        return found

    return texts
