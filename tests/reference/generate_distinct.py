"""Seeded random grammars with distinct parts, vocabularies cut from their texts, and their nodes.

Every grammar keeps the contract of `distinct_scope`, without which the core may have dead ends.
"""

import json
from functools import cache

from reference.distinct import (
    DistinctReference,
    alt,
    expansions,
    expr,
    one_of,
    rep,
    seq,
    text,
    value_of,
)
from reference.generate import QUOTINGS

import gramask as gm
from gramask import _core

_JSON = {
    "quoting": QUOTINGS["full"],
    "blanks": " ",
    "skipped": ":",
    "separators": ",",
    "list_openers": "[",
    "map_openers": "{",
    "closers": "]}",
}
SYNTAXES = {
    "key": _core.ValueSyntax(quoting=QUOTINGS["full"], starts_quoted=True),
    "verbatim": _core.ValueSyntax(blanks=" ", separators=",", verbatim=True),
    **{name: _core.ValueSyntax(**_JSON, numbers=name) for name in ("text", "double", "decimal")},
}

_STRINGS = ["", "a", "a", "b", "ab", "aa", "é", "aé", "😀", "\n", '"', "a,", "1"]
_NUMBERS = [
    ["1", "1.0", "1e0", "10e-1", "10", "1E+1", "1.5", "15e-1", "-1", "12"],
    ["0", "-0", "0.0", "0e1", "1e-400", "1", "0.1", "0.10", "0.10000000000000001"],
    ["9007199254740992", "9007199254740993", "9007199254740993.0", "1e400", "2e400", "9"],
]
_WORDS = ["true", "false", "null"]
_RAW = ["a", "ab", "a b", "a  b", "a,", "a ", "1", "1.0", '"a"', '"\\u0061"', "[a", "é"]
_SPECIALS = [b"<", b"<a", b">", b"><", b"a>", b"<a>", b"<a><b>", b"><a>", b",<a>", b",", b"[", b"]"]
_QUOTE, _EMPTY = text('"'), text("")
FREE_STRING = seq(_QUOTE, expr("quoted", None))
_DIGIT = one_of("0123456789")
INTEGER = alt(text("0"), seq(one_of("123456789"), rep(_DIGIT)))
NUMBER = seq(
    rep(text("-"), 0, 1),
    INTEGER,
    rep(seq(text("."), rep(_DIGIT, 1)), 0, 1),
    rep(seq(one_of("eE"), rep(one_of("+-"), 0, 1), _DIGIT), 0, 1),
)


@cache
def node_of(expression):
    match expression:
        case ("text", string):
            return _core.literal(string)
        case ("marker", string):
            return _core.marker(string)
        case ("class", members):
            return _core.chars([(byte, byte) for byte in members])
        case ("blanks",):
            return _core.repeat(" ")
        case ("quoted", strings):
            part = _core.ANY_TEXT if strings is None else _core.words(strings)
            return _core.quoted(part, QUOTINGS["full"])
        case ("seq", *parts):
            return _core.sequence([node_of(part) for part in parts])
        case ("alt", *parts):
            return _core.choice([node_of(part) for part in parts])
        case ("rep", part, low, high):
            return _core.repeat(node_of(part), low, high)
        case ("call", part):
            return _core.call(node_of(part))
        case ("members", required, optional, counted, separator, high):
            modes = dict.fromkeys(required, _core.REQUIRED) | dict.fromkeys(
                optional, _core.OPTIONAL
            )
            modes |= {counted: _core.COUNTED} if counted else {}
            elements = [node_of(element) for element in modes]
            return _core.members(elements, [*modes.values()], node_of(separator), 0, 0, high)
        case ("distinct", part, syntax):
            return _core.distinct(node_of(part), SYNTAXES[syntax])
        case ("scope", body, at_least, scarce):
            return _core.distinct_scope(node_of(body), at_least, scarce)
        case ("slot", function):
            return _core.slot(lambda environment: node_of(function(environment)), _core.ANY_TEXT)
        case ("update", part, function):
            return _core.update(function, node_of(part))
    raise ValueError(expression)


def listed(*texts):
    return alt(*map(text, texts))


def _has_text(root):
    return DistinctReference(root).can_finish((None, (root,)))


def _remember(_environment, matched):
    return matched[-2:]


def _recalled(environment):
    return listed(environment or "a", "b")


