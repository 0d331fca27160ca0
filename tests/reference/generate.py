"""Seeded random grammars and vocabularies, and the core's nodes for such a grammar."""

from reference.alphabet import ALL, FORBIDDEN, RANGES, SHORT, class_of
from reference.dfa import TooLargeError
from reference.matcher import (
    ANYWHERE,
    COUNTED,
    EARLY,
    OPTIONAL,
    REPEATED,
    REQUIRED,
    ReferenceMatcher,
)

import gramask as gm
from gramask import _core

QUOTINGS = {
    name: _core.Quoting(
        closer='"', escape="\\", forbidden=FORBIDDEN, short=SHORT, hex_marker="u", minimal=minimal
    )
    for name, minimal in (("full", False), ("minimal", True))
}
LETTERS = frozenset(class_of(c) for c in "abcefqrz")
ANY_TEXT = ("rep", ("chars", ALL), 0, None)
_TEXT_CHARS = 'aaaabbbeq00 "\\\né日😀'
_FRAGMENTS = [
    *(char.encode() for char in _TEXT_CHARS + 'xz""Z/'),
    *rb"\n \" \\ \u u \u00 00 6 61 E9 e9 22 d8 3d \ud83d \ude00 \ud de0".split(),
    *(b"\xc3", b"\xa9", b"\xe6", b"\x97", b"\xa5", b"\xf0\x9f", b"\x98\x80", b"\xed", b"\xff"),
]


def node_of(expression):
    match expression:
        case ("text", text):
            return _core.literal(text)
        case ("words" | "marker" | "ref" as kind, argument):
            return getattr(_core, kind)(argument)
        case ("chars", classes):
            return _core.chars([RANGES[i] for i in classes])
        case ("seq" | "alt" | "and" as kind, parts):
            build = {"seq": _core.sequence, "alt": _core.choice, "and": _core.intersection}[kind]
            return build([node_of(part) for part in parts])
        case ("rep", part, low, high):
            return _core.repeat(node_of(part), low, high)
        case ("not", part):
            return _core.complement(node_of(part))
        case ("call", part):
            return _core.call(node_of(part))
        case ("special", part):
            return _core.with_special_tokens(node_of(part))
        case ("limited", part, max_tokens):
            return _core.token_limited(node_of(part), max_tokens)
        case ("quoted", part, quoting):
            return _core.quoted(node_of(part), QUOTINGS[quoting])
        case ("tokens", ids, negate):
            return _core.tokens(sorted(ids), negate=negate)
        case ("members", elements, modes, separator, *bounds):
            return _core.members([node_of(x) for x in elements], modes, node_of(separator), *bounds)


def random_vocabulary(rng):
    """Token 0 stops. Some tokens are special, repeated, empty, or split a character."""
    longest = rng.choice([2, 3, 6])
    joined = [b"".join(rng.choices(_FRAGMENTS, k=rng.randint(2, 5)))[:longest] for _ in range(25)]
    common = [
        b"".join(rng.choices([b"a", b"a", b"b", b"e", b'"'], k=n)) for n in [2, 3, longest] * 6
    ]
    ordinary = [t for t in [*_FRAGMENTS, *joined, *common, b""] if len(t) <= longest]
    rng.shuffle(ordinary)
    tokens = [b"!", b"ab", b"a", b"0", *ordinary]
    return gm.Vocabulary(tokens, eos_ids=[0], special_ids=[1, 2, 3])


def _text(rng, low=0):
    return "".join(rng.choices(_TEXT_CHARS, k=rng.randint(low, 3)))


def _counts(rng):
    low = rng.choice([0, 0, 0, 1, 1, 2, 5])
    return low, rng.choice([None, None, low, low + 1, low + 3, low + 8])


def _chars(rng):
    some = {class_of(c) for c in _text(rng, 1)}
    return "chars", rng.choice(
        [some, some, LETTERS, LETTERS | some, {class_of("0")}, ALL, ALL - some]
    )


