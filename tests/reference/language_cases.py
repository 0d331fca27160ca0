"""Random languages as tuples for the checker, and as text for gramask."""

import json
from typing import NamedTuple

from reference.language_checker import ENDLESS, Thing

MARKS = "(),;"
ALPHABET = "abc\n " + MARKS
SORTS = ("s", "t")
TYPES = (None, None, "i", "j")


class Case(NamedTuple):
    rules: list
    names: tuple | None
    reserved: list
    seed: dict
    policy: dict
    is_split: bool  # the sort t has a namespace of its own
    ignore_case: bool

    def text(self):
        lines = ["%gramask 1", f"%names {pattern(self.names)}", '%indent " "']
        lines += [f'%reserved "{word}"' for word in self.reserved]
        lines += [f"r{index} ::= {written(body)}" for index, body in enumerate(self.rules)]
        lines += ["unused ::= @ref(hold=h, region=x) @ref(region=y) @ref(region=z)"]
        lines += ["%namespace t"] * self.is_split + ["%ignore-case"] * self.ignore_case
        return "\n".join(lines).replace("[ab]", "[abAB]" if self.ignore_case else "[ab]")

    def environment(self):
        return data(self.seed.items())


def data(things):
    return {
        name: {"sort": t.sort, "members": data(t.members), **({"type": t.type} if t.type else {})}
        for name, t in things
    }


def pattern(names):
    return "/[ab]+/" if names is ENDLESS else f"/{'|'.join(names)}/"


def written(part):
    form, *rest = part
    if form == "text":
        return json.dumps(rest[0])
    if form == "call":
        return f"r{rest[0]}"
    if form == "newline":
        return "@newline"
    if form in ("sequence", "choice"):
        return f"({(' ' if form == 'sequence' else ' | ').join(map(written, rest))})"
    if form == "repeat":
        return f"({written(rest[0])}){{{rest[1]},{'' if rest[2] is None else rest[2]}}}"
    if form == "forward":
        return f"@forward({rest[0]}, names=/[ab]+/, region=labels)"
    if form == "declaration":
        mode, sort, kind, names = rest
        details = {None: "", "held": ", type=h.type, members=h.members"}.get(kind, f", type={kind}")
        return f"@{mode}({sort}, names={pattern(names)}{details})"
    if form == "ref":
        sorts, kind, is_member, holds, region = rest
        details = [" | ".join(sorts), kind and f"type={'h.type' if kind == 'held' else kind}"]
        details += [is_member and "of=h", holds and "hold=h", f"region={region}"]
        return f"@ref({', '.join(filter(None, details))})"
    return f"@{form}({written(rest[0])})"


def random_things(rng, depth):
    names = rng.sample(["a", "b", "ab", "c"], rng.choice([0, 1, 1, 2, 3]))
    members = lambda: tuple(random_things(rng, depth - 1).items()) if depth else ()  # noqa: E731
    return {name: Thing(rng.choice(SORTS), rng.choice(TYPES), members(), True) for name in names}


def random_case(rng):
    """Each uses a few of the features, so that they meet often and the checker stays quick."""
    scarce, registers, forwards, types, lines = (
        rng.random() < p for p in (0.2, 0.4, 0.3, 0.4, 0.2)
    )
    names = rng.choice([("a", "b"), ("a",), ("a", "ab")]) if scarce and not forwards else ENDLESS
    count = rng.randint(1, 3)

    def kind():
        options = [None, None, *(["i", "j"] if types else []), *(["held"] if registers else [])]
        return rng.choice(options)

    def mark():
        return "text", rng.choice(MARKS)

    def name():
        roll = rng.random()
        if forwards and roll < 0.25:
            return "forward", rng.choice("sst")
        if roll < 0.6:
            mode = rng.choice(["declare", "declare", "fresh", "unique", "assign"])
            return "declaration", mode, rng.choice(SORTS), kind(), names
        sorts = rng.choice([("s",), ("s",), ("t",), SORTS, ()])
        holds, is_member = (registers and rng.random() < p for p in (0.6, 0.35))
        return "ref", sorts, kind(), is_member, holds, rng.choice("xy" if holds else "xyz")

    def part(depth):
        roll = rng.random() if depth else rng.random() * 0.45
        if roll < 0.07:
            return ("newline",) if lines else rng.choice([mark(), ("text", "")])
        if roll < 0.15:
            return "call", rng.randrange(count)
        if roll < 0.45:
            return rng.choice([("sequence", mark(), name())] * 3 + [name(), mark()])
        if roll < 0.75:
            form = "sequence" if roll < 0.6 else "choice"
            return form, *(part(depth - 1) for _ in range(rng.randint(2, 3)))
        if roll < 0.88:
            bounds = rng.choice([(0, None), (0, None), (1, None), (0, 1), (0, 2), (2, 3)])
            return "repeat", part(depth - 1), *bounds
        form = rng.choice(["scope", "scope", "defer", *["settle"] * forwards, *["indent"] * lines])
        body = part(depth - 1)
        return form, ("sequence", mark(), body) if form == "settle" else body

    rules = [("choice", part(2), part(1)) for _ in range(count)]
    rules[0] = (
        "sequence",
        ("repeat", ("choice", part(2), part(2)), 0, rng.choice([None, 2])),
        part(2),
    )
    seed = random_things(rng, 2 if registers else 0)
    policy = {}
    if rng.random() < 0.4:
        levels = ["open", "declared", "sorted", *({"pinned": [name]} for name in seed)]
        policy = {"x": [rng.choice(levels)], "z": ["filtered", rng.choice(levels[:3])]}
    reserved = ["aa", "b"][: rng.choice([0, 0, 1, 2])]
    is_split, ignore_case = rng.random() < 0.3, names is ENDLESS and rng.random() < 0.2
    return Case(rules, names, reserved, seed, policy, is_split, ignore_case)


def random_tokens(rng):
    """Every character, and longer tokens that run across names and marks."""
    letters = "aabbA" + MARKS
    longer = {"".join(rng.choices(letters, k=rng.randint(2, 4))) for _ in range(16)}
    return [*ALPHABET, "B", "\n ", *sorted(longer)]
