"""Binds words to their declarations, and learns from that where scopes end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from gramask.induce.bind.places import Place
from gramask.induce.parse.tree import (
    Block,
    Group,
    Item,
    Role,
    Statement,
    Token,
    TokenKind,
    blocks_of,
    first_token,
    is_symbol,
    is_word,
    spelling,
)
from gramask.scope import Environment, Symbol

Given = Callable[[Token], Symbol | None]


@dataclass
class Scoping:
    """What the examples show about scopes. Statements go by their first word."""

    leaky: set[str] = field(default_factory=set)  # the names of their blocks stay visible
    immediate: set[str] = field(default_factory=set)  # they can use what they declare
    lasting: set[tuple[str, str]] = field(default_factory=set)  # (statement, sort): outlives it
    assigning: set[str] = field(default_factory=set)  # sorts that are often declared again
    shadows: bool = False  # some declaration hides a visible name
    declared_at: dict[Token, Place] = field(default_factory=dict)  # the place of each one
    uses: list[Place] = field(default_factory=list)

    def sees(self, place: Place, declaration: Token) -> bool:
        home = self.declared_at[declaration]
        if declaration.start >= place.token.start:
            return False
        if home.statement is place.statement:
            return home.statement.head in self.immediate
        return home.statement in place.path or (
            not declaration.is_inner and all(head in self.leaky for head in _left(home, place))
        )


def _left(home: Place, place: Place) -> list[str]:
    """The statements whose blocks hold `home` and have ended before `place`."""
    pairs = zip(home.path[1::2], home.path[2::2], strict=True)
    return [x.head for x, block in pairs if isinstance(x, Statement) and block not in place.path]


def bind(places: Sequence[Place], given: Given) -> Scoping:
    """Marks keys, references and members, once the declarations are marked."""
    scoping = Scoping()
    declared: dict[tuple[int, str], list[Token]] = defaultdict(list)
    for place in places:
        if place.token.role is Role.DECLARATION:
            declared[place.token.example, place.token.text].append(place.token)
            scoping.declared_at[place.token] = place

    def declarations(place: Place) -> list[Token]:
        return declared.get((place.token.example, place.token.text), [])

    def is_known(place: Place) -> bool:
        earlier = declarations(place)
        return given(place.token) is not None or (
            bool(earlier) and earlier[0].start < place.token.start
        )

    words = [place for place in places if place.token.role is Role.LITERAL]
    _mark_keys(words, is_known)
    uses = _likely_uses([place for place in words if not place.token.is_key], is_known)
    for place in uses:
        place.token.role = Role.REFERENCE
    for place in places:
        if place.token is place.statement.items[0] and place.token.is_literal_word:
            place.statement.head = place.token.text
    for token, home in scoping.declared_at.items():
        token.sort = _sort(home)
        token.is_inner = bool(blocks_of(home.statement))
    uses += [place for place in places if place.token.role is Role.FORWARD]
    for place in uses:
        if not any(scoping.sees(place, each) for each in declarations(place)):
            _widen(scoping, place, declarations(place), given)
    _decide_inner(scoping)
    for place in uses:
        token, seen = place.token, [x for x in declarations(place) if scoping.sees(place, x)]
        if seen or token.role is Role.FORWARD:
            token.target = seen[-1] if seen else declarations(place)[0]
            token.sort = token.target.sort
        elif (symbol := given(token)) is not None:
            token.sort = symbol.sort or ""
        else:
            token.role = Role.LITERAL
    scoping.uses = uses
    _note_redeclarations(scoping, declarations, given)
    _bind_members([place for place in uses if place.token.role is Role.REFERENCE], scoping, given)
    return scoping


def _mark_keys(words: Sequence[Place], is_known: Callable[[Place], bool]) -> None:
    """Words before `=` or `:` are keys where many of them name nothing."""
    sites: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for place in words:
        before, after, value = place.at(-1), place.at(1), place.at(2)
        if not isinstance(after, Token) or not is_symbol(after, "=", ":") or value is None:
            continue
        is_parted = place.token.gap or is_symbol(before, "=", ":", ",")
        if place.bracket and (before is None or is_symbol(before, ",")):
            sites[place.bracket, after.text].append(place)
        elif before is not None and after.text == "=" and not after.gap and is_parted:
            sites["", "="].append(place)
    for each in sites.values():
        unknown = {place.token.text for place in each if not is_known(place)}
        if len(unknown) >= 0.4 * len({place.token.text for place in each}):
            for place in each:
                place.token.is_key = True


def _likely_uses(words: Sequence[Place], is_known: Callable[[Place], bool]) -> list[Place]:
    """Those that spell a name, except where so few do that it must be chance."""
    contexts: dict[tuple[str, str, str], list[Place]] = defaultdict(list)
    for place in words:
        contexts[place.context].append(place)
    found = []
    for each in contexts.values():
        known = [place for place in each if is_known(place)]
        others = {place.token.text for place in each if not is_known(place)}
        by_chance = 5 * len(known) < len(each) and len({p.token.text for p in known}) < len(others)
        found += known if not by_chance or each[0].left is None else []
    return sorted(found, key=lambda place: (place.token.example, place.token.start))


def _sort(home: Place) -> str:
    """Declarations that look alike begin as one sort, named for the nearest keyword."""
    left = home.left
    if isinstance(left, Group):
        at = next((at for at, item in enumerate(home.row) if item is left), 0)
        left = home.row[at - 1] if at else None
    is_word_of_value = len(home.bracket) == 1 and not home.statement.head
    if (
        isinstance(left, Token)
        and left.is_literal_word
        and not (left.is_accessed or is_word_of_value)
    ):
        return _spelled(left.text)
    if home.statement.head or home.bracket:
        return _spelled(home.statement.head + "_name") if home.statement.head else "label"
    return "name"


def _spelled(word: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else "_" for c in word).strip("_") or "name"


def _widen(scoping: Scoping, place: Place, declarations: list[Token], given: Given) -> None:
    """Makes the nearest declaration reach this use."""
    earlier = [each for each in declarations if each.start < place.token.start]
    if place.token.role is Role.FORWARD:
        earlier = earlier or declarations
    if not earlier or given(place.token) is not None:
        return
    home = min(
        (scoping.declared_at[x] for x in reversed(earlier)), key=lambda x: len(_left(x, place))
    )
    if home.statement is place.statement:
        scoping.immediate.add(home.statement.head)
    elif home.statement not in place.path:
        scoping.leaky.update(_left(home, place))
        scoping.lasting.add((home.statement.head, home.token.sort))
        home.token.is_inner = False


def _decide_inner(scoping: Scoping) -> None:
    """A statement's scope begins at its first inner name, so none that lasts may come later."""
    lasting_ahead: set[Statement] = set()
    for token, home in reversed(scoping.declared_at.items()):
        head = home.statement.head
        if head in scoping.leaky or (head, token.sort) in scoping.lasting:
            token.is_inner = False
        if not token.is_inner:
            lasting_ahead.add(home.statement)
        elif home.statement in lasting_ahead:
            token.is_inner = False


