"""Finds the references of a P4-16 text, with a reader that shares no code with the grammar.

It expects sound syntax, and reads up to wherever the text ends. It expands no macro, and reads
every branch of an `#if`.
"""

from __future__ import annotations

import re
from collections import ChainMap
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.resources import files

from benchmarks.scoped.judging import Reference

_TOKEN = re.compile(
    rb'//[^\n]*|/\*.*?(?:\*/|\Z)|@pragma(?:"(?:\\.|[^"\\])*"|[^\n])*\n?|'
    rb'(#(?!})[^\n]*|"(?:\\.|[^"\\])*"?'
    rb"|\w+|[=!<]=|\.\.\.?|\S)",
    re.DOTALL,
)
_BASE_TYPES = {"bit", "int", "varbit", "bool", "string", "void", "tuple", "value_set", "_"}
_WORDS = _BASE_TYPES | {"true", "false", "default", "return", "exit", "in", "break", "continue"}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "?": ":"}
_SIZES = "minSizeInBits minSizeInBytes maxSizeInBits maxSizeInBytes"
_BUILT_IN = {
    "struct": _SIZES,
    "header_union": f"{_SIZES} isValid",
    "header": f"{_SIZES} isValid setValid setInvalid",
}
STANDARD = files("gramask.languages.p4")  # holds the names of core.p4 and v1model.p4


@dataclass
class _Thing:
    members: dict[str, _Thing] = field(default_factory=dict)
    inner: _Thing | None = None  # an element, or a result
    parameters: set[str] = field(default_factory=set)
    is_generic: bool = False
    is_unknown: bool = False  # a type variable, or what follows a ghost


def _plain(names: str) -> dict[str, _Thing]:
    return {name: _Thing() for name in names.split()}


