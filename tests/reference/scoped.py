"""The meaning of slots and updates, as a search over explicit stacks, and random grammars of them.

An expression is a tuple: ("text", str), ("class", str), ("seq", [x]), ("alt", [x]), ("rep", x,
low, high), ("call", x), ("self",), ("slot", function), ("update", x, function) or ("seed", x).
Here a slot's function gives an expression.
"""

from functools import cache

from gramask import _core

LETTERS = "ab;("


def _closed(stacks, root, output):
    """Each (Γ, stack) that needs a byte next, or whose stack is empty."""
    seen, pending = set(), list(stacks)
    while pending:
        if (config := pending.pop()) in seen:
            continue
        seen.add(config)
        env, stack = config
        if not stack or stack[0][0] == "class":
            yield config
            continue
        (kind, *parts), rest = stack[0], stack[1:]
        if kind == "close":
            pending.append((parts[0](env, output[parts[1] :]), rest))
        elif kind == "seed":
            pending.append((_seed(env, ""), (parts[0], ("restore", env), *rest)))
        elif kind == "restore":
            pending.append((parts[0], rest))
        else:
            pending += [(env, front + rest) for front in _expanded(kind, parts, root, env, output)]


def _expanded(kind, parts, root, env, output):
    if kind == "rep":
        body, low, high = parts
        again = ("rep", body, max(low - 1, 0), high and high - 1)
        return [()] * (low == 0) + [(body, again)] * (high != 0)
    return {
        "text": lambda: [tuple(("class", char) for char in parts[0])],
        "seq": lambda: [parts[0]],
        "alt": lambda: [(option,) for option in parts[0]],
        "call": lambda: [(parts[0],)],
        "self": lambda: [(root,)],
        "slot": lambda: [(parts[0](env),)],
        "update": lambda: [(parts[0], ("close", parts[1], len(output)))],
    }[kind]()


class ScopedReference:
    def __init__(self, root):
        self.configs = cache(lambda output: self._read(root, output))

    def _read(self, root, output):
        if not output:
            return list(_closed([(None, (root,))], root, ""))
        scanned = self._scanned(output)
        return list(_closed(scanned, root, output))

    def _scanned(self, output):
        before = self.configs(output[:-1])
        return [(env, stack[1:]) for env, stack in before if stack and output[-1] in stack[0][1]]

    def is_prefix(self, output):
        return bool(self._scanned(output))

    def is_complete(self, output):
        return any(not stack for _, stack in self.configs(output))


def lower(root):
    return _core.rules([_lower(root)])[0]


@cache
def _lower(expression):
    kind, *parts = expression
    return {
        "text": lambda: _core.literal(parts[0]),
        "class": lambda: _core.chars([(ord(char), ord(char)) for char in parts[0]]),
        "seq": lambda: _core.sequence([_lower(part) for part in parts[0]]),
        "alt": lambda: _core.choice([_lower(part) for part in parts[0]]),
        "rep": lambda: _core.repeat(_lower(parts[0]), *parts[1:]),
        "call": lambda: _core.call(_lower(parts[0])),
        "self": lambda: _core.ref(0),
        "slot": lambda: _core.slot(lambda env: _lower(parts[0](env)), _like(parts[0])),
        "update": lambda: _core.update(parts[1], _lower(parts[0])),
        "seed": lambda: _core.seed(_seed, _lower(parts[0])),
    }[kind]()


def _seed(_env, _text):
    return ("b",)


def _like(policy):
    """A narrow one lets the engine settle tokens without asking the slot."""
    if policy is _run:
        return _lower(("rep", ("class", "ab"), 1, None))
    return _core.EMPTY if policy is _is_even else _core.ANY_TEXT


def _declare(env, text):
    return (*(env or ()), text)[-2:]


def _declare_a(env, _text):
    return _declare(env, "a")


def _forget(env, _text):
    return (env or ())[:-1] or None


def _names(env):
    return ("alt", tuple(("text", name) for name in env or ()))


def _is_even(env):
    return ("alt", (("text", ""),) * (len("".join(env or ())) % 2 == 0))


def _run(env):
    return ("text", ("a", "ab", "bba")[len("".join(env or ())) % 3])


def _redeclared(env):
    return ("update", ("alt", (("text", "ab"), _names(env))), _declare)


def random_expression(rng, depth=4):
    kinds = ["text", "class", "slot", "effect"]
    kinds += ["seq", "seq", "alt", "rep", "call", "update"] * 2 * depth
    kind = rng.choice(kinds + ["seed"] * depth)

    def part():
        return random_expression(rng, depth - 1)

    if kind == "text":
        return kind, "".join(rng.choices(LETTERS, k=rng.randint(0, 3)))
    if kind == "class":
        return kind, "".join(rng.sample(LETTERS, rng.randint(1, 3)))
    if kind == "slot":
        policy = rng.choice([_names, _names, _is_even, _redeclared, _run])
        return kind, policy
    if kind == "rep":
        low = rng.randint(0, 1)
        body = ("seq", (part(), ("class", rng.choice(["a", "ab", ";"]))))
        return kind, body, low, rng.choice([None, None, low + 2])
    if kind == "seed":
        return kind, part()
    if kind == "effect":
        return "update", ("text", ""), rng.choice([_declare_a, _forget])
    if kind == "update":
        return kind, part(), rng.choice([_declare, _declare, _forget])
    if kind == "call":
        nested = ("seq", (("text", "("), ("self",), part()))
        return (kind, part()) if rng.random() < 0.7 else ("alt", (part(), nested))
    return kind, tuple(part() for _ in range(rng.randint(2, 3)))
