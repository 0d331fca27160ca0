"""The policies: which names the environment offers in each place, and what may follow each name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import permutations

import gramask as gm
from gramask.grammar import Grammar
from gramask.languages.combinators import choice_or_none, optional
from gramask.languages.tilelang import shapes
from gramask.languages.tilelang.bindings import Shape, pop, push
from gramask.languages.tilelang.library import built_in
from gramask.scope import Environment, Symbol, effect, memoised, slot, update

_INDEXABLE = ("buffer", "value")
_FILTERED = ("copy", "gemm")
_FLAGS = ("transpose_A", "transpose_B")
WORD = gm.regex(r"[A-Za-z_\x80-\U0010ffff][A-Za-z0-9_\x80-\U0010ffff]*")
PATH = gm.regex(r"[A-Za-z_\x80-\U0010ffff][\s\S]*")

Keywords = tuple[str, ...] | None


@memoised(256)
def _visible(env: Environment) -> frozenset[Symbol]:
    return frozenset(env.symbols())


def _named(sorts: tuple[str, ...], env: Environment) -> Grammar | None:
    return choice_or_none(each.name for each in _visible(env) if each.sort in sorts)


variables = partial(_named, (*_INDEXABLE, "scalar"))
indexables = partial(_named, _INDEXABLE)


def _note_operand(env: Environment, text: str) -> Environment:
    whole = env.get(text)
    return push("operands", whole and whole.get("shape"), env)


class TileLangPolicies:
    """Builds and keeps the slots' answers. `rules` is filled in once the syntax exists."""

    def __init__(self) -> None:
        self.rules: Mapping[str, Grammar] = {}
        self._paths = memoised(1024)(self._choose)
        self._tail = memoised(8192)(self._follow)
        self._plain_tail = memoised(8)(self._follow_plain)
        self._call = memoised(2048)(self._arguments)
        self._gemm_end = memoised(64)(self._gemm_options)
        self.importable = memoised(16)(self._imports)

    def reference(self, env: Environment) -> Grammar | None:
        """Most declarations add a plain variable, which leaves the other grammars as they are."""
        plain: defaultdict[str | None, list[str]] = defaultdict(list)
        others, has_operands = [], False
        for symbol in _visible(env):
            sort = symbol.sort
            has_operands = has_operands or sort in _INDEXABLE
            if sort in ("function", "module") or symbol.members:
                others.append(symbol)
            else:
                plain[sort].append(symbol.name)
        variables = (gm.choice(names) + self._plain_tail(sort) for sort, names in plain.items())
        return choice_or_none([*variables, self._paths(frozenset(others), has_operands)])

    def _choose(self, symbols: frozenset[Symbol], has_operands: bool) -> Grammar | None:
        groups: defaultdict[Grammar | None, list[str]] = defaultdict(list)
        for symbol in symbols:
            groups[self._tail(symbol, has_operands)].append(symbol.name)
        return choice_or_none(gm.choice(names) + tail for tail, names in groups.items() if tail)

    def _follow(self, symbol: Symbol, has_operands: bool) -> Grammar | None:
        if symbol.sort != "function":
            members = self._paths(_visible(symbol.members), has_operands)
            # A module is no value, or `(T).shape` would pass. An enum's class annotates parameters.
            is_enum = len(symbol.name) > 1 and symbol.name[0].isupper()
            bare = gm.sequence() if is_enum else None
            plain = bare if symbol.sort == "module" else self._plain_tail(symbol.sort)
            return choice_or_none([plain, members and "." + members])
        keywords = symbol.get("keywords")
        if symbol.get("origin") in _FILTERED:
            filtered = self._copy if symbol.get("origin") == "copy" else self._gemm
            return filtered(keywords) if has_operands else None
        return optional((self._call(keywords) | self.rules["subscript"]) + self.rules["trailers"])

    def _follow_plain(self, sort: str | None) -> Grammar:
        trailers = self.rules["trailers"]
        if sort == "value":
            return trailers
        first = "." + gm.choice(built_in()["attributes"][sort])
        return optional((first | self.rules["subscript"] if sort == "buffer" else first) + trailers)

    def _keyword(self, keywords: Keywords) -> Grammar:
        if keywords is None:
            return self.rules["open-keyword"]
        unpacked = self.rules["unpacked"]
        return (
            gm.choice(keywords) + self.rules["keyword-value"] | unpacked if keywords else unpacked
        )

    def _arguments(self, keywords: Keywords) -> Grammar:
        comma, keyword = "," + self.rules["ws"], self._keyword(keywords)
        last = self.rules["item"] | keyword + gm.repeat(comma + keyword) + optional(comma)
        return self.rules["call-start"] + optional(last) + ")"

    def _operand(self, fits: Callable[..., object], earlier: int) -> Grammar:
        """A region, whose shape is not known and so always fits, or a whole buffer that does."""

        def whole(env: Environment) -> Grammar | None:
            before: tuple[Shape | None, ...] = env.noted("operands")[-earlier:] if earlier else ()
            candidates = (each for each in _visible(env) if each.sort in _INDEXABLE)
            return choice_or_none(
                each.name for each in candidates if fits(*before, each.get("shape"))
            )

        return update(slot(whole, WORD) | self.rules["operand"], _note_operand) + self.rules["ws"]

    def _operands(self, names: Sequence[str], operands: Sequence[Grammar]) -> Grammar:
        """In their order. After one is given by name, so are the rest."""
        ws = self.rules["ws"]
        named = [gm.sequence(n, ws, "=", ws, each) for n, each in zip(names, operands, strict=True)]
        forms = ([*operands[:count], *named[count:]] for count in range(len(names) + 1))
        joined = (
            gm.sequence(first, *("," + ws + each for each in others)) for first, *others in forms
        )
        return "(" + ws + gm.choice(joined)

    def _options(self, keywords: Keywords, *used: str) -> Grammar:
        others = keywords and tuple(each for each in keywords if each not in used)
        return gm.repeat("," + self.rules["ws"] + self._keyword(others))

    def _copy(self, keywords: Keywords) -> Grammar:
        source, target = self._operand(lambda _: True, 0), self._operand(shapes.can_copy, 1)
        operands = self._operands(("src", "dst"), (source, target))
        done = effect(partial(pop, "operands", count=2))
        return operands + done + self._options(keywords, "src", "dst") + self.rules["call-end"]

    def _gemm(self, keywords: Keywords) -> Grammar:
        def end(by_position: bool, env: Environment) -> Grammar:
            fitting = shapes.transposes(*env.noted("operands")[-3:])
            return self._gemm_end(keywords, fitting, by_position)

        a, b, c = (self._operand(shapes.transposes, earlier) for earlier in range(3))
        ws, like = self.rules["ws"], gm.regex(r"[,)][\s\S]*")
        plain = gm.sequence("(", ws, a, ",", ws, b, ",", ws, c, slot(partial(end, True), like))
        call = plain | self._operands("ABC", (a, b, c)) + slot(partial(end, False), like)
        return call + effect(partial(pop, "operands", count=3))

    def _gemm_options(
        self, keywords: Keywords, fitting: frozenset[shapes.Transposes], by_position: bool
    ) -> Grammar:
        """The transposes must be among those that fit, unless a name holds them."""
        ws, comma = self.rules["ws"], "," + self.rules["ws"]
        options = self._options(keywords, *"ABC", *_FLAGS)
        forms = []
        for flips in fitting:
            values = [(str(flip) | self.rules["computed"]) + ws for flip in flips]
            flags = []
            for flag, value, flip in zip(_FLAGS, values, flips, strict=True):
                given = gm.sequence(comma, flag, ws, "=", ws, value, options)
                flags.append(given if flip else optional(given))
            forms += [gm.sequence(options, *order) for order in permutations(flags)]
            if by_position:
                others = gm.repeat(comma + self.rules["item"])
                forms.append(gm.sequence(comma, values[0], options, flags[1]))
                forms.append(gm.sequence(comma, values[0], comma, values[1], others, options))
        return gm.choice(forms) + self.rules["call-end"]

    def _imports(self, modules: Environment) -> tuple[Grammar, Grammar]:
        """What may follow `import`, and what may follow `from`."""
        found = {each.name: each for each in modules.symbols()}
        for each in found["tilelang"].members.symbols("module"):
            if each.name.islower() and each.members:
                found[f"tilelang.{each.name}"] = each
        gap, sp, ws = (self.rules[name] for name in ("gap", "sp", "ws"))
        forms = []
        for path, module in found.items():
            one = gm.choice(module.members.names()) + optional(self.rules["alias"])
            bracketed = "(" + ws + one + ws + gm.repeat("," + ws + one + ws) + optional("," + ws)
            names = one + gm.repeat(sp + "," + sp + one) | bracketed + ")"
            forms.append(gm.sequence(path, gap, "import", gap, names))
        return gm.choice(found), gm.choice(forms)
