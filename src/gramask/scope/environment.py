"""The environment: the names that exist at one place in a text. Γ is its symbol in comments.

A name's sort says what it is, such as a variable or a label. Both terms are from the paper
Decode-Time Grammars.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain, groupby
from types import MappingProxyType
from typing import Any, TypeAlias

from gramask import limits
from gramask._util import compile_budget
from gramask._util.json_pointer import escape
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError, UsageError
from gramask.scope import table
from gramask.scope.namespaces import ONE_NAMESPACE, Namespaces
from gramask.syntax.source import depth_guarded

_COST_PER_NAME = 6

Sorts = str | Iterable[str] | None
History: TypeAlias = "tuple[Symbol, History] | None"  # the last declaration, and those before it


class Symbol:
    """A name with its sorts, attributes and members. Immutable.

    Lists among the attributes become tuples. `members` is whatever `Environment` takes.
    """

    __slots__ = ("_hash", "attributes", "members", "name", "sort", "sorts", "type")

    def __init__(
        self, name: str, sort: Sorts = None, /, members: Any = None, **attributes: Any
    ) -> None:
        if not isinstance(name, str) or not name or has_surrogate(name):
            raise GrammarError(f"a name must be text that is not empty, not {name!r}")
        self.name = name
        self.sorts = sort_names(sort)
        self.members: Environment = _NO_MEMBERS if members is None else Environment.of(members)
        self.attributes: Mapping[str, Hashable] = MappingProxyType(
            {key: frozen(value) for key, value in attributes.items()}
        )
        self.sort = self.sorts[0] if self.sorts else None  # most names have one
        self.type: Any = self.attributes.get("type")  # which may be a `Type`
        self._hash = hash((name, self.sorts, self.members, frozenset(self.attributes.items())))

    def get(self, attribute: str, default: Any = None) -> Any:
        return self.attributes.get(attribute, default)

    def fits(self, sort: Sorts = None, /, **attributes: Any) -> bool:
        """Whether it has one of these sorts, if any are given, and all of these attributes."""
        wanted = sort_names(sort)
        if wanted and not any(map(wanted.__contains__, self.sorts)):
            return False
        return all((k, frozen(v)) in self.attributes.items() for k, v in attributes.items())

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Symbol)
            and (self._hash, self.name, self.sorts) == (other._hash, other.name, other.sorts)
            and self.attributes == other.attributes
            and self.members == other.members
        )

    def __repr__(self) -> str:
        details = {**self.attributes, **({"members": self.members} if self.members else {})}
        sort = self.sorts if len(self.sorts) > 1 else self.sort
        listed = "".join(f", {key}={value!r}" for key, value in details.items())
        return f"Symbol({self.name!r}, {sort!r}{listed})"


class Seed:
    """The first names of an environment, which all that are made from it share."""

    __slots__ = ("_hash", "by_key", "listed", "namespaces")

    def __init__(self, symbols: list[Symbol], namespaces: Namespaces) -> None:
        self.listed, self.namespaces = symbols, namespaces  # other namespaces may tell more apart
        self.by_key = {namespaces.key(symbol.name, symbol.sort): symbol for symbol in symbols}
        self._hash = hash(frozenset(symbols))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Seed)
            and (self._hash, self.namespaces, self.by_key)
            == (other._hash, other.namespaces, other.by_key)
        )


class Environment:
    """Names in nested scopes. Immutable and hashable: each change returns a new one.

    The seed maps each name to None, a sort, or `{"sort": ..., "members": seed, attribute: ...}`.
    It may also be a list of names and `Symbol`s. Seeded names belong to the outermost scope.
    A name that stands in several namespaces maps to a list of such objects.
    """

    __slots__ = (
        "_declared",
        "_hash",
        "_history",
        "_local",
        "_note_hashes",
        "_notes",
        "_outer",
        "_seed",
        "_sum",
    )
    _seed: Seed
    _declared: table.Table  # the visible declarations of all scopes, by their keys
    _local: table.Table  # those of the innermost
    _history: History  # how `_declared` came about; no part of its meaning
    _outer: Environment | None
    _notes: dict[Hashable, Hashable]
    _note_hashes: dict[Hashable, int]  # so that one note's change hashes no other again
    _sum: int  # of the hashes of all but the notes, so that order does not count
    _hash: int

    def __init__(self, seed: Any = None, namespaces: Namespaces = ONE_NAMESPACE) -> None:
        self._seed = Seed([] if seed is None else read_symbols(seed), namespaces)
        self._declared, self._local, self._outer, self._notes = {}, {}, None, {}
        self._note_hashes = {}
        self._history = None
        self._hash = self._sum = hash(self._seed)

    @classmethod
    def of(cls, seed: Any) -> Environment:
        """`seed` itself if it is an environment, and otherwise one made from it."""
        return seed if isinstance(seed, Environment) else cls(seed)

    def declare(self, name: str | Symbol, sort: Sorts = None, /, **attributes: Any) -> Environment:
        """With this name in the innermost scope, where it hides any other of its spelling."""
        symbol = name if isinstance(name, Symbol) else Symbol(name, sort, **attributes)
        key = self._key(symbol)
        replaced = table.get(self._local, key)
        if replaced == symbol:
            return self
        local = table.put(self._local, key, symbol)
        declared = local if self._outer is None else table.put(self._declared, key, symbol)
        total = self._sum + hash(symbol) - (hash(replaced) if replaced else 0)
        new = self._changed(declared, local, self._outer, total)
        new._history = symbol, self._history
        return new

    def enter(self) -> Environment:
        """With a new, empty innermost scope."""
        outer = self._with_notes({}, {}) if self._notes else self
        return self._changed(self._declared, {}, outer, hash((self._sum, 1)))

    def leave(self) -> Environment:
        """Without the innermost scope. Notes stay as they are."""
        if self._outer is None:
            raise UsageError("the outermost scope cannot be left; pair each leave with an enter")
        return (
            self._outer._with_notes(self._notes, self._note_hashes) if self._notes else self._outer
        )

    def outermost(self) -> Environment:
        """The outermost scope alone, with no notes."""
        env = self
        while env._outer is not None:
            env = env._outer
        return env._with_notes({}, {}) if env._notes else env

    def note(self, key: Hashable, value: Hashable) -> Environment:
        """With a language's own state, such as the last reference. None removes the note."""
        notes = {**self._notes, key: value}
        hashes = {**self._note_hashes, key: hash((key, value))}
        if value is None:
            del notes[key], hashes[key]
        return self._with_notes(notes, hashes)

    def noted(self, key: Hashable, default: Any = None) -> Any:
        return self._notes.get(key, default)

    def get(self, name: str, sort: str | None = None) -> Symbol | None:
        """The visible symbol of this name in a sort's namespace, or in the first that has it."""
        for key in self._keys(name, sort):
            if symbol := table.get(self._declared, key) or self._seed.by_key.get(key):
                return symbol
        return None

    def find(self, name: str, sorts: Iterable[str]) -> Symbol | None:
        """The symbol that a reference to one of these sorts means by this name."""
        own = (each for sort in sorts if (each := self.get(name, sort)) and sort in each.sorts)
        return next(own, None) or self.get(name)

    def is_local(self, name: str, sort: str | None = None) -> bool:
        """Whether the innermost scope has this name, in the namespace of a sort or in any."""
        return any(
            table.get(self._local, key) or (self._outer is None and key in self._seed.by_key)
            for key in self._keys(name, sort)
        )

    def declared(self) -> list[Symbol]:
        """The visible symbols that were not seeded, by name."""
        return sorted(table.values(self._declared), key=_name)

    def symbols(self, sort: Sorts = None, /, **attributes: Any) -> list[Symbol]:
        """The visible symbols that have one of these sorts and all these attributes, by name."""
        declared = ((self._key(symbol), symbol) for symbol in table.values(self._declared))
        found: Iterable[Symbol] = dict(chain(self._seed.by_key.items(), declared)).values()
        if (sorts := sort_names(sort)) or attributes:
            found = (symbol for symbol in found if symbol.fits(sorts, **attributes))
        return sorted(found, key=_name)

    def names(self, sort: Sorts = None, /, **attributes: Any) -> list[str]:
        """The names of `symbols`."""
        return [symbol.name for symbol in self.symbols(sort, **attributes)]

    @property
    def depth(self) -> int:
        """How many scopes have been entered and not left."""
        depth, outer = 0, self._outer
        while outer is not None:
            depth, outer = depth + 1, outer._outer
        return depth

    def to_data(self) -> dict[str, Any]:
        """The visible symbols as a seed, which `json.dumps` takes if their attributes allow."""
        data: dict[str, Any] = {}
        for name, same in groupby(self.symbols(), _name):
            entries = list(map(_entry, same))
            is_bare = len(entries) == 1 and len(entries[0]) == 1
            data[name] = entries[0]["sort"] if is_bare else entries if entries[1:] else entries[0]
        return data

    def __getitem__(self, name: str) -> Symbol:
        if (symbol := self.get(name)) is None:
            raise KeyError(name)
        return symbol

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.get(name) is not None

    def __iter__(self) -> Iterator[str]:
        return map(_name, self.symbols())

    def __len__(self) -> int:
        seeded = self._seed.by_key
        return len(seeded) + sum(self._key(s) not in seeded for s in table.values(self._declared))

    def __bool__(self) -> bool:
        return bool(self._seed.by_key or self._declared)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Environment) or self._hash != other._hash:
            return False
        mine: Environment | None = self
        theirs: Environment | None = other
        while mine is not theirs:
            if mine is None or theirs is None or (mine._local,) != (theirs._local,):
                return False
            mine, theirs = mine._outer, theirs._outer
        return (self._notes, self._seed) == (other._notes, other._seed)

    def __repr__(self) -> str:
        return f"Environment({self.to_data()!r})"

    def _key(self, symbol: Symbol) -> str:
        return self._seed.namespaces.key(symbol.name, symbol.sort)

    def _keys(self, name: str, sort: str | None) -> list[str]:
        namespaces = self._seed.namespaces
        is_one = sort is not None or not namespaces.groups
        return [namespaces.key(name, sort)] if is_one else namespaces.keys(name)

    def _with_notes(
        self, notes: dict[Hashable, Hashable], hashes: dict[Hashable, int]
    ) -> Environment:
        new = object.__new__(type(self))
        new._seed, new._declared, new._local = self._seed, self._declared, self._local
        new._outer, new._history, new._sum = self._outer, self._history, self._sum
        new._notes, new._note_hashes = notes, hashes
        new._hash = hash(sum(hashes.values(), self._sum))
        return new

    def _changed(
        self, declared: table.Table, local: table.Table, outer: Environment | None, total: int
    ) -> Environment:
        new = self._with_notes(self._notes, self._note_hashes)
        new._declared, new._local, new._outer, new._sum = declared, local, outer, total
        new._hash = hash(sum(self._note_hashes.values(), total))
        return new


