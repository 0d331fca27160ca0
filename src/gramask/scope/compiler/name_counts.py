"""Groups and counts the visible names of a Γ by kind, starting from the counts of an earlier Γ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from gramask._util.cache import Cache
from gramask._util.persistent import NO_ENTRIES, PersistentMap, PersistentSet
from gramask.scope.compiler.kinds import Groups, union
from gramask.scope.compiler.view import View
from gramask.scope.environment import Environment, History, Symbol, history, seed_of

_Declared = dict[str, tuple[str, int]]  # each name and its kind, by its key

_NO_NAMES = PersistentSet()
_KEPT_BYTES = 128 << 10  # about a hundred entries, as the cache charges a minimum for each


class NameCounts:
    def __init__(self, view: View, new: _Declared, earlier: NameCounts | None = None) -> None:
        """`new` are the declared names that `earlier` lacks."""
        self._seeded = view.kinds.groups(view.seed)
        kinds = {key: kind for key, (_, kind) in new.items()}
        self.kind: PersistentMap = (earlier.kind if earlier else NO_ENTRIES).plus(kinds)  # by key
        self.declared: dict[int, PersistentSet] = earlier.declared.copy() if earlier else {}
        # The seeded names of each kind that are hidden.
        self.hidden: dict[int, frozenset[str]] = earlier.hidden.copy() if earlier else {}
        groups: Groups = defaultdict(list)
        for key, (name, kind) in new.items():
            groups[kind].append(name)
            if (seeded := seed_of(view.seed).by_key.get(key)) is not None:
                old = view.kinds.of_known(seeded)
                self.hidden[old] = self.hidden.get(old, frozenset()) | {seeded.name}
        for kind, names in groups.items():
            self.declared[kind] = self._declared_of(kind).plus(names, view.spelling.words)
        gone = union(bit for bit, own in self.hidden.items() if len(own) == len(self._seeded[bit]))
        self.present = union(self._seeded) & ~gone | union(self.declared)

    def count(self, kind: int) -> int:
        seeded = len(self._seeded.get(kind, ())) - len(self.hidden.get(kind, ()))
        own = self._declared_of(kind)
        return seeded + len(own.recent) + sum(map(len, own.contents))

    def unhidden(self, kind: int) -> list[str]:
        hidden = self.hidden.get(kind, ())
        return [name for name in self._seeded.get(kind, ()) if name not in hidden]

    def names(self, kind: int) -> list[str]:
        own = self._declared_of(kind)
        return [*self.unhidden(kind), *chain(own.recent, *own.contents)]

    def _declared_of(self, kind: int) -> PersistentSet:
        return self.declared.get(kind, _NO_NAMES)


class NameCounter:
    """Counts for one grammar. The cost follows the names declared since the last count."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.kind_of = lru_cache(4096)(view.kinds.of_declared)
        # By the id of a history, which the entry keeps alive.
        self._known: Cache[tuple[History, NameCounts]] = Cache(_KEPT_BYTES)

    def of(self, env: Environment) -> NameCounts:
        link = latest = history(env)
        symbols = []
        while (known := self._known.get(id(link))) is None and link is not None:
            symbol, link = link
            symbols.append(symbol)
        earlier, kinds = known[1] if known else None, self._kinds(reversed(symbols))
        if earlier and any(earlier.kind.get(key, new[1]) != new[1] for key, new in kinds.items()):
            earlier, kinds = None, self._kinds(env.declared())
        elif earlier:
            kinds = {key: new for key, new in kinds.items() if key not in earlier.kind}
        counts = earlier if earlier and not kinds else NameCounts(self._view, kinds, earlier)
        if symbols or known is None:
            self._known.store(id(latest), (latest, counts), 0)
        return counts

    def _kinds(self, symbols: Iterable[Symbol]) -> _Declared:
        key = self._view.namespaces.key
        return {key(each.name, each.sort): (each.name, self.kind_of(each)) for each in symbols}
