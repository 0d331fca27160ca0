import argparse
import enum
import os
import random
import shlex
from typing import Annotated

import pytest
import typer
from support import accepts, is_viable, sample

import gramask as gm
from gramask.languages import commands
from gramask.languages.commands import Argument, Command, Option

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
TOOL = commands.grammar(
    Command(
        name="tool",
        options=[
            Option("-v --verbose"),
            Option("-q"),
            Option("-n --count", [Argument(int)]),
            Option("-m --message", [Argument()]),
            Option("--mode", [Argument(["fast", "it's $low", "é"])]),
            Option("--color", [Argument(["auto"], 0)], attached=True),
            Option("--help", final=True),
        ],
        arguments=[Argument(["get", "put"]), Argument(str, 0, None)],
    )
)


@pytest.mark.parametrize(
    "line",
    [
        "tool get",
        "tool --help",
        "tool get '--message=a b'",
        "tool -vq get a -v b",
        "tool -vn3 put",
        "tool -vn -3 put --count=4",
        "tool get -m 'a | b' -m\"c; \\$d\" --message= -m '- item'",
        "tool get --mode \"it's \\$low\" --mode='it'\\''s $low' --mode é",
        "tool --color get --color=auto",
        "tool get a\\ b *.py - -- --anything",
        "tool -v -- put -x",
        "tool get \\\n    -v",
    ],
)
def test_accepts(line):
    assert accepts(TOOL, line)


@pytest.mark.parametrize(
    "line",
    [
        "tool",
        "tool got",
        "tool get --ghost",
        "tool get '--ghost'",
        'tool get ""--ghost',
        "tool get \\--ghost",
        "tool get -vx",
        "tool get -m --ghost",
        "tool get --verb",
        "tool get --verbose=1",
        "tool get -n x",
        "tool get --mode slow",
        'tool get --mode "it\'s $low"',
        "tool --color auto get",
        "tool get 'open",
        "tool get # comment",
        *(f"tool get {text}" for text in ("a;b", "a|b", "a&", ">a", "$a", '"$(a)"', "`a`", "a\nb")),
    ],
)
def test_blocks(line):
    assert not accepts(TOOL, line)


def test_open_names_keep_only_the_shell():
    grammar = commands.grammar(Command(), name="python -m tool", open_names=True)
    assert accepts(grammar, "python -m tool ghost --ghost='a b'")
    assert not accepts(grammar, "python -m tool a; b")


def test_a_late_subcommand_is_read_once_and_only_when_reached():
    read = []

    def late(name):
        return lambda: read.append(name) or Command([Option(f"--{name}")])

    grammar = commands.grammar(Command(name="t", subcommands={n: late(n) for n in ("a", "b")}))
    assert accepts(grammar, "t a --a") and accepts(grammar, "t a\\\n --a")
    assert not accepts(grammar, "t a --b")
    assert read == ["a"]


def test_an_option_that_would_shut_out_a_required_one_is_not_offered():
    options = [Option("--a"), Option("--b")]
    command = Command(options, required=[["--a"]], exclusive=[["--a", "--b"]], name="t")
    assert not is_viable(commands.grammar(command), "t --b")
    with pytest.raises(gm.GrammarError, match="exclude each other"):
        commands.grammar(
            Command(options, required=[["--a"], ["--b"]], exclusive=[["--a", "--b"]]), name="t"
        )


def deploy_parser():
    parser = argparse.ArgumentParser(prog="d", add_help=False, allow_abbrev=False)
    parser.add_argument("-v", action="count")
    verbs = parser.add_subparsers(required=True)
    start = verbs.add_parser("start", aliases=["up"], add_help=False)
    start.add_argument("-e", "--env", choices=["dev", "prod"], required=True)
    start.add_argument("--cache", action=argparse.BooleanOptionalAction)
    start.add_argument("--size", nargs=2, type=int)
    start.add_argument("--tags", nargs="+", choices=["a", "web"])
    start.add_argument("service", choices=["web", "db"])
    stop = verbs.add_parser("stop", add_help=False)
    how = stop.add_mutually_exclusive_group(required=True)
    how.add_argument("-k", action="store_true")
    how.add_argument("-w", type=float)
    stop.add_argument("ids", nargs="+", type=int)
    return parser


