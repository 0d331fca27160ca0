"""Clusters statements into fragments, and learns which of them each kind of block holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gramask.induce.bind.commands import sides
from gramask.induce.corpus import Corpus
from gramask.induce.generalize import antiunify
from gramask.induce.generalize.alignment import grouped
from gramask.induce.generalize.holes import Holes, Shared
from gramask.induce.generalize.layout import ExampleLayout
from gramask.induce.generalize.levels import Level
from gramask.induce.generalize.patterns import (
    EMPTY,
    NOTHING,
    FixedText,
    Verbatim,
    choice,
    named,
    optional,
    plus,
    sequence,
    star,
    verbatims,
    wrap,
)
from gramask.induce.generalize.pools import pool_rules
from gramask.induce.parse.shapes import is_atom, key, keys
from gramask.induce.parse.structure import Breaks
from gramask.induce.parse.tree import (
    Block,
    Phrase,
    PhraseForm,
    Role,
    Statement,
    Token,
    TokenKind,
    blocks_of,
    first_token,
    is_symbol,
)
from gramask.syntax import expression
from gramask.syntax.expression import Choice, Expression, Repeat

ROOT = "root"
# A block bars a fragment of which it has none, if this many were to be expected.
_SIGNIFICANT_COUNT = 3.0


@dataclass(eq=False)
class Cluster:
    name: str
    statements: list[Statement]


@dataclass
class DraftRules:
    """The rules of a language, before the gate."""

    rules: dict[str, Expression] = field(default_factory=dict)
    shared: Shared = field(default_factory=Shared)


def cluster(corpus: Corpus) -> list[Cluster]:
    found: list[Cluster] = []
    used: Counter[str] = Counter()
    for members in grouped(corpus.statements, _signature):
        name = re.sub(r"[^A-Za-z0-9_]+", "-", _signature(members[0])[0]).strip("-") or "other"
        name = name if name[0].isalpha() else f"s{name}"
        used[name] += 1
        found.append(Cluster(f"{name}-statement{used[name] if used[name] > 1 else ''}", members))
    return found


def _signature(statement: Statement) -> tuple[str, ...]:
    """Statements with one signature are one fragment. Its first part names that."""
    items, first = statement.items, statement.items[0]
    ending = ("block",) * bool(blocks_of(statement))
    if any(isinstance(item, Token) and item.role is Role.COMMAND for item in items):
        return ("command",)
    if isinstance(first, Token) and first.is_literal_word:
        return first.text, *ending
    if isinstance(first, Token) and first.role is Role.DECLARATION:
        return first.sort, "declared", *ending
    if isinstance(first, Phrase) and first.form is PhraseForm.TYPED:
        return "typed", *ending
    if not isinstance(first, Phrase):
        return ("block" if isinstance(first, Block) else "marked"), key(first), *ending
    rest = [item for item in items[1:] if not is_symbol(item, ";")]
    if not rest:
        return ("name" if is_atom(first) else "value"), "alone"
    mark = keys(rest[:1])[0]
    return ("assignment", *ending) if mark.endswith("=") else ("value", mark, *ending)


class Drafter:
    """Builds the rules, with each fragment at the level that the gate asks for."""

    def __init__(self, corpus: Corpus, clusters: Sequence[Cluster]) -> None:
        self.corpus, self.clusters, self.layout = corpus, clusters, ExampleLayout(corpus)
        self.cluster_of = {statement: each for each in clusters for statement in each.statements}
        self.blocks: dict[str, list[Block]] = {ROOT: list(corpus.roots.values())}
        for each in clusters:
            if inner := [block for x in each.statements for block in blocks_of(x)]:
                self.blocks[each.name] = inner
        self.held = {
            owner: Counter(self.cluster_of[x].name for block in blocks for x in block.statements)
            for owner, blocks in self.blocks.items()
        }

    def draft(self, levels: Mapping[str, Level]) -> DraftRules:
        draft = DraftRules()
        kept = [each for each in self.clusters if levels.get(each.name) is not Level.DROPPED]
        names = [each.name for each in kept]
        contents: dict[tuple[str, ...], str] = {}
        bodies: dict[str, Expression] = {}
        holes = Holes(self.corpus, self.layout, draft.shared, NOTHING)

        def body(owner: str) -> Expression:
            is_exact = levels.get(owner, Level.GENERAL) > Level.GENERAL
            return self._body(owner, names, is_exact, contents)

        draft.rules[ROOT] = self._root(body(ROOT))
        for each in kept:
            rule = each.name.replace("-statement", "-block")
            if each.name in self.blocks:
                bodies[rule] = self._block(each, body(each.name))
            own = replace(
                holes,
                level=levels.get(each.name, Level.GENERAL),
                block=Verbatim(rule, is_block=True),
            )
            pattern = _fragment(own, each.statements)
            defers = each.statements[0].head not in self.corpus.scoping.immediate
            draft.rules[each.name] = _scoped(pattern, defers)
            draft.rules.update({rule: bodies[rule]} if rule in bodies else {})
        listings = {name: choice(map(Verbatim, members)) for members, name in contents.items()}
        draft.rules = {ROOT: draft.rules[ROOT], **listings, **draft.rules}
        draft.rules |= pool_rules(holes) | self.layout.rules()
        return draft

    def _permitted(self, owner: str) -> set[str]:
        """The fragments of its blocks, and those of similar blocks that it lacks by chance."""
        own = self.held[owner]
        like = Counter(own)
        for other, held in self.held.items():
            common = sum(count for name, count in own.items() if name in held)
            if other != owner and 2 * common >= own.total() > 0:
                like += held
        if not own:  # only ever empty
            return set()
        # Statements of one example come in runs, so count the examples' blocks too.
        trials = min(own.total(), 2 * len(self.blocks[owner]))
        if self.corpus.is_varied and (owner != ROOT or len(own) > 1):
            return set(like)
        bar = _SIGNIFICANT_COUNT * like.total()
        return {name for name, count in like.items() if name in own or trials * count < bar}

    def _body(
        self, owner: str, kept: list[str], is_exact: bool, contents: dict[tuple[str, ...], str]
    ) -> Expression:
        """One or more statements. Those that always come first or last stay there."""
        blocks = [block for block in self.blocks[owner] if block.statements]
        orders = [[self.cluster_of[x].name for x in block.statements] for block in blocks]
        between = self.layout.between_statements(blocks)
        permitted = set(self.held[owner]) if is_exact else self._permitted(owner)

        def listing(members: set[str]) -> Expression:
            ordered = tuple(name for name in kept if name in members)
            if len(ordered) < 2:
                return choice(map(Verbatim, ordered))
            name = "statement" if owner == ROOT else owner.replace("-statement", "-item")
            return Verbatim(contents.setdefault(ordered, name))

        if not orders:
            return NOTHING
        is_shown = is_exact or len(orders) >= (8 if self.corpus.is_varied else 5)
        if all(len(order) == 1 for order in orders) and (is_shown or owner == ROOT):
            return listing(permitted)
        firsts, lasts = (
            _fixed(orders, 0) if is_shown else [],
            _fixed(orders, -1) if is_shown else [],
        )
        one = listing(permitted - {*firsts, *lasts})
        if not firsts and not lasts:
            return sequence(one, star(sequence(between, one)))
        rounds = plus if all(orders) else star
        lead = [x for name in firsts for x in (between, listing({name}))][1:]
        tail = [x for name in reversed(lasts) for x in (between, listing({name}))]
        if firsts:
            return sequence(*lead, rounds(sequence(between, one)) if any(orders) else EMPTY, *tail)
        return sequence(rounds(sequence(one, between)), *tail[1:])

    def _root(self, body: Expression) -> Expression:
        if self.corpus.structure.breaks is Breaks.TERMINATOR:
            return sequence(
                optional(Verbatim("ws")), body, optional(Verbatim("ws")), self._last_comment()
            )
        firsts = [first_token(root) for root in self.corpus.roots.values()]
        is_long = any(len(root.statements) > 1 + len(root.separators) for root in self.blocks[ROOT])
        texts = [self.corpus.examples[at].text for at in self.corpus.roots]
        is_long |= any("\n" in text.rstrip("\n") or text.endswith("\n\n") for text in texts)
        is_long |= bool(self.corpus.lexer.comments) or any(
            x.rstrip("\n")[-1].isspace() for x in texts
        )
        leads = (Verbatim("nl" if "\n" in token.gap else "sp") for token in firsts if token.gap)
        lead = optional(choice(leads))
        ends = any(len(x.separators) == len(x.statements) for x in self.blocks[ROOT])
        last = optional(choice(map(FixedText, self.corpus.structure.separators))) if ends else EMPTY
        return sequence(
            lead, body, last, Verbatim("blank") if is_long else optional(FixedText("\n"))
        )

    def _last_comment(self) -> Expression:
        return Verbatim("blank") if self.corpus.lexer.comments else EMPTY

    def _block(self, owner: Cluster, body: Expression) -> Expression:
        blocks = self.blocks[owner.name]
        edge = self.layout.between_lines()
        if blocks[0].opener is None:
            pattern = wrap("indent", sequence(edge, body))
        else:
            if self.corpus.structure.breaks is Breaks.LINE:
                inline = (x for block in blocks if (x := block.closer) and "\n" not in x.gap)
                edge = choice([edge, optional(FixedText(" "))]) if next(inline, None) else edge
            if any(len(x.separators) == len(x.statements) > 0 for x in blocks):
                body = sequence(
                    body, optional(choice(map(FixedText, self.corpus.structure.separators)))
                )
            inside = sequence(edge, body)
            may_be_empty = self.corpus.is_varied or not all(block.statements for block in blocks)
            pattern = sequence(
                FixedText("{"), optional(inside) if may_be_empty else inside, edge, FixedText("}")
            )
        scoping = self.corpus.scoping
        is_scope = scoping.declared_at and owner.statements[0].head not in scoping.leaky
        return wrap("scope", pattern) if is_scope else pattern


def _fragment(holes: Holes, found: list[Statement]) -> Expression:
    if not (
        holes.corpus.has_settings and holes.is_general and _signature(found[0]) == ("command",)
    ):
        return antiunify.rows(holes, [statement.items for statement in found])
    # Any command with settings may have any number of the groups seen before or after one.
    inputs, commands, outputs = zip(*map(sides, found), strict=True)
    is_spaced = any(token.gap for token in holes.corpus.tokens if token.kind is not TokenKind.TEXT)
    gap = optional(Verbatim("sp")) if is_spaced else EMPTY
    before, after = (
        named("label", antiunify.rows(replace(holes, is_nested=True), rows)) if rows else NOTHING
        for rows in ([[group] for row in side for group in row] for side in (inputs, outputs))
    )
    return sequence(
        star(sequence(before, gap)), antiunify.rows(holes, commands), star(sequence(gap, after))
    )


def _fixed(orders: list[list[str]], end: int) -> list[str]:
    """Takes off that end of all the orders the fragments that stand there, and nowhere else."""
    found = []
    while all(orders) and all(x[end] == orders[0][end] and x.count(x[end]) == 1 for x in orders):
        found.append(orders[0][end])
        for order in orders:
            order.pop(end)
    return found


def _scoped(pattern: Expression, defers: bool) -> Expression:
    """Adds `@scope` and `@defer` to a statement's pattern.

    The scope opens at the first name that ends with the statement. `@defer` hides new names from
    the rest of the header.
    """
    if not any(leaf.declares for leaf in verbatims(pattern)):
        return pattern
    if isinstance(pattern, Choice):
        return choice(_scoped(part, defers) for part in pattern.items)
    if isinstance(pattern, Repeat) and pattern.at_most == 1:
        return optional(_scoped(pattern.item, defers))
    parts: list[Expression] = (
        list(pattern.items) if isinstance(pattern, expression.Sequence) else [pattern]
    )
    found = [list(verbatims(part)) for part in parts]
    inner = next((at for at, x in enumerate(found) if any(y.is_inner for y in x)), len(parts))
    block = next((at for at, x in enumerate(found) if any(y.is_block for y in x)), len(parts))
    if inner == block < len(parts) and len(parts) > 1:
        rest = sequence(*parts[inner:])
        return sequence(_scoped(sequence(*parts[:inner]), defers), wrap("scope", rest))

    def hidden(some: list[Expression]) -> Expression:
        whole = sequence(*some)
        each = list(verbatims(whole))
        first = next((at for at, leaf in enumerate(each) if leaf.declares), len(each))
        reads = any(x.text not in ("sp", "ws") and x.text[0] != "/" for x in each[first + 1 :])
        return wrap("defer", whole) if defers and reads else whole

    cut = min(inner, block)
    tail = sequence(hidden(parts[cut:block]), *parts[block:])
    return sequence(hidden(parts[:cut]), wrap("scope", tail) if inner < len(parts) else tail)
