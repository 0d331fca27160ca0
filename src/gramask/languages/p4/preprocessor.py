"""The hooks for `#include`, `#define` and `#if`.

The language reads an included file, or the text of a macro, with a matcher of its own. So either
is offered only where all of its names exist.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from importlib.resources import files
from itertools import takewhile
from typing import NamedTuple

import gramask as gm
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.languages.p4.conditions import holds
from gramask.languages.p4.includes import candidates
from gramask.runtime.bytewise import byte_matcher
from gramask.scope import (
    PLAIN,
    Environment,
    Hooks,
    Language,
    Signature,
    Symbol,
    Type,
    current_type,
    memoised,
    slot,
    with_current_type,
)

_STANDARD = {"core.p4": "_CORE_P4_", "v1model.p4": "_V1_MODEL_P4_"}  # and the guard of each
_MAX_NESTED_FILES, _MAX_EXPANSIONS = 16, 100
_BUILT_IN_MEMBERS = "next last size lastIndex push_front pop_front apply hit miss"
_WORD = re.compile(r'"(?:\\.|[^"\\])*"|\w+')
_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|/\*.*?\*/', re.DOTALL)
_DEFINITION = re.compile(r"(\w+)(?:\((.*?)\))?(.*)", re.DOTALL)
_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_ANY_FILE = gm.regex(r'"[^"\n]+"|<[^>\n]+>')
_ANY_TEXT = gm.regex(r"[\s\S]*")
_UNFINISHED = Type("a statement without its semicolon")


class Macro(NamedTuple):
    name: str
    parameters: tuple[str, ...] | None
    text: str


def macros(env: Environment) -> frozenset[Macro]:
    found: frozenset[Macro] = env.noted("macros", frozenset())
    return found


@memoised(256)
def _by_name(defined: frozenset[Macro]) -> dict[str, Macro]:
    return {each.name: each for each in defined}


def _expanded(text: str, defined: frozenset[Macro], hidden: Iterable[str] = ()) -> str:
    """With the texts of the macros that have no parameters, up to a fixed number of them."""
    table, left = _by_name(defined), iter(range(_MAX_EXPANSIONS))

    def replaced(hidden: frozenset[str], word: re.Match[str]) -> str:
        macro = table.get(word[0])
        if not macro or macro.parameters is not None or macro.name in hidden or next(left, -1) < 0:
            return word[0]
        return _WORD.sub(partial(replaced, hidden | {macro.name}), macro.text)

    return _WORD.sub(partial(replaced, frozenset(hidden)), text)


@memoised(256)
def _expansions(defined: frozenset[Macro]) -> tuple[frozenset[Macro], dict[Macro, list[str]]]:
    """The macros with their texts expanded: those that hold no name, and the others with theirs."""
    found = {}
    for name, parameters, text in defined:
        if text := _expanded(text, defined, [name, *(parameters or ())]) or " " * bool(parameters):
            words = dict.fromkeys(filter(str.isidentifier, _WORD.findall(text)))
            found[Macro(name, parameters, text)] = list(words)
    others = {macro: words for macro, words in found.items() if words}
    return frozenset(found.keys() - others.keys()), others


@memoised(256)
def _member_names(top: Environment) -> frozenset[str]:
    sorts = ("field", "method", "void-method")
    return frozenset(name for each in top.symbols("type") for name in each.type.names(sorts))


@memoised(256)
def _any_argument(names: frozenset[str]) -> Type:
    """An argument's type is not known, so the member of any type will do."""
    words = names.union(_BUILT_IN_MEMBERS.split())
    sorts = ("field", "method")
    own: Type = Type(
        members=lambda: [Symbol(name, sorts, type=own) for name in words],
        signature=lambda: Signature((), own, is_open=True),
        element=lambda: own,
    )
    return own