@pytest.mark.parametrize(
    ("line", "valid"),
    [
        ("d -vv up -e dev web", True),
        ("d start db --no-cache --size 1 2 --env=prod", True),
        ("d start --tags a web -e dev web", True),
        ("d stop -k 1 2", True),
        ("d start web", False),
        ("d start -e dev --tags a web", False),
        ("d start -e dev web --size 1", False),
        ("d start -e dev web -v", False),
        ("d stop -k -w 1 2", False),
        ("d stop 1 -k 2", False),
        ("d stop 1", False),
    ],
)
def test_argparse(line, valid):
    assert accepts(commands.grammar(deploy_parser()), line) == valid


def test_argparse_takes_what_is_sampled():
    parser = deploy_parser()
    grammar = commands.grammar(parser)
    lines = [sample(grammar, random.Random(seed), 200) for seed in range(SEEDS * 2)]
    assert any(lines)
    for line in filter(None, lines):
        parser.parse_args(shlex.split(line.replace("\\\n", ""))[1:])


class Level(enum.Enum):
    LOW = "low"
    HIGH = "high"


def test_typer():
    app = typer.Typer(name="app")

    @app.command()
    def send(
        files: list[str],
        to: Annotated[str, typer.Option("--to", "-t")],
        level: Level = Level.LOW,
        tries: Annotated[int, typer.Option(min=1)] = 1,
        wait: bool = False,
    ):
        raise AssertionError("never run")

    @app.command()
    def show_log():
        raise AssertionError("never run")

    grammar = commands.grammar(app)
    assert accepts(grammar, "app send a b -t x --level high --tries 2 --no-wait")
    assert accepts(grammar, "app show-log") and accepts(grammar, "app send --help")
    for tail in ("a", "-t x", "a -t x --level mid", "a -t x --tries x", "a -t x --ghost"):
        assert not accepts(grammar, f"app send {tail}")


def test_click():
    click = pytest.importorskip("click")
    point = click.Option(["--at"], type=(int, click.Choice(["m", "km"])))
    go = click.Command("go", params=[point, click.Argument(["place"], required=False)])
    group = click.Group("trip", [go], params=[click.Option(["-v"], count=True)])
    grammar = commands.grammar(group)
    assert accepts(grammar, "trip -vv go --at 3 km home") and accepts(grammar, "trip go")
    assert not any(accepts(grammar, line) for line in ("trip", "trip go --at 3 mi", "trip go a b"))


def test_json_like_data():
    options = ["-v", {"names": "-n", "takes": ["int"]}]
    get = {"options": options, "arguments": [["a", "b"]]}
    grammar = commands.grammar({"name": "t", "subcommands": {"get": get, "quit": None}})
    assert accepts(grammar, "t get -vn 3 b") and accepts(grammar, "t quit")
    assert not accepts(grammar, "t get c")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (3, "expected a Command"),
        ({}, "has no name"),
        ({"option": []}, "no command has the key 'option'"),
        ({"options": "-v"}, "options must be a list"),
        ({"options": ["verbose"]}, "'verbose' is no option's name"),
        ({"arguments": [[]]}, "one or more strings"),
        ({"arguments": [{"at_least": 2}]}, "from 2 to 1"),
        ({"required": [["-x"]]}, "must list options"),
        ({"subcommands": {"a": {"arguments": ["text"]}}}, "in the subcommand 'a': a value is"),
    ],
)
def test_a_bad_description(program, message):
    with pytest.raises(gm.GrammarError, match=message):
        commands.grammar(program)


def test_a_word_begins_with_a_dash_only_where_argparse_takes_it():
    parser = argparse.ArgumentParser(prog="tool")
    parser.add_argument("--out")
    parser.add_argument("--rate", type=float)
    parser.add_argument("--sort", choices=["date", "-date"])
    parser.add_argument("--way", choices=["-up"])
    parser.add_argument("size", type=float, nargs="?")
    grammar = commands.grammar(parser)
    for words in (
        *("--out -1", "--out '-1.5'", '--out "-.5"', "--out '- a'", "--out=-1x", "--rate=-1e3"),
        *("--rate -1.5", "-1.5", "-- -1e3", "--sort=-date", "--sort date", "--way=-up"),
    ):
        assert grammar.accepts(f"tool {words}"), words
        parser.parse_args(shlex.split(words))
    for words in (
        *("--out -1x", "--out -1\\-''", '--out -1"-"]]', "--out -1.", "--rate -1e3", "--rate -1."),
        *("-1e3", "--sort -date", "--way -up"),
    ):
        assert not grammar.accepts(f"tool {words}"), words


def test_a_program_with_no_joined_values_takes_a_negative_time():
    command = Command([Option("-sseof", [Argument()])], joined=False, name="tool")
    assert commands.grammar(command).accepts("tool -sseof -00:10")