def random_regular(rng, depth):
    def parts(n):
        return [random_regular(rng, depth - 1) for _ in range(n)]

    match rng.randrange(12 if depth else 4):
        case 0:
            return "text", _text(rng)
        case 1:
            return "words", [_text(rng) for _ in range(rng.choice([2, 3, 3, 60]))]
        case 2:
            return _chars(rng)
        case 3:
            return "rep", _chars(rng), *_counts(rng)
        case 4 | 5:
            return "seq", parts(rng.randint(2, 3))
        case 6:
            return "alt", parts(2)
        case 7:
            return "rep", *parts(1), *_counts(rng)
        case 8:
            return "and", parts(2)
        case 9:
            return "and", [*parts(1), ("rep", ("chars", ALL), *_counts(rng))]
        case 10:
            return "not", *parts(1)
    return "seq", [ANY_TEXT, *parts(1), ANY_TEXT]


def _members(rng, part):
    n = rng.randint(1, 4)
    ordered = rng.randint(0, n)
    elements = [("seq", [("text", _text(rng, 1)), part()]) for _ in range(n)]
    modes = [rng.choice([OPTIONAL, REQUIRED]) for _ in range(ordered)]
    for _ in range(ordered, n):
        mode = rng.choice([OPTIONAL, REQUIRED, REPEATED, COUNTED])
        modes.append(mode + rng.choice([0, ANYWHERE, EARLY * (mode == REQUIRED)]))
    separator = "text", rng.choice(["", " ", "0"])
    return (
        "members",
        elements,
        modes,
        separator,
        ordered,
        rng.randrange(3),
        rng.choice([None, 1, 3]),
    )


def random_body(rng, depth, rule_count, whole_tokens):
    def part():
        return random_body(rng, depth - 1, rule_count, whole_tokens)

    match rng.randrange(15 if depth else 7):
        case 0 | 1:
            return "ref", rng.randrange(rule_count)
        case 2 | 3:
            return "text", _text(rng)
        case 4:
            return random_regular(rng, 2)
        case 5:
            return "quoted", random_regular(rng, 2), rng.choice(list(QUOTINGS))
        case 6 if whole_tokens and rng.random() < 0.5:
            return "tokens", {rng.randrange(1, 30) for _ in range(3)}, rng.random() < 0.3
        case 6:
            return "marker", _text(rng)
        case 7 | 8 | 9:
            return "seq", [part() for _ in range(rng.randint(2, 3))]
        case 10 | 11:
            return "alt", [part() for _ in range(rng.randint(2, 3))]
        case 12:
            return "rep", part(), *_counts(rng)
        case 13:
            return "call", part()
    return _members(rng, part)


def _nested_counts(rng, depth, wrap, largest):
    """Counts within counts, whose rounds can mostly end in many places."""
    low = rng.choice([0, 1, 1, 1, 2, 3, rng.randint(0, largest)])
    high = rng.choice([None, low, low + 1, low + 2, *[low + rng.randint(1, largest)] * 4])
    if not depth:
        letters = rng.choice([LETTERS, LETTERS, ALL, {class_of("a")}, ALL - {class_of(" ")}])
        return "rep", ("chars", letters), low, high
    body = wrap(_nested_counts(rng, depth - 1, wrap, largest))
    if rng.random() < 0.25:
        body = "alt", [body, rng.choice([("text", _text(rng)), _nested_counts(rng, 0, wrap, 3)])]
    separator = "rep", ("text", rng.choice(" 0a")), rng.choice([0, 0, 0, 1]), rng.choice([1, 1, 2])
    parts = rng.choice([[body], [body, separator], [body, separator], [separator, body]])
    return "rep", ("seq", parts), low, high


