"""From a command's description to the grammar of what follows its name.

Every part begins with the space before it, so a line ends with its last word.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import gramask as gm
from gramask.languages.combinators import optional
from gramask.languages.commands import shell
from gramask.languages.commands.description import Argument, Command, Option, Value
from gramask.languages.commands.groups import Groups
from gramask.languages.commands.shell import SPACE
from gramask.scope import slot

_MAX_BUNDLE = 7  # flags before the last letter of a word, so that a model cannot loop
_NO_TEXT = gm.sequence()
_ANY_TAIL = gm.regex(r"(?s)([ \\].*)?")
_FLOAT = r"(\d{1,20}(\.\d{0,20})?|\.\d{1,20})([eE][-+]?\d{1,3})?"
_NUMBERS = {
    int: shell.quotable(gm.regex(r"[-+]?\d{1,20}")),
    float: shell.quotable(gm.regex(rf"[-+]?{_FLOAT}")),
}
# As words of their own, argparse takes `-1.` and `-1e3` for options.
_LONE_FLOAT = shell.quotable(gm.regex(rf"\+?{_FLOAT}|-(\d{{1,20}}|\d{{0,20}}\.\d{{1,20}})"))
_LONE_CHOICE = re.compile(rf"(?s)(?!-).*|-( .*)?|{shell.NEGATIVE_NUMBER}")

OPEN_TAIL = gm.repeat(SPACE + shell.ANY_WORDS)


def tail(command: Command) -> gm.Grammar:
    return gm.choice([_Usage(command).grammar(), *map(tail, command.alternatives)])


def _late_tail(read: Callable[[], Command]) -> gm.Grammar:
    built = cache(lambda: tail(read()))
    return slot(lambda _: built(), _ANY_TAIL)


class _Usage:
    """One usage line of a command."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.groups = Groups.of(command)
        usual = [option for option in command.options if not option.final]
        greedy = self._any_of(option for option in usual if _is_greedy(option))
        others = self._any_of(option for option in usual if not _is_greedy(option))
        self.final = self._any_of(option for option in command.options if option.final)
        self.options = _any_number([*greedy, *others])
        # A word after a greedy option would be its value, so an argument cannot stand there.
        self.before_word = self.options
        if greedy and others:
            self.before_word = gm.repeat(_any_number(greedy) + others[0])

    def grammar(self) -> gm.Grammar:
        """Built from the last argument back; `line` is all that may follow the words so far."""
        command = self.command
        steps = [step for argument in command.arguments for step in _single_steps(argument)]
        line = skipped = self._ending()
        for index in reversed(range(len(steps))):
            step = steps[index]
            # An expansion could hold the name of a subcommand.
            any_number = step.at_most is None and not command.subcommands
            value = _LONE_FLOAT if step.value is float and command.joined else step.value
            word = SPACE + _word(value, shell.OPERANDS if any_number else shell.OPERAND)
            spaced = self.before_word + word if command.interleaved else word
            ways = [gm.repeat(spaced, 1, step.at_most) + line]
            ways += self._stops(steps[index:], command.interleaved or index == 0)
            if not step.at_least:
                # Words fill arguments from the left: the next word is for one that needs it.
                ways.append(skipped)
            if step.at_most is None:
                more = [Argument(step.value, 0, None), *steps[index + 1 :]]
                ways += [gm.repeat(spaced, 1) + s for s in self._stops(more, command.interleaved)]
            line = gm.choice(ways)
            if step.at_least:
                skipped = line
        if not command.interleaved:
            line = self.before_word + line
        return self.groups.start() + line

    def _ending(self) -> gm.Grammar:
        command, met = self.command, self.groups.met()
        ways = self._stops([], True)
        if command.subcommands:
            named = (
                shell.spelled(name, shell.BARE)
                + (tail(sub) if isinstance(sub, Command) else _late_tail(sub))
                for name, sub in command.subcommands.items()
            )
            ways.append(gm.sequence(self.before_word, met, SPACE, gm.choice(named)))
        if not command.subcommands or not command.needs_subcommand:
            ways.append(self.options + met)
        return gm.choice(ways)

    def _stops(self, remaining: Sequence[Argument], open_to_options: bool) -> list[gm.Grammar]:
        """The ways to end the options: a final one, or `--` and then arguments alone."""
        command = self.command
        ways = [self.options + final for final in self.final]
        if command.rest is not None:
            remaining = [command.rest]
        elif remaining and not any(each.at_least for each in remaining):
            # A word must follow `--`.
            remaining = [replace(remaining[0], at_least=1), *remaining[1:]]
        if command.joined and remaining and not command.subcommands:
            words = _in_turn(remaining, shell.ANY_WORD, shell.ANY_WORDS)
            options = self.options if open_to_options else _NO_TEXT
            ways.append(gm.sequence(options, self.groups.met(), SPACE, "--", words))
        return ways

    def _any_of(self, options: Iterable[Option]) -> list[gm.Grammar]:
        """The grammar of one word with options in it, and its values; none, if there is none."""
        # Options that differ in name alone share one list of names.
        whole: dict[tuple[gm.Grammar, gm.Grammar], list[str]] = {}
        letters: dict[tuple[gm.Grammar, gm.Grammar], list[str]] = {}
        joined = self.command.joined
        for option in options:
            before = self.groups.giving(option) or _NO_TEXT
            for name in option.names:
                if joined and len(name) == 2 and name[0] == "-" and not option.suffix:
                    key = before, _values(option, "")
                    letters.setdefault(key, []).append(shell.spelled(name[1], shell.BARE))
                else:
                    after = (option.suffix or _NO_TEXT) + _values(option, "=" if joined else None)
                    whole.setdefault((before, after), []).append(shell.spelled(name, shell.BARE))
                    if joined and [each.value for each in option.takes] == [str]:
                        for quote, rest in shell.REST_OF_QUOTE.items():  # "--name=a b"
                            key = before + quote, "=" + rest
                            whole.setdefault(key, []).append(shell.spelled(name, quote))
        ways = _joined_up(whole)
        if letters:
            flags = _joined_up({key: names for key, names in letters.items() if key[1] == _NO_TEXT})
            bundled = gm.repeat(gm.choice(flags), 0, _MAX_BUNDLE) if flags else _NO_TEXT
            ways.append(gm.sequence("-", bundled, gm.choice(_joined_up(letters))))
        return [SPACE + gm.choice(ways)] if ways else []