def _recalled_in_a_scope(environment):
    item = seq(_QUOTE, expr("quoted", ("a", environment or "b")))
    return expr("scope", rep(expr("distinct", item, "double"), 1), 1, ())


class _Generator:
    def __init__(self, rng):
        self.rng = rng
        self.numbers = rng.choice(["double", "double", "decimal", "text"])
        self.spelled_numbers = rng.choice(_NUMBERS)
        self.blank = rng.choice([_EMPTY, _EMPTY, rep(text(" "), 0, 1), expr("blanks")])
        self.comma = seq(rng.choice([_EMPTY, self.blank]), text(","), self.blank)

    def some(self, options, most=4):
        return self.rng.sample(options, self.rng.randint(1, most))

    def maybe_called(self, part):
        return expr("call", part) if self.rng.random() < 0.2 else part

    def few_scalars(self):
        """An item, and a text for each of its values."""
        pools = [[json.dumps(s) for s in _STRINGS], self.spelled_numbers, _WORDS]
        texts = self.some([x for pool in self.some(pools, 2) for x in pool], 3)
        strings = tuple(json.loads(x) for x in texts if x[0] == '"')
        options = [text(x) for x in texts if x[0] != '"']
        options += [seq(_QUOTE, expr("quoted", strings))] * bool(strings)
        return alt(*options), texts

    def item(self, depth):
        rng = self.rng
        kinds = ["few"] * 4 + ["endless", "digits"]
        kind = rng.choice(kinds + ["alt", "list", "map", "array", "object"] * depth)
        if kind == "few":
            made = self.few_scalars()[0]
        elif kind == "endless":
            made = rng.choice([FREE_STRING, FREE_STRING, INTEGER, NUMBER])
        elif kind == "digits":
            made = seq(one_of("12"), rep(one_of("012"), 0, rng.randint(0, 2)))
        elif kind == "alt":
            made = alt(self.item(depth - 1), self.item(depth - 1))
        elif kind == "list":
            inner = self.item(depth - 1)
            more = rep(seq(self.comma, inner), 0, rng.choice([0, 1, 1, None]))
            made = self.enclosed("[]", rep(seq(inner, more), rng.randint(0, 1), 1))
        elif kind == "map":
            members = self.declared("ab", depth - 1)
            required = rng.randint(0, 2)
            body = expr("members", members[:required], members[required:], None, self.comma, None)
            made = self.enclosed("{}", body)
        else:
            made = getattr(self, kind)(depth - 1)
        return self.maybe_called(made)

    def enclosed(self, brackets, body):
        kind = "marker" if self.rng.random() < 0.2 else "text"
        return seq(expr(kind, brackets[0]), self.blank, body, expr(kind, brackets[1]))

    def declared(self, keys, depth):
        return tuple(seq(text(f'"{key}":'), self.blank, self.item(depth)) for key in keys)

    def separated(self, item, syntax, low=1, comma=None):
        """At least `low` of the item, which must have so many values."""
        later = expr("distinct", seq(comma or self.comma, item), syntax)
        high = self.rng.choice([None, None, None, low + 1])
        return expr(
            "scope", seq(expr("distinct", item, syntax), rep(later, low - 1, high)), low, ()
        )

    def array(self, depth):
        scope = self.separated(self.item(depth), self.numbers)
        return self.enclosed("[]", rep(scope, self.rng.randint(0, 1), 1))

    def full_array(self, _depth):
        item, texts = self.few_scalars()
        count = len({value_of(x.encode(), self.numbers) for x in texts})
        return self.enclosed("[]", self.separated(item, self.numbers, count))

    def object(self, depth):
        """Where the keys are few, the bound on members keeps them from running out."""
        keys = self.rng.choice([None, tuple(dict.fromkeys(self.some(_STRINGS)))])
        key = expr("distinct", expr("quoted", keys), "key")
        other = seq(_QUOTE, key, text(":"), self.blank, self.item(depth))
        declared = self.declared(self.rng.choice(["", "a", "ac"]), 0)
        required, high = self.rng.randint(0, 1), keys and len(keys)
        body = expr("members", declared[:required], declared[required:], other, self.comma, high)
        return self.enclosed("{}", expr("scope", body, 0, ()))

    def scarce(self, depth):
        """An item of any kind, then some whose few values it could take."""
        while True:
            later = [self.few_scalars() for _ in range(self.rng.randint(1, 3))]
            first = alt(self.item(depth), self.rng.choice(later)[0])
            parts = [first, *(seq(self.comma, item) for item, _ in later)]
            parts = [expr("distinct", part, self.numbers) for part in parts]
            spelled = tuple(x for _, texts in later for x in texts)
            more = rep(parts[-1], 0, self.rng.randint(0, 1))
            made = self.enclosed("[]", expr("scope", seq(*parts, more), len(parts), spelled))
            # If the later parts cannot differ, the search would try an endless first one for ever.
            if _has_text(expr("scope", seq(*parts[1:]), 0, ())) and _has_text(made):
                return made

    def partly_distinct(self, depth):
        """Items that need not differ, beside those that must, in one scope or as another array."""
        item, plain = self.item(depth), self.few_scalars()[0]
        if self.rng.random() < 0.5:
            repeated = seq(plain, rep(seq(self.comma, plain)))
            scope = self.separated(alt(item, plain), self.numbers)
            return alt(self.enclosed("[]", scope), self.enclosed("[)", repeated))
        part = expr("distinct", seq(self.comma, alt(item, plain)), self.numbers)
        return expr("scope", rep(alt(part, seq(self.comma, plain, text(";")))), 0, ())

    def unseparated(self, depth):
        """Parts whose ends only the rest of the text can tell."""
        item = self.rng.choice([listed("1", "11", "12", "2"), self.few_scalars()[0]])
        return expr("scope", rep(expr("distinct", item, self.numbers), 1), 1, ())

    def verbatim(self, _depth):
        item = self.rng.choice([listed(*self.some(_RAW)), rep(one_of("ab"), 1, 2)])
        return seq(self.separated(item, "verbatim"), text(";"))

    def markers(self, _depth):
        item = alt(*(expr("marker", x) for x in self.some(["<a>", "<b>", "<a><b>", "<ab>"])))
        comma = self.rng.choice([expr("marker", ","), text(","), _EMPTY])
        return self.enclosed("[]", self.separated(item, "verbatim", comma=comma))

    def scope(self):
        kinds = [self.array] * 4 + [self.object, self.scarce] * 2
        kinds += [self.full_array, self.partly_distinct, self.unseparated]
        kinds += [self.verbatim, self.markers]
        return self.maybe_called(self.rng.choice(kinds)(self.rng.choice([0, 0, 1, 1, 2])))

    def root(self):
        scope, name = self.scope(), expr("update", rep(one_of("ab"), 1, 2), _remember)
        slot = expr("slot", self.rng.choice([_recalled, _recalled_in_a_scope]))
        return self.rng.choice(
            [
                *[scope] * 5,
                alt(scope, self.scope()),
                rep(seq(scope, self.rng.choice([_EMPTY, text(";")])), 1, 3),
                seq(rep(one_of('[{"a1, ')), scope),
                seq(name, scope, slot),
                seq(name, slot, scope, name),
                seq(expr("update", scope, _remember), slot),
            ]
        )