class Preprocessor(Hooks):
    """`language` gives the language that these hooks belong to."""

    def __init__(self, language: Callable[[], Language]) -> None:
        self._language = language
        self._included = memoised(1024)(self._read_file)
        self._constants = memoised(256)(self._read_constants)
        self._meaning = memoised(8192)(self._read_macro)

    def start(self, env: Environment, context: Environment | None) -> Environment:
        return env if context is None else context

    def read(self, env: Environment, place: str, text: str, path: str = "") -> Environment:
        """Γ after a text, which is a `GrammarError` unless it can stand in this place."""
        inner = env.note("reading", (*env.noted("reading", ()), path)).note("conditions", None)
        matcher = byte_matcher(self._language().grammar(inner, root="excerpt"), f"{place}:\n")
        data = f"{text}\n\0".encode()
        count = sum(1 for _ in takewhile(matcher.accept, data))
        if count < len(data) or not matcher.validate([0]):
            offset = min(len(data[:count].decode(errors="ignore")), len(text))
            reason = "has an unknown name, or is unfinished or unsupported, here"
            raise GrammarError(f"{path or 'the P4 context'} {reason}", source=text, offset=offset)
        after: Environment = matcher.environment
        return after.note("reading", env.noted("reading")).note(
            "conditions", env.noted("conditions")
        )

    # Files

    def can_include(self, place: str, env: Environment) -> bool:
        return bool(self._can_stand(place, env, "<core.p4>") or self.files(place, "", env))

    def files(self, place: str, start: str, env: Environment) -> Grammar | None:
        """The quoted names that begin with `start`, from its last character on.

        One character is offered at a time, so that few files need to be read.
        """
        if env.noted("reading"):
            return _ANY_FILE  # so that `include` can say what is wrong
        names = [name for name in _quoted_names(_files(env)) if name.startswith(start)]
        if not any(self._can_stand(place, env, name) for name in names):
            return None
        if start in names:
            return gm.choice([start[-1]])
        return start[-1:] + gm.choice(
            slot(partial(self.files, place, start + each), each + _ANY_TEXT)
            for each in {name[len(start)] for name in names}
        )

    def include(self, place: str, env: Environment, quoted: str) -> Environment:
        given = dict(_files(env))
        for path in candidates(env.noted("reading", [""])[-1], quoted[1:-1]):
            if path in given:
                return self._read_once(env, place, path, given[path])
        if path not in _STANDARD:
            raise GrammarError(f"there is no file {quoted} to include; give it in includes")
        if _STANDARD[path] in self.macro_names(env):
            return env
        return self._read_once(
            env, place, path, files(__package__).joinpath(path).read_text("utf-8")
        )

    def _can_stand(self, place: str, env: Environment, quoted: str) -> bool:
        try:
            self.include(place, env, quoted)
        except GrammarError:
            return False
        return True

    def _read_once(self, env: Environment, *file: str) -> Environment:
        if isinstance(result := self._included(env, *file), GrammarError):
            raise result.with_traceback(None)
        return result

    def _read_file(
        self, env: Environment, place: str, path: str, text: str
    ) -> Environment | GrammarError:
        if len(env.noted("reading", ())) > _MAX_NESTED_FILES:
            return GrammarError(f"{path} is included over {_MAX_NESTED_FILES} files deep")
        try:
            return self.read(env, place, text, path)
        except GrammarError as error:
            return error

    # Macros

    def macro_names(self, env: Environment) -> Iterable[str]:
        return _by_name(macros(env))

    def define(self, env: Environment, line: str) -> Environment:
        line = re.sub(r"\\\r?\n", "", line)
        parts = _DEFINITION.fullmatch(_COMMENT.sub(lambda each: each[1] or " ", line))
        assert parts
        name, listed, text = parts.groups()
        parameters = None if listed is None else tuple(_WORD.findall(listed))
        return env.note(
            "macros", macros(self.undefine(env, name)) | {Macro(name, parameters, text.strip())}
        )

    def undefine(self, env: Environment, name: str) -> Environment:
        return env.note("macros", macros(env) - {_by_name(macros(env)).get(name)})

    def usable_macros(self, place: str, env: Environment) -> dict[str, Type]:
        """The macros that can stand in a place, each with its type."""
        constants, others = _expansions(macros(env))
        found = dict(self._constants(place, constants))
        for macro, words in others.items():
            symbols = [env.get(word, sort) for word in words for sort in ("type", "error")]
            if macro.parameters:
                argument = _any_argument(_member_names(env.outermost()))
                symbols += [Symbol(name, "parameter", type=argument) for name in macro.parameters]
            if meaning := self._meaning(place, macro, *filter(None, symbols)):
                found[macro.name] = meaning
        return found

    def _read_constants(self, place: str, constants: frozenset[Macro]) -> dict[str, Type]:
        meanings = {each.name: self._meaning(place, each._replace(name="")) for each in constants}
        return {name: meaning for name, meaning in meanings.items() if meaning}

    def _read_macro(self, place: str, macro: Macro, *symbols: Symbol) -> Type | None:
        if macro.text.isdecimal() and macro.parameters is None:  # as most are
            return PLAIN if place == "expression" else None
        env = self._language().seed
        for symbol in symbols:
            env = env.declare(symbol)
        try:
            own = current_type(self.read(env.enter(), place, macro.text))
        except GrammarError:
            return None
        if place == "statement" and not macro.text.endswith((";", "}")):
            own = _UNFINISHED
        return own if macro.parameters is None else Type("macro", signature=Signature((), own))

    def take_macro(self, place: str, env: Environment, name: str) -> Environment:
        as_path = self.usable_macros("path", env) if place == "expression" else {}
        return with_current_type(env, as_path.get(name) or self.usable_macros(place, env)[name])

    def has_parameters(self, env: Environment) -> bool:
        return current_type(env).name == "macro"

    def lacks_parameters(self, env: Environment) -> bool:
        return not self.has_parameters(env)

    def is_finished(self, env: Environment) -> bool:
        return current_type(env) != _UNFINISHED

    # Conditions

    def begin_if(self, env: Environment, line: str) -> Environment:
        return self.next_branch(env.note("conditions", env.noted("conditions", 0) + 1), line)

    def next_branch(self, env: Environment, line: str) -> Environment:
        keyword, test = re.split(r"\b", line, maxsplit=2)[1:]
        test = {"ifdef": "defined", "ifndef": "!defined", "else": "1"}.get(keyword, "") + test
        names = self.macro_names(env)
        test = _DEFINED.sub(lambda each: f" {int((each[1] or each[2]) in names)} ", test)
        return env.note("skipping", None if holds(_expanded(test, macros(env))) else True)

    def end_if(self, env: Environment) -> Environment:
        return env.note("skipping", None).note("conditions", env.noted("conditions") - 1 or None)

    def is_skipped(self, env: Environment) -> bool:
        return bool(env.noted("skipping"))

    def is_taken(self, env: Environment) -> bool:
        return not env.noted("skipping")

    def is_open(self, env: Environment) -> bool:
        return bool(env.noted("conditions"))

    def is_closed(self, env: Environment) -> bool:
        return not env.noted("conditions")

    def endifs(self, env: Environment) -> str:
        return "\n#endif" * int(env.noted("conditions", 0))


def _files(env: Environment) -> frozenset[tuple[str, str]]:
    found: frozenset[tuple[str, str]] = env.noted("files", frozenset())
    return found


@memoised(16)
def _quoted_names(given: frozenset[tuple[str, str]]) -> list[str]:
    """The smallest file comes first."""
    paths = [path for path, _ in sorted(given, key=lambda each: (len(each[1]), each))]
    paths = [*_STANDARD, *paths, *(f"./{path}" for path in paths)]
    return [quotes % path for path in paths for quotes in ('"%s"', "<%s>")]