def counted_rules(rng, largest, deepest):
    """Nested counts as an automaton, in a string, or on the parser's stack."""
    wraps = [
        lambda part: part,
        lambda part: ("call", part),
        lambda part: ("alt", [part, ("seq", [("text", "0"), ("ref", 0), ("text", "z")])]),
    ]
    depth = rng.choice([1, rng.randint(1, deepest)])
    match rng.randrange(5):
        case 0 | 1:
            part = _nested_counts(rng, depth, wraps[0], largest)
            part = rng.choice([part, ("call", part)])
        case 2:
            part = _nested_counts(rng, min(depth, 2), wraps[0], largest)
            length = "rep", ("chars", ALL), rng.choice([0, 0, 2]), rng.randint(2, 4 * largest)
            others = [length, length, ("not", ("seq", [ANY_TEXT, ("text", "b"), ANY_TEXT]))]
            part = rng.choice(
                [part, ("seq", [ANY_TEXT, part]), *(("and", [part, other]) for other in others)]
            )
            part = rng.choice([part, ("quoted", part, rng.choice(list(QUOTINGS)))])
        case _:
            part = _nested_counts(rng, min(depth, 2), lambda x: rng.choice(wraps)(x), largest)
    return [("seq", [part, rng.choice([("text", ""), ("call", ("text", _text(rng)))])])]


def counted_vocabulary(rng, longest):
    """Token 0 stops. Some tokens span many rounds of a count."""
    pieces = [*(char.encode() for char in 'aaaaeeb  0z"é'), b"\\n", b"\xc3", b"\xa9"]
    joined = [rng.choices(pieces, k=rng.randint(2, 4)) for _ in range(longest)]
    joined += [rng.choices([b"a", b"a", b"e", b" "], k=longest // 2) for _ in range(6)]
    joined += [[b"a" * rng.randint(2, longest), rng.choice(pieces)] for _ in range(6)]
    return gm.Vocabulary([b"!", *dict.fromkeys(pieces), *map(b"".join, joined)], eos_ids=[0])


def random_rules(rng, whole_tokens=True):
    match rng.randrange(5):
        case 0:
            return [random_regular(rng, 3)]
        case 1:
            string = "quoted", random_regular(rng, 2), rng.choice(list(QUOTINGS))
            return [("rep", ("seq", [("call", string), ("text", _text(rng))]), 1, None)]
    n = rng.randint(1, 4)
    return [
        ("alt", [random_body(rng, 2, n, whole_tokens) for _ in range(rng.randint(1, 3))])
        for _ in range(n)
    ]


def _with_special_parts(rng, expression, is_inside=False):
    """Lets special tokens into some parts, or into all that `with_special_tokens` reaches."""
    kind, *arguments = expression
    if kind in ("ref", "members", "quoted"):
        return expression
    if kind in ("seq", "alt"):
        return kind, [_with_special_parts(rng, part, is_inside) for part in arguments[0]]
    if kind in ("rep", "call") and (arguments[0][0] != "chars"):
        return kind, _with_special_parts(rng, arguments[0], is_inside), *arguments[1:]
    return ("special", expression) if is_inside or rng.random() < 0.6 else expression


def special_vocabulary(rng):
    """Token 0 stops, and many are special."""
    tokens = random_vocabulary(rng).tokens
    return gm.Vocabulary(tokens, eos_ids=[0], special_ids=rng.sample(range(1, len(tokens)), 30))


def special_case(rng, vocabulary):
    """As `random_case`, with special tokens in some parts of the grammar or in all of it."""
    grammar, _, bodies = random_case(rng, vocabulary)
    # A rule that a list names is rewritten only if it is named outside the list too.
    is_whole = rng.random() < 0.6 and "members" not in repr(bodies)
    if is_whole:
        node = _core.with_special_tokens(grammar.node)
    bodies = [_with_special_parts(rng, body, is_whole) for body in bodies]
    if not is_whole:
        node = _core.rules([node_of(body) for body in bodies])[0]
    return gm.Grammar(node), ReferenceMatcher(bodies, vocabulary), bodies


def random_case(rng, vocabulary, whole_tokens=True, counted=False):
    """A grammar that matches some text, and the reference matcher for it."""
    while True:
        bodies = counted_rules(rng, 3, 2) if counted else random_rules(rng, whole_tokens)
        try:
            reference = ReferenceMatcher(bodies, vocabulary)
        except TooLargeError:
            continue
        node = _core.rules([node_of(body) for body in bodies])[0]
        assert node.is_nothing == reference.matches_nothing, bodies
        if not node.is_nothing:
            return gm.Grammar(node), reference, bodies
