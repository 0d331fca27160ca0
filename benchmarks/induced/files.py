"""Whole files of real languages. Each reader knows its language, and shares no code with `induce`.

A reader gives the uses of the names that a file itself declares.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from benchmarks.induced.braces import hidden
from benchmarks.induced.scoring import Program, Span, Surface, Use

_ASCENDC_EXAMPLES = "CANN_skills/teams/ascendc-kernel-dev-team/asc-devkit/examples"
_NOT_TYPES = {"return", "else", "new", "delete", "emit", "revert", "is", "using", "define", "case"}
# These can end a declaration that has no name, such as `precision highp float;`.
_RESERVED = {"float", "int", "const", "constexpr", "ether", "memory", "calldata", "storage"}
_RESERVED |= {"payable", "virtual", "override", "view", "pure", "returns"}
_RESERVED |= {"public", "private", "external", "internal"}
_DECLARATION = r"(?:\b(\w+)|\w>+|\])(?:\s+|[*&]+\s+|\s+[*&]+)([A-Za-z_]\w*)\s*(?=[=;,)({[])"


def _texts(folder: Path, *patterns: str) -> Iterator[str]:
    for path in sorted(path for pattern in patterns for path in folder.rglob(pattern)):
        if path.is_file():
            yield path.read_text("utf-8", "replace").encode("ascii", "replace").decode()


def _surface(
    texts: Iterable[str], reader: Callable[[str], Iterable[re.Match[str]]], is_large: bool = False
) -> Surface:
    """Copies of a file count once. Group 1 of each match is a use."""
    distinct = {"".join(text.split()): text for text in texts if text.strip()}
    programs = []
    for text in distinct.values():
        uses = [Use(match[1], match.start(1)) for match in reader(text)]
        programs.append(Program(text, [Span(0, len(text))], uses))
    return Surface(programs, examples=27, share_of_uses=0.2 if is_large else 1)


def _among(pattern: str, code: str, names: Collection[str]) -> list[re.Match[str]]:
    return [match for match in re.finditer(pattern, code) if match[1] in names]


def dockerfile(folder: Path) -> Surface:
    """Variables, of the file and of its shell commands, and the names of stages."""

    def uses(text: str) -> Iterator[re.Match[str]]:
        code = re.sub(r"(?m)^\s*#.*|'[^'\n]*'", lambda match: " " * len(match[0]), text)
        made: dict[str, int] = {}
        for match in re.finditer(r"(?m)^(?:ENV|ARG)\s+(\w+)|\s(\w+)=|\bfor (\w+) in", code):
            made.setdefault(match[match.lastindex or 0], code.find("\n", match.end()))
        found = _among(r"(?<!\\)\$\{?([A-Za-z_]\w*)", code, made)
        yield from (match for match in found if match.start() > made[match[1]])
        yield from _among(r"--from=(\w+)", code, re.findall(r"(?im)^FROM \S+ as (\w+)", code))

    return _surface(_texts(folder, "Dockerfile"), uses)


def protobuf(folder: Path) -> Surface:
    """Messages and enums, as the types of fields and methods."""

    def uses(text: str) -> list[re.Match[str]]:
        code = hidden(text)
        types = re.findall(r"\b(?:message|enum)\s+(\w+)\s*\{", code)
        return _among(r"(?<![\w.])(\w+)(?=(?:\.\w+)*\s+\w+\s*=|\s*[)>])", code, types)

    return _surface(_texts(folder, "*.proto"), uses)


def _variables(text: str) -> list[re.Match[str]]:
    """In the family of C: every name that follows a type, wherever else it stands unqualified."""
    code = hidden(text)
    places = {x.start(2): x[2] for x in re.finditer(_DECLARATION, code) if x[1] not in _NOT_TYPES}
    places |= {x.start(1): x[1] for x in re.finditer(r"#define\s+(\w+)", code)}
    for at in list(places):  # `int a, b;`
        if more := re.compile(
            r"\w+(?:\s*=[^,;(){}]*)?((?:\s*,\s*\w+(?:\s*=[^,;(){}]*)?)+)\s*;"
        ).match(code, at):
            listed = re.compile(r",\s*(\w+)").finditer(code, *more.span(1))
            places |= {x.start(1): x[1] for x in listed}
    names = set(places.values()) - _RESERVED
    found = _among(r"(?:(?<=this->)|(?<![\w.])(?<!->)(?<!::))([A-Za-z_]\w*)", code, names)
    return [match for match in found if match.start(1) not in places]


def kernel_classes(folder: Path) -> Surface:
    """AscendC: each `class Kernel...` of the examples, with its template's parameters."""
    pattern = r"(?ms)^(?:template\s*<[^{};]*>\s*)?class Kernel.*?^\};\n"
    texts = (
        x
        for text in _texts(folder / _ASCENDC_EXAMPLES, "*.asc", "*.cpp")
        for x in re.findall(pattern, text)
    )
    return _surface(texts, _variables, is_large=True)


def glsl(folder: Path) -> Surface:
    return _surface(_texts(folder, "*.glsl"), _variables)


def _declared(declaration: str, use: str) -> Callable[[str], list[re.Match[str]]]:
    """A reader from two patterns. The last group of the first holds the names that it declares."""

    def uses(text: str) -> list[re.Match[str]]:
        code, names = hidden(text), {}
        for match in re.finditer(declaration, code):
            words = re.compile(r"\w+").finditer(code, *match.span(match.lastindex or 0))
            names |= {word.start(): word[0] for word in words}
        return [x for x in _among(use, code, set(names.values())) if x.start(1) not in names]

    return uses


def circom(folder: Path) -> Surface:
    """Signals, variables, components, templates, functions and parameters."""
    keywords = r"\b(?:signal(?: input| output)?|var|component) (\w+)"
    reader = _declared(rf"{keywords}|\b(?:template|function) (\w+\s*\([^)]*)", r"(?<![\w.])(\w+)")
    return _surface(_texts(folder, "*.circom"), reader)


def prisma(folder: Path) -> Surface:
    """Models and enums, as the types of fields."""
    reader = _declared(r"(?m)^(?:model|enum) (\w+)", r"(?m)^ +\w+ +(\w+)")
    return _surface(_texts(folder, "*.prisma"), reader)


def solidity(folder: Path) -> Surface:
    return _surface(_texts(folder / "contracts" / "src", "*.sol"), _variables)