def _joined_up(names: dict[tuple[gm.Grammar, gm.Grammar], list[str]]) -> list[gm.Grammar]:
    return [gm.sequence(before, gm.choice(each), after) for (before, after), each in names.items()]


def _values(option: Option, joint: str | None) -> gm.Grammar:
    """What follows an option's name. `joint` joins a value to it, where one can be."""
    if not option.takes:
        return _NO_TEXT
    first, *others = option.takes
    ways = [] if option.attached else _separate_values(option.takes, joint is not None)
    if joint is not None and not others and first.at_least <= 1:
        # Each word that `--name=...` expands to is that option again.
        word = _word(first.value, shell.ANY_WORDS if joint else shell.AFTER_LETTER)
        ways.append(joint + (optional(word) if joint and first.value is str else word))
    if option.attached and not first.at_least:
        ways.append(_NO_TEXT)
    return gm.choice(ways)


def _separate_values(takes: Sequence[Argument], joined: bool) -> list[gm.Grammar]:
    """Values as words of their own; none, if the program would take each for an option."""
    if not joined:
        return [_in_turn(takes, shell.UNJOINED_VALUE, shell.UNJOINED_VALUE | shell.OPERANDS)]
    words = []
    for argument in takes:
        value = _LONE_FLOAT if argument.value is float else argument.value
        if not isinstance(value, type | gm.Grammar):
            choices = list(filter(_LONE_CHOICE.fullmatch, value))
            if not choices and len(takes) == 1 and argument.at_least <= 1:
                return [] if argument.at_least else [_NO_TEXT]
            value = choices or value  # several values cannot be joined to their option
        words.append(replace(argument, value=value))
    return [_in_turn(words, shell.VALUE, shell.VALUE | shell.OPERANDS)]


def _is_greedy(option: Option) -> bool:
    """Whether it would take the next word as one more value."""
    last = option.takes[-1] if option.takes else None
    return last is not None and not option.attached and last.at_least != last.at_most


def _any_number(parts: Sequence[gm.Grammar]) -> gm.Grammar:
    return gm.repeat(gm.choice(parts)) if parts else _NO_TEXT


def _in_turn(arguments: Sequence[Argument], one: gm.Grammar, several: gm.Grammar) -> gm.Grammar:
    line = skipped = _NO_TEXT
    for argument in reversed(arguments):
        word = SPACE + _word(argument.value, several if argument.at_most is None else one)
        line = gm.repeat(word, max(argument.at_least, 1), argument.at_most) + line
        if argument.at_least:
            skipped = line
        else:
            line |= skipped
    return line


def _single_steps(argument: Argument) -> list[Argument]:
    """The same words, as arguments that each take one word or any number."""
    value, at_least, at_most = argument.value, argument.at_least, argument.at_most
    if at_most is None:
        return [Argument(value)] * (at_least - 1) + [Argument(value, min(at_least, 1), None)]
    return [Argument(value)] * at_least + [Argument(value, 0)] * (at_most - at_least)


def _word(value: Value, text: gm.Grammar) -> gm.Grammar:
    if isinstance(value, gm.Grammar):
        return value
    if isinstance(value, type):
        return _NUMBERS.get(value, text)
    return shell.words(value)
