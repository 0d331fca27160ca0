"""Free text that enters a grammar at each tag.

An Aho-Corasick automaton scans the text for triggers, stop strings and excluded strings. The one
that ends first wins and, of two that end together, the longer. An excluded string that lies wholly
inside a trigger or a stop string is no part of the free text, and does not count.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask.errors import GrammarError
from gramask.syntax.regex.charsets import MAX_CODE_POINT

Token = int | str  # by id, or by spelling
_Free = Callable[[Node], Node]  # gives the node of a free text

# Up to this many triggers, each is a rule with its text, whose masks no body can change. Past it,
# triggers share the text before them, so that the parser does not scan it once for each.
_FEW_TRIGGERS = 4


@compile_budget.with_budget
def text_without(excludes: Iterable[str]) -> Node:
    """Any text that holds none of these strings. The node is regular."""
    excluded = frozenset(excludes)
    return _scanner(frozenset(), excluded).text if excluded else _core.ANY_TEXT


@compile_budget.with_budget
def text_before(stop: str, excludes: Iterable[str] = ()) -> Node:
    """Any text after which `stop` would be the first string that the scan finds. It is regular."""
    return _scanner(frozenset([stop]), frozenset(excludes)).text_before(stop)


@compile_budget.with_budget
def texts_before(stops: Sequence[str], excludes: Iterable[str] = ()) -> list[Node]:
    """For each of `stops`, the texts after which the scan for them all finds that one first."""
    return list(map(_scanner(frozenset(stops), frozenset(excludes)).text_before, stops))


@compile_budget.with_budget
def tag_dispatch(
    rules: Iterable[tuple[str, Node | str]],
    *,
    stops: Sequence[str] = (),
    excludes: Iterable[str] = (),
    loop: bool = True,
    may_end: bool | None = None,
    admits_specials: bool = False,
) -> Node:
    """Free text in which each trigger of `rules` is followed by its body, which may be open.

    A stop string ends the match and is part of it. With `may_end`, which is the default where there
    are no `stops`, the match may also end anywhere in the free text. Without `loop`, no free text
    follows the first body. With `admits_specials`, the free text may hold special tokens, whose
    text is scanned like any other.
    """
    bodies: dict[str, list[Node | str]] = {}
    for trigger, body in rules:
        bodies.setdefault(trigger, []).append(body)
    for stop in stops:
        if stop in bodies:
            raise GrammarError(f"{stop!r} is both a trigger and a stop string; keep one of them")
    scanner = _scanner(frozenset([*bodies, *stops]), frozenset(excludes))
    free: _Free = _core.with_special_tokens if admits_specials else lambda text: text
    # As a call, a body is not expanded until the text reaches it.
    calls = {tag: _core.call(_core.choice(parts)) for tag, parts in bodies.items()}
    tagged = scanner.then(calls, free)
    ending = scanner.then(dict.fromkeys(stops, _core.EMPTY), free)
    closers = [_core.marker(stop) for stop in stops]
    if may_end or (may_end is None and not stops):
        ending = _core.choice([ending, _core.call(free(scanner.text))])
        closers.append(_core.EMPTY)
    if loop:
        return _core.sequence([_core.repeat(tagged), ending])
    return _core.choice([_core.sequence([tagged, _core.choice(closers)]), ending])


def token_set(tokens: Iterable[Token], *, negate: bool = False) -> Node:
    """One whole token among these or, with `negate`, not among them."""
    distinct = set(tokens)
    ids = sorted(token for token in distinct if isinstance(token, int))
    if ids and not 0 <= ids[0] <= ids[-1] < 2**31:
        wrong = ids[0] if ids[0] < 0 else ids[-1]
        raise GrammarError(f"a token id must lie between 0 and 2**31 - 1, unlike {wrong}")
    return _core.tokens(ids, sorted(token for token in distinct if isinstance(token, str)), negate)


def token_dispatch(
    rules: Iterable[tuple[Token, Node | str]], *, excludes: Iterable[Token] = (), loop: bool = True
) -> Node:
    """Free tokens, among which each trigger token of `rules` is followed by its body."""
    rules, excludes = list(rules), set(excludes)
    triggers = [trigger for trigger, _ in rules]
    for trigger in triggers:
        if trigger in excludes:
            raise GrammarError(f"token {trigger!r} is both a trigger and excluded; keep one")
    free = token_set([*triggers, *excludes], negate=True)
    tagged = _core.choice([_core.sequence([token_set([token]), body]) for token, body in rules])
    if loop:
        return _core.repeat(_core.choice([free, tagged]))
    return _core.sequence([_core.repeat(free), _core.repeat(tagged, 0, 1)])


class _AhoCorasick:
    """The automaton of some tags and excluded strings. A state is a prefix of one of them."""

    def __init__(self, tags: frozenset[str], excludes: frozenset[str]) -> None:
        self._tags, self._excludes = tags, excludes
        patterns = tags | excludes
        if "" in patterns:
            raise GrammarError("a trigger, stop string or excluded string cannot be empty")
        # Each prefix and each tail of a pattern is kept as a string.
        compile_budget.spend(sum(len(pattern) * (8 + len(pattern) // 100) for pattern in patterns))
        children: dict[str, dict[str, str]] = {"": {}}
        for pattern in sorted(patterns):
            for end in range(1, len(pattern) + 1):
                prefix = pattern[:end]
                children.setdefault(prefix, {})
                children[prefix[:-1]][prefix[-1]] = prefix

        # Breadth first, so a state's fallback (its longest proper suffix) is ready before it.
        self._fallback = fallback = {"": ""}
        moves = {"": children[""]}
        self._states = states = [""]  # those in which nothing has been found yet
        number = {"": 0}
        for state in states:
            for char, child in children[state].items():
                suffix = moves[fallback[state]].get(char, "") if state else ""
                if child not in patterns and suffix in number:
                    fallback[child] = suffix
                    compile_budget.spend(2 * len(moves[suffix]))
                    moves[child] = moves[suffix] | children[child]
                    number[child] = len(states)
                    states.append(child)
        self._edges = [_ranges(moves[state], number) for state in states]
        self.text = _core.automaton(self._edges, list(range(len(states))))

        self._heads: dict[str, list[str]] = {}  # from the tail of a pattern to what precedes it
        for pattern in patterns:
            for cut in range(1, len(pattern)):
                self._heads.setdefault(pattern[cut:], []).append(pattern[:cut])

    def text_before(self, tag: str) -> Node:
        """The texts after which the scan of `tag` finds nothing sooner or longer than `tag`."""
        compile_budget.spend(len(self._tags) // 8)
        start = tag[:-1]
        if any(other in start for other in self._tags):
            return _core.NOTHING
        # A text must not end in the head of a pattern that the start of the tag would complete.
        heads = frozenset(h for n in range(len(tag)) for h in self._heads.get(tag[: n + 1], ()))
        compile_budget.spend(len(heads) // 8)
        return _not_ending_in(self._tags, self._excludes, heads) if heads else self.text

    def not_ending_in(self, heads: frozenset[str]) -> Node:
        compile_budget.spend(sum(map(len, self._edges)) // 2)
        barred = set(heads)
        for state in self._states:
            if self._fallback[state] in barred:
                barred.add(state)
        finals = [i for i, state in enumerate(self._states) if state not in barred]
        return _core.automaton(self._edges, finals)

    def then(self, bodies: dict[str, Node], free: _Free) -> Node:
        """Free text, one of these tags, and its body."""
        if len(bodies) <= _FEW_TRIGGERS:
            return _core.choice(
                [_core.sequence([self._through(tag, free), body]) for tag, body in bodies.items()]
            )
        groups: dict[Node, list[Node]] = {}
        for tag, body in bodies.items():
            tagged = _core.sequence([_core.marker(tag), body])
            groups.setdefault(self.text_before(tag), []).append(tagged)
        return _core.choice(
            [_core.sequence([_core.call(free(t)), _core.choice(g)]) for t, g in groups.items()]
        )

    def _through(self, tag: str, free: _Free) -> Node:
        return _core.call(_core.sequence([free(self.text_before(tag)), _core.marker(tag)]))


_scanner = memoised(64)(_AhoCorasick)


@memoised(1024)
def _not_ending_in(tags: frozenset[str], excludes: frozenset[str], heads: frozenset[str]) -> Node:
    return _scanner(tags, excludes).not_ending_in(heads)


def _ranges(moves: dict[str, str], number: dict[str, int]) -> list[tuple[int, int, int]]:
    """One state's edges. A character that continues no pattern leads back to the start."""
    edges = []
    first = 0
    for char in sorted(moves):
        point = ord(char)
        if first < point:
            edges.append((first, point - 1, 0))
        if moves[char] in number:
            edges.append((point, point, number[moves[char]]))
        first = point + 1
    if first <= MAX_CODE_POINT:
        edges.append((first, MAX_CODE_POINT, 0))
    return edges
