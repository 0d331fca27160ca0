"""Bash says what a program would see of an admitted line."""

import os
import random
import shutil
import subprocess

import pytest
from support import accepts

from gramask.languages import commands
from gramask.languages.commands import Argument, Command, Option

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
OPTIONS = [Option("-m --message", [Argument()]), Option("--say", [Argument(["a!b", "hi!"])])]
ONE = commands.grammar(Command(OPTIONS, [Argument()], name="tool"))
MANY = commands.grammar(Command(OPTIONS, [Argument(str, 1, None)], name="tool"))
PIECES = [*"{{}},,**?[]!!~=-.ab1/\\", "..", "--x", "''", '""', '"', "'", "{a,b}", "{1}", '"\\\n']


@pytest.mark.parametrize(
    "word",
    [
        *("HEAD@{1}", "HEAD~2", "@{1}..@{2}", "{}", "~/a", "a!=b", "done!", '"done! now!"'),
        *("'{a,b}*!x'", r"\{a,b\}", r"a\*", "https://a.b/c?d=1", "a --message=*.py"),
        *('a --say "hi!"', r'a --say "a"\!"b"', "a --say 'a!b'"),
    ],
)
def test_one_word(word):
    assert accepts(ONE, f"tool {word}") and accepts(MANY, f"tool {word}")


@pytest.mark.parametrize("word", ["*.py", "./*", "a?", "src/{a,b}.c", "{a,b}.c", "f{1..3}", "-- *"])
def test_several_words_only_where_any_number_will_do(word):
    assert accepts(MANY, f"tool {word}") and not accepts(ONE, f"tool {word}")


@pytest.mark.parametrize(
    "word",
    [
        *("{--nope,x}", "{x,--nope}", "{,}", "{,a}-x", "''{-x,a}", "{a},-x}", "{-1..1}", "x{Z..a}"),
        *('{-x..","}', "*", "[-]x", "?x", "!!", "a!-1", '"a!b"', '"\\\n--nope"'),
        *("a -m {b,c}", "a -m *.py", "a -m{,b}", "-m'' a", 'a --say "a!b"'),
    ],
)
def test_what_the_shell_would_change(word):
    assert not accepts(MANY, f"tool {word}")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("grammar", [ONE, MANY], ids=["one", "many"])
def test_bash_sees_no_option_and_no_extra_word(grammar, tmp_path):
    for name in ("--x", "-a", "a", "b", "ab", "aa", "a.b", "b.b", "1"):
        (tmp_path / name).touch()
    rng = random.Random(0)
    words = {"".join(rng.choices(PIECES, k=rng.randint(1, 7))) for _ in range(SEEDS * 200)}
    words = sorted(word for word in words if accepts(grammar, f"tool {word}"))
    script = "tool() { printf '%s\\1' \"$@\"; printf '\\0'; }\nset -H -o history\n"
    script += "".join(f"tool {word}\n" for word in words)
    home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    done = subprocess.run(
        ["bash"], input=script, cwd=tmp_path, env=home, capture_output=True, text=True
    )
    assert not done.stderr and len(words) > SEEDS
    for word, line in zip(words, done.stdout.split("\0")[:-1], strict=True):
        seen = line.split("\1")[:-1]
        assert len(seen) == 1 or grammar is MANY, word
        assert word == "-" or word.startswith("-m") or not any(s[:1] == "-" for s in seen), word