def _note_redeclarations(
    scoping: Scoping, declarations: Callable[[Place], list[Token]], given: Given
) -> None:
    for token, home in scoping.declared_at.items():
        hidden = [each for each in declarations(home) if scoping.sees(home, each)]
        scoping.shadows |= bool(hidden) or given(token) is not None
        if hidden and home.left is None and not home.bracket:
            scoping.assigning.add(token.sort)


def _bind_members(uses: Iterable[Place], scoping: Scoping, given: Given) -> None:
    """Follows `a.b[i].c` through the members that Γ gives to `a`, or to the type before it."""
    types = {
        token: symbol
        for token, home in scoping.declared_at.items()
        if isinstance(before := home.at(-1), Token) and before.role is Role.REFERENCE
        if before.target is None and (symbol := given(before)) is not None
    }
    is_typed = False
    for place in uses:
        target = place.token.target
        owner = given(place.token) if target is None else types.get(target)
        members = owner.members if owner else Environment()
        for item, after in zip(place.row[place.index + 1 :], _beyond(place), strict=True):
            if isinstance(item, Token) and item.is_accessed:
                if (member := members.get(item.text)) is None:
                    break
                item.role, members = Role.MEMBER, member.members
                is_typed |= target is not None
            elif (
                spelling(item) != "[" and not (isinstance(after, Token) and after.is_accessed)
            ) or spelling(item) == "(":
                break
    for token in types:
        token.is_typed = is_typed


def _beyond(place: Place) -> list[Item | None]:
    return [*place.row[place.index + 2 :], None][: len(place.row) - place.index - 1]


def mark_open_words(places: Sequence[Place]) -> None:
    """A word after a keyword is open if the examples keep bringing new ones there."""
    sites: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for place in places:
        before, after = place.at(-1), place.at(1)
        if place.bracket or not isinstance(before, Token) or not before.is_literal_word:
            continue
        calls = isinstance(after, Group) and not isinstance(place.statement.items[-1], Block)
        types = is_word(after) and isinstance(after, Token) and after.role is Role.DECLARATION
        has_suffix = after is not None and not first_token(after).gap and spelling(after) in "<.::"
        in_header = before is place.statement.items[0]
        if not (types or has_suffix or calls or (isinstance(after, Group) and not in_header)):
            sites[place.statement.head, before.text].append(place)
    for each in sites.values():
        if all(p.token.kind is TokenKind.WORD and p.token.role is Role.LITERAL for p in each):
            spread: dict[str, set[int]] = defaultdict(set)
            for place in each:
                spread[place.token.text].add(place.token.example)
            rare = sum(len(examples) == 1 for examples in spread.values())
            is_novel = rare >= 0.15 * sum(map(len, spread.values())) or len(spread) > 9
            if rare >= 3 and is_novel and len(spread) > 4:
                for place in each:
                    place.token.role = Role.OPEN