def random_grammar(rng):
    return _Generator(rng).root()


def random_text(rng, stack, environment=None):
    """A text for this stack that pays no heed to values, and so tends to repeat them."""
    pending, spelled = list(reversed(stack)), bytearray()
    while pending:
        match top := pending.pop():
            case ("class" | "special", members):
                spelled.append(rng.choice([b for b in members if b in b"012a"] or members))
            case ("quoted", None):
                pending.append(expr("quoted", tuple(_STRINGS[:7])))
            case ("slot", function):
                pending.append(function(environment))
            case ("blanks",) if rng.random() < 0.6:
                pass
            case _ if not top[0].startswith("end of"):
                options = expansions(top)
                goes_on = top[0] == "rep" and top[1][0] == "distinct" and rng.random() < 0.6
                pending += reversed(options[-1] if goes_on else rng.choice(options))
    return bytes(spelled)


def random_vocabulary(rng, roots):
    """Token 0 stops. The others are cut from texts of these grammars at any byte, or special."""
    longest, pieces = rng.choice([3, 6, 12, 24]), set()
    for root in roots * 8:
        spelled = random_text(rng, [root])
        pieces |= {bytes([byte]) for byte in spelled}
        for start in rng.choices(range(len(spelled)), k=6) if spelled else []:
            pieces.add(spelled[start : start + rng.randint(2, longest)])
    specials = rng.sample(_SPECIALS, 8)
    tokens = [b"<stop>", *specials, *sorted(pieces)]
    return gm.Vocabulary(tokens, eos_ids=[0], special_ids=range(1, 1 + len(specials)))