_NO_MEMBERS = Environment()


def history(env: Environment) -> History:
    """The declarations of the open scopes. A new Γ shares all but its own with the last."""
    return env._history


def seed_of(env: Environment) -> Seed:
    return env._seed


def local_symbols(env: Environment) -> Iterator[Symbol]:
    """Those declared in the innermost scope."""
    return table.values(env._local)


def sort_names(sort: Sorts) -> tuple[str, ...]:
    if sort is None:
        return ()
    if isinstance(sort, str):
        return (sort,)
    if type(sort) is tuple or (isinstance(sort, Iterable) and not isinstance(sort, Mapping)):
        sorts = tuple(sort)
        if all(isinstance(each, str) for each in sorts):
            return sorts
    raise GrammarError(f"a sort must be a string or a list of strings, not {sort!r}")


def frozen(value: Any) -> Hashable:
    """A hashable value that is equal for equal JSON data."""
    if isinstance(value, list | dict):
        limits.check_data(value, "an attribute")
    return _frozen(value)


def _frozen(value: Any) -> Hashable:
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, dict):
        return _Record({key: _frozen(item) for key, item in value.items()})
    if value.__hash__ is None:
        raise GrammarError(f"an attribute must be JSON data or hashable, not {value!r}")
    return value  # type: ignore[no-any-return]


