"""Learns only the scoping, and writes it into the rules of a syntax that the user gives."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache

from gramask.induce.bind.binding import Binding, Role
from gramask.induce.bind.decisions import Test
from gramask.induce.bind.listed import Listed
from gramask.induce.bind.resolving import Outside
from gramask.induce.bind.scoping import NAME
from gramask.induce.bind.sites import Sites
from gramask.induce.bind.words import SHAPES, Word
from gramask.induce.emit.file import Names, Rules, either, literal
from gramask.induce.emit.tight import Level
from gramask.induce.examples import Example
from gramask.induce.parse.earley import Parse, Parser
from gramask.induce.parse.given import Node, counts_text, matches, read_syntax
from gramask.induce.parse.lexicon import LINE_COMMENTS
from gramask.induce.parse.statements import UnreadableError

_SECTION, _COPIES = "The given syntax.", "Its terminals, and small rules once for each role."


class GivenSyntax:
    """Parses each example once, for all the drafts."""

    def __init__(self, text: str) -> None:
        self.syntax = read_syntax(text)
        self.sites = Sites(self.syntax)
        self.parse = cache(self._parse)
        self._parser = Parser(self.syntax)

    def _parse(self, text: str) -> Parse | UnreadableError:
        try:
            return self._parser.parse(text)
        except UnreadableError as error:
            return error


class GivenDrafter:
    def __init__(self, examples: Sequence[Example], listed: Listed, given: GivenSyntax) -> None:
        self.syntax, self.sites = given.syntax, given.sites
        self.unreadable: dict[str, str] = {}
        self.unlisted: list[str] = []
        self.levels: dict[str, Level] = {}
        self.sizes: dict[str, int] = {}
        self.empty_gaps: set[Node] = set()  # those at which two parts of an example touch
        words: list[Word] = []
        for at, example in enumerate(examples):
            if isinstance(parse := given.parse(example.text), UnreadableError):
                self.unreadable[example.name] = str(parse)
                continue
            words += self.sites.words(parse, example.text, at)
            pending = [parse]
            for own in pending:  # which grows
                pending += (row := own.children())
                for before, gap, after in zip(row, row[1:], row[2:], strict=False):
                    if before.start < gap.start == gap.end < after.end:
                        self.empty_gaps.add(gap.node)
        self.binding = Binding(words, Outside(listed, examples), has_syntax=True)
        self.binding.sort_by(_sort_tests)

    def fragment_of(self, word: Word) -> None:
        return None

    def write(self, levels: Mapping[str, Level], remarks: Mapping[str, Sequence[str]]) -> str:
        return _Writer(self).text(remarks.get("", ()))


def _sort_tests(word: Word) -> tuple[Test, ...]:
    """A sort is named by the keyword before the declaration, or else by its rule."""
    feature = "before" if word.place["before_kind"] == "word" else "rule"
    return (Test(feature, word.place[feature]),)


class _Writer:
    def __init__(self, drafter: GivenDrafter) -> None:
        self.drafter, self.syntax, self.binding = drafter, drafter.syntax, drafter.binding
        self.rules = Rules(["root"])
        self.renamed = {name: self.rules.new_name(name) for name in self.syntax.rules}
        patterns = list(dict.fromkeys(x.text for x in self.syntax.nodes() if x.kind == "name"))
        every = patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(patterns)})"
        self.names = Names(self.binding, self.rules, every, set(), self.syntax.keywords())
        self.seen = {word.place["site"] for word in self.binding.words}
        self.edges = _edges(self.syntax.rules)
        ignored = self.syntax.ignored
        self.comments = list(filter(_is_line_comment, ignored))
        self.ignores_lines = any(matches(pattern, "\n") for pattern in ignored)

    def text(self, remarks: Sequence[str]) -> str:
        start = next(iter(self.renamed.values()))
        if self.syntax.ignored:
            last = f" {either(map(_regex, self.comments))}?" if self.comments else ""
            start = f"{self.gap()}? {start} {self.gap()}?{last}"
        self.rules.add(_SECTION, "root", [start])
        for name, body in self.syntax.rules.items():
            self.rules.add(_SECTION, self.renamed[name], self.options(body))
        return self.names.file(remarks, (), [_SECTION, Names.SECTION, _COPIES])

    def gap(self) -> str:
        """A line comment runs to its line's end, so the line break must follow it."""
        options = [_regex(x) for x in self.syntax.ignored if x not in self.comments]
        for pattern in self.comments:
            options += [f'{_regex(pattern)} "\\n"'] * self.ignores_lines
            options += [_regex(rf"(?=\/\*){pattern}")] * matches(pattern, "/* a */")
        return self.rules.shared(_COPIES, "ws", [f"({' | '.join(options)})+"])

    def options(self, node: Node) -> list[str]:
        return [self.part(item) for item in (node.items if node.kind == "choice" else [node])]

    def part(self, node: Node) -> str:
        if node.kind in ("literal", "pattern"):
            text = literal(node.text) if node.kind == "literal" else _regex(node.text)
            is_break = node.text == "\n" or (node.kind == "pattern" and matches(node.text, "\n"))
            if is_break and self.comments and not self.ignores_lines:
                return f"({either(map(_regex, self.comments))}? {text})"
            return text
        if node.kind == "name":
            roles = self.roles(node)
            is_first = self.drafter.sites.places[node]["before_kind"] == "edge"
            return self.names.spelled(node.text).of_shapes(roles, is_first)
        if node.kind == "rule":
            return self.renamed[node.text]
        if node.kind == "copy":
            return self.rules.shared(_COPIES, node.text, self.options(node.items[0]))
        if node.kind == "choice":
            return either(self.options(node))
        if node.kind == "sequence":
            return self.sequence(node.items) or '""'
        item, (least, most) = self.single(node.items[0]), node.counts
        if len(node.items) == 1:
            return item + counts_text(node.counts)
        gap = self.between(node.items[1], [node.items[0]], node.items[0])
        rounds = f"{item} ({gap} {item}){counts_text((max(least - 1, 0), most and most - 1))}"
        return rounds if least else f"({rounds})?"

    def single(self, node: Node) -> str:
        return f"({self.part(node)})" if node.kind in ("sequence", "repeat") else self.part(node)

    def sequence(self, items: Sequence[Node]) -> str:
        """An optional part takes its gap along, so that no gap is needed where it is absent."""
        text, regions = "", self.drafter.sites.regions
        for at, item in reversed([x for x in enumerate(items) if x[1].kind != "gap"]):
            before = [x for x in items[:at] if x.kind != "gap"]
            leads, gap, part = all(map(_is_optional, before)), "", ""
            if not leads and items[at - 1].kind == "gap":
                gap = self.between(items[at - 1], before, item)
            if _is_optional(item) and leads and at + 2 < len(items) and items[at + 1].kind == "gap":
                after = self.between(items[at + 1], [item], items[at + 2])
                part = f"({self.part(_required(item))} {after})?"
            elif _is_optional(item) and gap:
                part, gap = f"({gap} {self.part(_required(item))})?", ""
            text = f"{part or self.part(item)} {text}".strip()
            if item in regions and self.binding.scopes.has(regions[item][0]):
                text = f"@scope({text})"
            site = item.items[0] if item.kind == "copy" else item
            if site.kind == "name" and self.roles(site)["lower"].is_deferred and items[at + 1 :]:
                text = f"@defer({text})"
            text = f"{gap} {text}".strip()
        return text

    def between(self, gap: Node, before: Sequence[Node], item: Node) -> str:
        """Two words must not run together, but only a gap that is never empty can be required."""
        last = _of(Node("sequence", items=list(before)), self.edges)[2]
        is_empty, first, _ = _of(_required(item) if _is_optional(item) else item, self.edges)
        is_needed = last and first and not is_empty and gap not in self.drafter.empty_gaps
        return self.gap() + "?" * (not is_needed)

    def roles(self, node: Node) -> dict[str, Role]:
        """A site that no example shows may declare, unless all sites of its small rule refer."""
        place, policy = self.drafter.sites.places[node], self.binding.policy
        if place["site"] not in self.seen:
            alike = [x for x in self.drafter.sites.places.values() if x["site"] in self.seen]
            alike = [x for x in alike if place["through"] and x["through"] == place["through"]]
            if not alike or any(policy.at(x).kind == "declare" for x in alike):
                role = Role("declare", (NAME,), register=policy.at(place).register)
                return dict.fromkeys(SHAPES, role)
            place = alike[0]
        return {shape: policy.at(place | {"shape": shape}) for shape in SHAPES if shape != "option"}


