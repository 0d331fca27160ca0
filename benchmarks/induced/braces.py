"""P4 control blocks and AscendC operator bodies."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.induced.scoring import Program, Span, Surface, Use
from benchmarks.scoped import p4_judge

_SKIPPED = r'//[^\n]*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\])*"'
_TYPE = r"[\w:]+(?:<[^;{}=]*>)?(?:\[\w+\])?"
_CPP_WORDS = set(
    """auto bool break const constexpr continue decltype do else false float for if int nullptr
    reinterpret_cast return sizeof static_assert static_cast template true typename unsigned using
    void while""".split()  # noqa: SIM905
)


def hidden(text: str) -> str:
    """The text with comments and the insides of strings blanked out."""
    return re.sub(_SKIPPED, lambda m: ('"' if m[0][0] == '"' else " ") * len(m[0]), text)


def _closer(code: str, at: int) -> int:
    depth = 0
    for match in re.compile(r"[{}]").finditer(code, at):
        depth += 1 if match[0] == "{" else -1
        if depth == 0:
            return match.start()
    return len(code)


def _spans(code: str, at: int, limit: int) -> Iterator[Span]:
    """Statements end at a semicolon or after a block that no `else` follows."""
    start, depth, inner = None, 0, []
    while at < limit:
        character, ends = code[at], False
        if start is None and not character.isspace():
            start = at
        depth += (character in "([") - (character in ")]")
        if character == "{":
            end = _closer(code, at)
            if depth == 0 and re.search(r"[;}]\s*$|^\s*$", code[at + 1 : end]):
                inner += _spans(code, at + 1, end)
                ends = not re.match(r"\s*;", code[end + 1 :])
            at = end
        if (ends or (character == ";" and not depth)) and not re.match(
            r"\s*else\b", code[at + 1 :]
        ):
            yield from (Span(start, at + 1, _declared(code[start : at + 1])), *inner)
            start, inner = None, []
        at += 1


def _declared(statement: str) -> tuple[str, ...]:
    bare = re.sub(r"^(?:(?:@\w+(?:\([^)]*\))?|const(?:expr)?\b)\s*)*", "", statement)
    bare = re.sub(r"^for\s*\(", "", bare)
    match = re.match(rf"({_TYPE})(?:\([^;]*\))?[\s*&]+(\w+)\s*[=;({{[]", bare)
    return (match[2],) if match and match[1] not in ("return", "else", "if") else ()


def p4(tutorials: Path, p4c: Path) -> Surface:
    """The control blocks that do something, of the tutorials' solutions and p4c's bmv2 samples.

    The Γ of each has what its program declares before it, with the members of types.
    """
    paths = sorted(tutorials.glob("exercises/*/solution/*.p4"))
    paths += sorted(p4c.glob("testdata/p4_16_samples/*-bmv2.p4"))
    programs = {}
    for path in paths:
        source = path.read_text(encoding="utf-8").encode("ascii", "replace").decode()
        code = hidden(source)
        if re.search(r'#\s*include\s*"', code):
            continue
        for match in re.finditer(r"^control \w+\s*\([^;{]*\{", code, re.MULTILINE):
            start, end = match.start(), _closer(code, match.end() - 1) + 1
            text = re.sub(r"[ \t]+\n", "\n", source[start:end])
            if code.count(";", start, end) >= 2 and "#" not in hidden(text):
                programs.setdefault("".join(text.split()), _control(source[:start], text))
    return Surface([program for program in programs.values() if program], sort="value")


def _control(before: str, text: str) -> Program | None:
    reader = p4_judge._Reader()
    reader.read(before)
    outside = {name: _entry(thing, 0) for name, thing in reader.names.items()}
    kinds = reader.names["match_kind"].members
    types = set(re.findall(r"\b(?:struct|header|header_union)\s+(\w+)", before))
    environment = {
        name: {"sort": "type" if name in types else "value", "members": members}
        for name, members in outside.items()
    } | dict.fromkeys(kinds, "match")
    found = [x for x in p4_judge.references(before + text) if x.start >= len(before)]
    if not all(each.exists for each in found):
        return None
    uses = [
        Use(x.name, at, "member" if text[at - 1] == "." else "name")
        for x in found
        if text.startswith(x.name, at := x.start - len(before))
    ]
    return Program(text, list(_spans(hidden(text), 0, len(text))), uses, environment)


def _entry(thing: Any, depth: int) -> dict[str, Any]:
    """The members, where those of a stack's elements count as the stack's own."""
    members = thing.members | (thing.inner.members if "lastIndex" in thing.members else {})
    return {
        name: {"members": _entry(member, depth + 1)}
        for name, member in members.items()
        if depth < 6 and "SizeIn" not in name
    }


def ascendc(folder: Path) -> Surface:
    """The bodies of the device functions in the folder's C++ files.

    The Γ of each has its parameters. The list has the other names that the files use undeclared,
    as the API's headers would give them.
    """
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".h", ".cpp"))
    programs, names = {}, {}
    for path in paths:
        source = path.read_text(encoding="utf-8").encode("ascii", "replace").decode()
        code = hidden(source)
        header = (
            r"(?:template\s*<[^;{}]*?>\s*)?[^\n;{}]*(?:CATLASS_DEVICE|__aicore__)[^;{}#]*\)\s*\{"
        )
        for match in re.finditer(header, code):
            body = source[match.end() : _closer(code, match.end() - 1)]
            text = textwrap.dedent(body).strip()
            if ";" in text and "#" not in hidden(text):
                parameters = re.findall(r"(?<=[\w>&*])[\s&*]+(\w+)\s*(?=[,)=>])", match[0])
                programs.setdefault(text, _body(text, parameters, names))
    return Surface(list(programs.values()), list(names))


def _body(text: str, parameters: list[str], names: dict[str, None]) -> Program:
    code = hidden(text)
    spans = list(_spans(code, 0, len(text)))
    local = {name for span in spans for name in span.declares}
    uses = []
    for match in re.finditer(r"(?<![\w.])(?<!->)(\.?)([A-Za-z_]\w*(?:::\w+)*)|(\.|->)(\w+)", code):
        if match[4] or match[1]:
            name = match[4] or match[2]
            if name.isidentifier() and not code[match.start() - 1].isdigit():
                names[f".{name}"] = None
                uses.append(Use(name, match.end() - len(name), "member"))
            continue
        path = match[2].split("::")
        if path[0] in local:
            before = code[: match.start()].rstrip(" \n*&")
            is_declaration = re.search(r"[\w>]$", before) and not re.search(
                r"(return|else| >)$", before
            )
            if is_declaration and re.match(r"\s*[=;({[]", code[match.end() :]):
                continue
        elif path[0] in _CPP_WORDS:
            continue
        elif path[0] not in parameters:
            names[" ".join(path)] = None
        at = match.start(2)
        for index, name in enumerate(path):
            uses.append(Use(name, at, "member" if index else "name"))
            at += len(name) + 2
    return Program(text, spans, uses, dict.fromkeys(parameters, "value"))