class _Reader:
    def __init__(self) -> None:
        self.names = ChainMap({"error": _Thing(), "match_kind": _Thing()})
        self.found: list[Reference] = []
        self.fields: set[str] = set()
        self.included: set[str] = set()

    def read(self, text: str) -> None:
        self.data = text.encode()
        found = (each for each in _TOKEN.finditer(self.data) if each[1])
        self.tokens = [(each[1].decode(errors="replace"), each.start()) for each in found]
        self.at = 0
        with suppress(EOFError):
            while True:
                self.item()

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead][0] if self.at + ahead < len(self.tokens) else ""

    def take(self) -> str:
        if self.at >= len(self.tokens):
            raise EOFError
        self.at += 1
        return self.peek(-1)

    def skip(self, *words: str) -> bool:
        return self.peek() in words and bool(self.take())

    def refer(self, known) -> _Thing:
        name = self.take()
        self.found.append(Reference(name, self.tokens[self.at - 1][1], name in known))
        return (known.get(name) if hasattr(known, "get") else None) or _Thing(is_unknown=True)

    def name(self) -> _Thing:
        if self.peek() in ("error", "match_kind"):
            return self.names[self.take()]
        return self.refer(self.names.maps[-1] if self.skip(".") else self.names)

    @contextmanager
    def scope(self):
        self.names = self.names.new_child()
        try:
            yield self.names.maps[0]
        finally:
            self.names = self.names.parents

    def scan(self, *ends: str, keywords=None) -> str:
        """Expressions, up to and with one of the ends."""
        while self.peek() not in ends:
            word = self.peek()
            if word in _CLOSERS:
                self.scan(_CLOSERS[self.take()], keywords=self.fields if word == "{" else None)
            elif word == "@":
                self.annotations()
            elif word.isidentifier() and self.peek(1) == "=" and keywords is not None:
                self.refer(keywords) if keywords is not ... else self.take()
            elif word == "list" and self.peek(1) == "<" and word not in self.names:
                self.take()
            elif word == "." or (word.isidentifier() and word not in _WORDS):
                self.path()
            else:
                self.take()
        return self.take()

    def path(self) -> None:
        thing = self.name()
        while True:
            given = []
            if thing.is_generic and self.peek() == "<":
                with self.attempt() as outcome:
                    given = self.type_arguments()
                    outcome.append(self.peek() == "(")
            if self.peek() == ".":
                self.take()
                thing = self.take() and thing if thing.is_unknown else self.refer(thing.members)
            elif self.skip("["):
                self.scan("]")
                thing = thing.inner or thing
            elif self.skip("("):
                self.scan(")", keywords=... if thing.is_unknown else thing.parameters)
                thing = thing.inner or thing
                thing = given[0] if thing.is_unknown and len(given) == 1 else thing
            else:
                return

    @contextmanager
    def attempt(self):
        """Goes back, unless the block adds a true value to the list."""
        at, count, outcome = self.at, len(self.found), []
        with suppress(EOFError):
            yield outcome
        if not any(outcome):
            self.at = at
            del self.found[count:]

    def type_arguments(self) -> list[_Thing]:
        given = []
        self.take()
        while not self.skip(">"):
            given.append(self.type())
            self.skip(",")
        return given

    def type(self) -> _Thing:
        word, thing = self.peek(), _Thing()
        if word == "(":
            self.scan(_CLOSERS[self.take()])
        elif word in _BASE_TYPES or word[:1].isdigit() or (word, self.peek(1)) == ("list", "<"):
            thing.is_unknown = self.take() == "tuple"
        elif word == "." or word.isidentifier():
            thing = self.name()
        else:
            raise EOFError  # no type after all, which ends an attempt
        if self.peek() == "<":
            self.type_arguments()
        while self.skip("["):
            self.scan("]")
            members = _plain(f"{_SIZES} size lastIndex") | {"next": thing, "last": thing}
            shifts = dict.fromkeys(("push_front", "pop_front"), _Thing(parameters={"count"}))
            thing = _Thing(members | shifts, thing)
        return thing

    def annotations(self) -> None:
        while self.skip("@"):
            if self.take() == "field_list":
                self.scan(_CLOSERS[self.take()])
            elif self.peek() in ("(", "["):
                self.bracketed()

    def bracketed(self) -> None:
        closer = _CLOSERS[self.take()]
        while not self.skip(closer):
            self.bracketed() if self.peek() in ("(", "[") else self.take()

    def signature(self, thing: _Thing) -> None:
        """Type variables and parameters, which go into the current scope."""
        if self.skip("<"):
            thing.is_generic = True
            while self.peek(-1) != ">":
                self.names[self.take()] = _Thing(is_unknown=True)
                self.take()
        if self.skip("("):
            while self.peek(-1) != ")" and not self.skip(")"):
                self.annotations()
                self.skip("in", "out", "inout")
                type_, name = self.type(), self.take()
                self.scan(",", ")")
                self.names[name] = type_
                thing.parameters.add(name)

    def body(self) -> None:
        if self.take() == "{":
            while not self.skip("}"):
                self.item()

    def declares(self) -> bool:
        result = False
        with self.attempt():
            if self.peek() in _WORDS - _BASE_TYPES or not re.match(r"[\w.]", self.peek()):
                return False
            self.type()
            if self.skip("("):
                self.scan(")")
            result = self.peek().isidentifier()
        return result

    def item(self) -> None:
        """A declaration or a statement."""
        self.annotations()
        word = self.peek()
        handler = getattr(self, f"read_{word}", None)
        if word.startswith("#"):
            self.directive(self.take())
        elif word in ("error", "match_kind") and self.peek(1) == "{":
            self.labels(self.names[self.take()])
        elif word in _BUILT_IN:
            self.record(self.take())
        elif word == "{" or (word == "apply" and self.peek(1) in ("{", "@")):
            self.skip("apply")
            self.annotations()
            with self.scope():
                self.body()
        elif handler and (word != "state" or self.peek(2) in ("{", "")):
            self.take()
            handler()
        elif word == "type" and "type" not in self.names:
            self.take()
        elif self.declares():
            self.declaration(self.names)
        else:
            self.scan(";")

    def directive(self, line: str) -> None:
        if named := re.match(r'#\s*include\s*[<"]((?:core|v1model)\.p4)', line):
            if named[1] not in self.included:
                self.included.add(named[1])
                other = _Reader()
                other.names, other.fields, other.included = self.names, self.fields, self.included
                other.read((STANDARD / named[1]).read_text())
        elif defined := re.match(r"#\s*define\s+(\w+)", line):
            self.names[defined[1]] = _Thing()

    def declaration(self, into, may_lead: bool = False) -> None:
        """Of a variable, a field, an instance or a function. `T f<T>()` leads with its variable."""
        leads = may_lead and self.peek(2) == "<" and self.peek() not in {*self.names, *_BASE_TYPES}
        type_ = self.take() and _Thing(is_unknown=True) if leads else self.type()
        if is_instance := self.skip("("):
            self.scan(")", keywords=... if type_.is_unknown else type_.parameters)
        name = self.take()
        if self.peek() in ("(", "<"):
            old = into.get(name) or _Thing()
            type_ = _Thing({}, old.inner if type_ == _Thing() else type_, set(old.parameters))
            type_.is_generic = old.is_generic
            with self.scope():
                self.signature(type_)
                self.body()
        elif self.peek() == "=" and self.peek(1) == "{" and is_instance:
            self.initialiser(type_)
        else:
            self.scan(";", ",", ")")
        into[name] = type_

    def initialiser(self, extern: _Thing) -> None:
        self.at += 2
        while not self.skip("}"):
            self.annotations()
            self.type()
            self.refer(extern.members)
            with self.scope():
                self.signature(_Thing())
                self.body()

    def labels(self, thing: _Thing) -> None:
        self.take()
        while self.peek(-1) != "}" and not self.skip("}"):
            thing.members[self.take()] = _Thing()
            self.scan(",", "}")

    def record(self, kind: str) -> None:
        name, thing = self.take(), _Thing(_plain(_BUILT_IN[kind]))
        with self.scope():
            self.signature(thing)
            self.take()
            while not self.skip("}"):
                self.annotations()
                self.declaration(thing.members)
        self.names[name] = thing
        self.fields.update(thing.members)

    def read_const(self) -> None:
        self.declaration(self.names)

    read_typedef = read_const

    def read_enum(self) -> None:
        if self.peek(1) != "{":
            self.type()
        name, thing = self.take(), _Thing()
        self.labels(thing)
        self.names[name] = thing

    def read_extern(self) -> None:
        is_object = False
        with self.attempt():
            self.type()
            is_object = self.peek() == "{"
        if not is_object:
            return self.declaration(self.names, may_lead=True)
        name, thing = self.take(), _Thing()
        with self.scope():
            self.signature(thing)
            self.take()
            while not self.skip("}"):
                self.annotations()
                self.skip("abstract")
                if self.peek(1) == "(":
                    self.refer({name})
                    with self.scope():
                        self.signature(thing)
                    self.take()
                else:
                    self.declaration(thing.members, may_lead=True)
        self.names[name] = thing

    def read_action(self) -> None:
        name, thing = self.take(), _Thing()
        with self.scope():
            self.signature(thing)
            self.body()
        self.names[name] = thing

    read_package = read_action

    def read_control(self) -> None:
        name, apply = self.take(), _Thing()
        thing, self.states, self.transitions = _Thing({"apply": apply}), {"accept", "reject"}, []
        with self.scope():
            self.signature(apply)
            self.signature(thing)
            self.body()
        self.found += [Reference(*each, each[0] in self.states) for each in self.transitions]
        thing.is_generic, self.names[name] = apply.is_generic, thing

    read_parser = read_control

    def read_state(self) -> None:
        self.states.add(self.take())
        self.item()

    def read_transition(self) -> None:
        if not self.skip("select"):
            return self.next_state()
        self.scan("{")
        while not self.skip("}"):
            self.scan(":")
            self.next_state()

    def next_state(self) -> None:
        self.take()
        self.transitions.append(self.tokens[self.at - 1])
        self.take()

    def read_table(self) -> None:
        name = self.take()
        self.take()
        while not self.skip("}"):
            self.annotations()
            self.skip("const")
            key, _ = self.take(), self.take()
            if key not in ("key", "actions", "entries"):
                self.scan(";")
                continue
            self.take()
            while not self.skip("}"):
                if key == "key":
                    self.scan(":")
                    self.refer(self.names["match_kind"].members)
                self.skip("const")
                if self.peek(1) == "=":
                    self.take()
                self.scan(";")
        applied = _Thing(_plain("hit miss action_run"))
        self.names[name] = _Thing({"apply": _Thing(inner=applied)})

    def read_if(self) -> None:
        self.scan(_CLOSERS[self.take()])
        self.item()

    def read_else(self) -> None:
        self.item()

    def read_switch(self) -> None:
        self.scan("{")
        while not self.skip("}"):
            self.scan(":")
            self.annotations()
            if self.peek() == "{":
                self.item()

    def read_for(self) -> None:
        with self.scope():
            self.take()
            while self.peek(-1) in ("(", ","):
                self.declaration(self.names) if self.declares() else self.scan(",", ";")
            if self.peek(-1) != ")":
                self.scan(")")
            self.item()


def references(text: str) -> list[Reference]:
    reader = _Reader()
    reader.read(text)
    return reader.found


def ghosts(text: str, finished: bool = True) -> list[str]:
    """The names that do not exist. A state counts once its parser has closed."""
    sure = text if finished else re.sub(r"\w+\Z", "", text)
    return [each.name for each in references(sure) if not each.exists]