def _is_line_comment(pattern: str) -> bool:
    probes = (f"{marker} a" for marker in LINE_COMMENTS)
    return any(matches(pattern, x) and not matches(pattern, x + "\n") for x in probes)


def _is_optional(node: Node) -> bool:
    return node.kind == "repeat" and node.counts[0] == 0


def _required(node: Node) -> Node:
    most = node.counts[1]
    return node.items[0] if most == 1 else Node("repeat", "", node.items, (1, most))


def _regex(pattern: str) -> str:
    """A lazy pattern ends at its first match, as it does in Python."""
    is_lazy = re.search(r"(?<!\\)[*+]\?", pattern)
    return rf"/(?!(?:{pattern})[\s\S])(?:{pattern})/" if is_lazy else f"/{pattern}/"


_Edges = tuple[bool, bool, bool]  # whether it may be empty, begin with a word, and end with one


def _edges(rules: Mapping[str, Node]) -> dict[str, _Edges]:
    found = dict.fromkeys(rules, (False, False, False))
    while found != (more := {name: _of(body, found) for name, body in rules.items()}):
        found = more
    return found


def _of(node: Node, rules: Mapping[str, _Edges]) -> _Edges:
    if node.kind == "rule":
        return rules[node.text]
    if node.kind == "literal":
        return not node.text, bool(re.match(r"\w", node.text)), bool(re.search(r"\w\Z", node.text))
    if node.kind in ("name", "pattern"):
        is_keyword = matches(r"(?:\(\?\w*:|[\w|)])+", node.text)  # such as `(?i:let)`
        is_word = node.kind == "name" or is_keyword or matches(node.text, "1")
        return matches(node.text, ""), is_word, is_word
    inner = [_of(item, rules) for item in node.items if item.kind != "gap"]
    if node.kind != "sequence":
        is_empty, first, last = map(any, zip(*inner, strict=True))
        return is_empty or _is_optional(node), first, last
    solid = [at for at, each in enumerate(inner) if not each[0]] or [len(inner), 0]
    first = any(each[1] for each in inner[: solid[0] + 1])
    return all(each[0] for each in inner), first, any(each[2] for each in inner[solid[-1] :])
