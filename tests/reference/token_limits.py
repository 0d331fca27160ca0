"""The reference matcher, with parts that have a limit on their tokens.

Each occurrence of such a part is parsed by itself, and its item holds that parse and a count.
"""

from typing import NamedTuple

from reference.matcher import Column, Productions, ReferenceMatcher


class Limited(NamedTuple):
    """The non-empty texts of a rule."""

    rule: int
    max_tokens: int


class LimitedProductions(Productions):
    def __init__(self, bodies, any_token):
        self.limits = {}
        super().__init__(bodies, any_token)
        # A limit has stood as its part, so that endless ones are gone.
        nullable = {n: start(self.rules, self.rules[n]).is_complete for n in self.limits}
        for number, limited in self.limits.items():
            if self.rules[number]:
                self.rules[number] = [(limited,)] + [()] * nullable[number]

    def symbol(self, expression, special=False):
        if expression[0] != "limited":
            return super().symbol(expression, special)
        part = self.symbol(expression[1], special)
        number = self.rule([[part]])
        self.limits[number] = Limited(part, expression[2])
        return number


def start(rules, alternatives):
    return Column(rules, [(None, symbols, None, b"") for symbols in alternatives])


def stepped(rules, column, read, known):
    """The seeds after one symbol. `read` gives those of a column's own terminals."""
    seeds = list(read(column))
    for rule, left, origin, begun in column.scans:
        if isinstance(left[0], Limited):
            key, tokens = begun or (left[0], 0)
            if key not in known:
                before = key if begun else start(rules, [(left[0].rule,)])
                known[key] = Column(rules, stepped(rules, before, read, known))
            part = known[key]
            if part.scans:
                seeds.append((rule, left, origin, (part, tokens)))
            if part.is_complete:
                seeds.append((rule, left[1:], origin, b""))
    return seeds


def counted(rules, seeds, known):
    """The column of these seeds, at the end of a token."""
    kept = []
    for rule, left, origin, begun in seeds:
        if isinstance(begun, tuple):
            part, tokens = begun[0], begun[1] + 1
            if tokens >= left[0].max_tokens and part.is_complete:
                continue
            if part not in known:
                known[part] = counted(rules, part.seeds, known)
            begun = known[part], tokens
        kept.append((rule, left, origin, begun))
    return Column(rules, kept)


class LimitedMatcher(ReferenceMatcher):
    productions = LimitedProductions

    def after(self, token):
        rules, is_special = self.rules, token in self.vocabulary.special_ids
        seeds, column = [], self.history[-1]
        for byte in self.vocabulary.tokens[token]:
            seeds = stepped(rules, column, lambda own, b=byte: own.read_byte(b, is_special), {})
            column = Column(rules, seeds)
        whole = stepped(rules, self.history[-1], lambda own: own.read_token(token), {})
        return counted(rules, seeds + whole, {})
