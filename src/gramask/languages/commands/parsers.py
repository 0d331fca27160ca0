"""Describes argparse, Click and Typer programs. None of their callbacks or actions is run."""

from __future__ import annotations

import argparse
from dataclasses import replace
from enum import Enum, EnumMeta
from typing import Any, Literal, get_args, get_origin

import gramask as gm
from gramask.languages.commands.description import Argument, Command, Option, Value

_COUNTS: dict[object, tuple[int, int | None]] = {
    None: (1, 1),
    argparse.OPTIONAL: (0, 1),
    argparse.ZERO_OR_MORE: (0, None),
    argparse.ONE_OR_MORE: (1, None),
    argparse.REMAINDER: (0, None),
}
_CLICK_NUMBERS = {"integer": int, "int": int, "float": float}


def from_argparse(parser: argparse.ArgumentParser) -> Command:
    options: list[Option] = []
    arguments: list[Argument] = []
    subcommands: dict[str, Command] = {}
    required: list[list[str]] = []
    needs_subcommand = False
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            subcommands = {name: from_argparse(sub) for name, sub in action.choices.items()}
            needs_subcommand = action.required
        elif action.option_strings:
            final = isinstance(action, argparse._HelpAction | argparse._VersionAction)
            options.append(Option(action.option_strings, _argparse_words(action), final=final))
            required += [list(action.option_strings)] * action.required
        elif subcommands:
            raise gm.GrammarError(f"{parser.prog}: {action.dest} must come before the subcommands")
        else:
            arguments += _argparse_words(action)
    exclusive = []
    for group in parser._mutually_exclusive_groups:
        actions = group._group_actions
        if names := [action.option_strings[0] for action in actions if action.option_strings]:
            exclusive.append(names)
            required += [names] * (group.required and len(names) == len(actions))
    return Command(
        options,
        arguments,
        subcommands,
        needs_subcommand,
        required,
        exclusive,
        # argparse fills an argument of no fixed length from the first run of words alone.
        interleaved=all(each.at_least == each.at_most for each in arguments),
        name=parser.prog,
    )


def _argparse_words(action: argparse.Action) -> list[Argument]:
    if action.nargs == 0:
        return []
    value: Value = int if action.type is int else float if action.type is float else str
    choices = action.choices
    if choices and not (isinstance(choices, range) and len(choices) > 10_000):
        value = [str(getattr(choice, "value", choice)) for choice in choices]
    count = action.nargs
    return [Argument(value, *((count, count) if isinstance(count, int) else _COUNTS[count]))]


def is_click(program: object) -> bool:
    """By shape, since Typer has its own copy of Click's classes."""
    return hasattr(program, "get_params") and hasattr(program, "context_class")


def from_click(command: Any, parent: Any = None) -> Command:
    context = command.context_class(
        command, info_name=command.name, parent=parent, **command.context_settings
    )
    options: list[Option] = []
    arguments: list[Argument] = []
    required: list[list[str]] = []
    for parameter in command.get_params(context):
        words = _click_words(parameter)
        if parameter.param_type_name == "argument":
            arguments += words
            continue
        names = [*parameter.opts, *parameter.secondary_opts]
        if parameter.is_flag or parameter.count:
            words = []
        elif getattr(parameter, "_flag_needs_value", False):
            words = [replace(word, at_least=0) for word in words]
        options.append(Option(names, words, final=parameter.is_eager and not words))
        required += [names] * (parameter.required and not parameter.prompt and not parameter.envvar)
    subcommands = {}
    for name in command.list_commands(context) if hasattr(command, "list_commands") else ():
        if (sub := command.get_command(context, name)) is not None:
            subcommands[name] = from_click(sub, context)
    return Command(
        options,
        arguments,
        subcommands,
        not getattr(command, "invoke_without_command", False),
        required,
        name=command.name or "",
    )


def _click_words(parameter: Any) -> list[Argument]:
    at_least = int(parameter.required or parameter.param_type_name == "option")
    if hasattr(parameter, "type_descriptor"):
        values = _annotated_values(parameter.type_descriptor.annotation)
    else:
        values = [_click_value(each) for each in getattr(parameter.type, "types", [parameter.type])]
    if len(values) > 1:
        return [Argument(value) for value in values]
    value, count = values[0], parameter.nargs
    return [
        Argument(value, at_least, None) if count < 0 else Argument(value, at_least * count, count)
    ]


def _annotated_values(annotation: Any) -> list[Value]:
    """Typer's later versions keep a parameter's annotation in place of a Click type."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (list, tuple) and parts:
        return [value for part in parts if part is not ... for value in _annotated_values(part)]
    if origin is Literal:
        return [[str(getattr(part, "value", part)) for part in parts]]
    if isinstance(annotation, EnumMeta):
        members: list[Enum] = list(annotation)
        return [[str(member.value) for member in members]]
    return [annotation if annotation in (int, float) else str]


def _click_value(kind: Any) -> Value:
    if choices := getattr(kind, "choices", None):
        return [str(getattr(choice, "name", choice)) for choice in choices]
    return _CLICK_NUMBERS.get(kind.name.removesuffix(" range"), str)
