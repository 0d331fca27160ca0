"""Flattens a grammar to productions and runs Earley's algorithm on every token in turn.

Once the productions that derive no text are gone, a prefix can be completed exactly when its
Earley set is not empty.
"""

from itertools import count
from typing import NamedTuple

from reference.alphabet import class_of, read
from reference.dfa import dfa_of

OPTIONAL, REQUIRED, REPEATED, COUNTED, ANYWHERE, EARLY = 0, 1, 2, 3, 4, 8


class Char(NamedTuple):
    classes: frozenset
    quoting: str | None = None
    admits_specials: bool = False


class Token(NamedTuple):
    ids: frozenset


class Productions:
    """`rules` maps a number to its alternatives: tuples of numbers, Chars and Tokens."""

    def __init__(self, bodies, any_token):
        self.any_token = any_token
        self.rules = {}
        self.numbers = count(len(bodies))
        for number, body in enumerate(bodies):
            self.rules[number] = [(self.symbol(body),)]
        self.drop_endless()

    def rule(self, alternatives):
        number = next(self.numbers)
        self.rules[number] = [tuple(symbols) for symbols in alternatives]
        return number

    def symbol(self, expression, special=False):
        match expression:
            case ("text" | "marker" as kind, text):
                special |= kind == "marker"
                return self.rule([[Char(frozenset({class_of(c)}), None, special) for c in text]])
            case ("special", part):
                return self.symbol(part, True)
            case ("seq", parts):
                return self.rule([[self.symbol(part, special) for part in parts]])
            case ("alt", parts):
                return self.rule([[self.symbol(part, special)] for part in parts])
            case ("rep", part, low, high):
                body, more = self.symbol(part, special), self.rule([[]])
                if high is None:
                    self.rules[more].append((more, body))
                for _ in range(low, high or 0):
                    more = self.rule([[], [body, more]])
                return self.rule([[body] * low + [more]])
            case ("call", part):
                return self.symbol(part, special)
            case ("ref", number):
                return number
            case ("tokens", ids, negate):
                return Token(frozenset(self.any_token - ids if negate else ids))
            case ("quoted", part, quoting):
                return self.rule([[self.automaton(part, quoting), self.symbol(("text", '"'))]])
            case ("members", *arguments):
                return self.members(*arguments)
        return self.automaton(expression, None, special)

    def automaton(self, expression, quoting, special=False):
        rows, finals = dfa_of(expression)
        states = [self.rule([[]] if state in finals else []) for state in range(len(rows))]
        for state, row in zip(states, rows, strict=True):
            for target in set(row):
                classes = frozenset(symbol for symbol, to in enumerate(row) if to == target)
                self.rules[state].append((Char(classes, quoting, special), states[target]))
        return states[0]

    def members(self, elements, modes, separator, ordered, low, high):
        elements, separator, made = (
            [self.symbol(element) for element in elements],
            self.symbol(separator),
            {},
        )
        anywhere = {i for i, mode in enumerate(modes) if mode >= ANYWHERE}
        early = {i for i, mode in enumerate(modes) if mode >= EARLY}
        modes = [mode % ANYWHERE for mode in modes]
        required = {i for i, mode in enumerate(modes) if mode == REQUIRED}

        def is_in_place(i, used):
            if i < ordered:
                return all(j < i for j in used - anywhere)
            return i in anywhere or early <= used

        def after(used, different, total):
            key = used, different, total
            if key not in made:
                may_end = required <= used and different >= low
                made[key] = self.rule([[]] if may_end else [])
                for i, element in enumerate(elements):
                    is_new = modes[i] == COUNTED or i not in used
                    if (is_new or modes[i] == REPEATED) and is_in_place(i, used) and total != high:
                        count = min(different + is_new, low)
                        rest = after(used | {i}, count, 0 if high is None else total + 1)
                        self.rules[made[key]].append((separator,) * bool(used) + (element, rest))
            return made[key]

        return after(frozenset(), 0, 0)

    def drop_endless(self):
        ending = set()

        def ends(symbols):
            return all(s in ending if isinstance(s, int) else s[0] for s in symbols)

        while new := {n for n, options in self.rules.items() if any(map(ends, options))} - ending:
            ending |= new
        self.rules = {n: list(filter(ends, options)) for n, options in self.rules.items()}


class Column:
    """An Earley set. An item is (rule, symbols left, origin column, bytes read of a character)."""

    def __init__(self, rules, seeds):
        self.items, self.waiting, self.is_complete = set(), {}, False
        self.seeds = seeds
        finished_empty, pending = set(), list(seeds)
        while pending:
            item = rule, left, origin, _ = pending.pop()
            if item in self.items:
                continue
            self.items.add(item)
            if not left and origin is None:
                self.is_complete = True
            elif not left:
                if origin is self:
                    finished_empty.add(rule)
                pending += origin.waiting[rule]
            elif isinstance(left[0], int):
                advanced = rule, left[1:], origin, b""
                self.waiting.setdefault(left[0], []).append(advanced)
                pending += [(left[0], symbols, self, b"") for symbols in rules[left[0]]]
                if left[0] in finished_empty:
                    pending.append(advanced)
        self.scans = [item for item in self.items if item[1] and not isinstance(item[1][0], int)]

    def read_byte(self, byte, is_special):
        for rule, left, origin, begun in self.scans:
            if isinstance(left[0], Char) and (left[0].admits_specials or not is_special):
                spelled = begun + bytes([byte])
                classes, is_whole = read(spelled, left[0].quoting)
                if classes & left[0].classes:
                    yield (
                        (rule, left[1:], origin, b"") if is_whole else (rule, left, origin, spelled)
                    )

    def read_token(self, token):
        for rule, left, origin, _ in self.scans:
            if isinstance(left[0], Token) and token in left[0].ids:
                yield rule, left[1:], origin, b""


class ReferenceMatcher:
    productions = Productions

    def __init__(self, bodies, vocabulary):
        self.vocabulary = vocabulary
        spelled = {i for i, token in enumerate(vocabulary.tokens) if token}
        self.rules = self.productions(bodies, spelled - set(vocabulary.eos_ids)).rules
        self.matches_nothing = not self.rules[0]
        self.history = [Column(self.rules, [(None, (0,), None, b"")])]

    def after(self, token):
        seeds, column = [], self.history[-1]
        for byte in self.vocabulary.tokens[token]:
            seeds = list(column.read_byte(byte, token in self.vocabulary.special_ids))
            column = Column(self.rules, seeds)
        return Column(self.rules, [*seeds, *self.history[-1].read_token(token)])

    def allowed(self):
        """Ids in order; stop tokens are spelled like nothing that the grammars hold."""
        stops = self.vocabulary.eos_ids
        return [
            token
            for token in range(self.vocabulary.size)
            if (self.history[-1].is_complete if token in stops else self.after(token).items)
        ]

    def accept(self, token):
        self.history.append(self.after(token))

    def rollback(self, n):
        del self.history[len(self.history) - n :]