class _Record(dict[Any, Hashable]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _name(symbol: Symbol) -> str:
    return symbol.name


def _entry(symbol: Symbol) -> dict[str, Any]:
    entry = {"sort": list(symbol.sorts) if len(symbol.sorts) > 1 else symbol.sort}
    members = {"members": symbol.members.to_data()} if symbol.members else {}
    return {**entry, **symbol.attributes, **members}


@depth_guarded
def read_symbols(seed: Any) -> list[Symbol]:
    """Those of whatever `Environment` takes, before any hides another of the seed."""
    limits.check_data(seed, "the environment")
    return _symbols(seed)


def _symbols(seed: Any) -> list[Symbol]:
    if isinstance(seed, Environment):
        symbols = [*seed._seed.listed, *seed.declared()]
    elif isinstance(seed, Mapping):
        compile_budget.spend(_COST_PER_NAME * (1 + len(seed)))
        symbols = [_symbol(name, each) for name, entry in seed.items() for each in _each(entry)]
    elif isinstance(seed, Iterable) and not isinstance(seed, str | bytes):
        symbols = [item if isinstance(item, Symbol) else _bare(item) for item in seed]
    else:
        raise GrammarError(
            f"an environment must map names to sorts, or list names; this is {type(seed).__name__}"
        )
    return symbols


def _each(entry: Any) -> list[Any]:
    is_several = isinstance(entry, list) and entry and all(isinstance(e, Mapping) for e in entry)
    return entry if is_several else [entry]


def _bare(name: str) -> Symbol:
    compile_budget.spend(_COST_PER_NAME)
    return Symbol(name)


def _symbol(name: str, entry: Any) -> Symbol:
    try:
        if not isinstance(entry, Mapping):
            return Symbol(name, entry)
        details = {str(key): value for key, value in entry.items()}
        if isinstance(members := details.get("members"), dict):
            details["members"] = _symbols(members)  # measured with the whole
        return Symbol(name, details.pop("sort", None), **details)
    except GrammarError as error:
        inner = "" if error.pointer is None else f"/members{error.pointer}"
        raise error.restated(error.reason, pointer=f"/{escape(name)}{inner}") from None
