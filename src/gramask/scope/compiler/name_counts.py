"""Groups and counts the visible names of a Γ by kind, starting from the counts of an earlier Γ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from gramask._util.cache import Cache
from gramask._util.persistent import NO_ENTRIES, PersistentMap, PersistentSet
from gramask.scope.compiler.kinds import Groups, union
from gramask.scope.compiler.view import View
from gramask.scope.environment import Environment, History, Symbol, history

_NO_NAMES = PersistentSet()
_KEPT_BYTES = 128 << 10  # about a hundred entries, as the cache charges a minimum for each


class NameCounts:
    def __init__(
        self, view: View, kinds: dict[str, int], earlier: NameCounts | None = None
    ) -> None:
        """`kinds` are those of the declared names that `earlier` lacks."""
        self._seeded = view.kinds.groups(view.seed)
        self.kind: PersistentMap = (earlier.kind if earlier else NO_ENTRIES).plus(kinds)
        self.declared: dict[int, PersistentSet] = earlier.declared.copy() if earlier else {}
        # How many seeded names of each kind are hidden.
        self.hidden: Counter[int] = earlier.hidden.copy() if earlier else Counter()
        groups: Groups = defaultdict(list)
        for name, kind in kinds.items():
            groups[kind].append(name)
            if (seeded := view.seed.get(name)) is not None:
                self.hidden[view.kinds.of_known(seeded)] += 1
        for kind, names in groups.items():
            self.declared[kind] = self._declared_of(kind).plus(names, view.spelling.words)
        gone = union(bit for bit, n in self.hidden.items() if n == len(self._seeded[bit]))
        self.present = union(self._seeded) & ~gone | union(self.declared)

    def count(self, kind: int) -> int:
        seeded, own = len(self._seeded.get(kind, ())) - self.hidden[kind], self._declared_of(kind)
        return seeded + len(own.recent) + sum(map(len, own.contents))

    def unhidden(self, kind: int) -> list[str]:
        return [name for name in self._seeded.get(kind, ()) if name not in self.kind]

    def names(self, kind: int) -> list[str]:
        own = self._declared_of(kind)
        return [*self.unhidden(kind), *chain(own.recent, *own.contents)]

    def _declared_of(self, kind: int) -> PersistentSet:
        return self.declared.get(kind, _NO_NAMES)


class NameCounter:
    """Counts for one grammar. The cost follows the names declared since the last count."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._kind_of = lru_cache(4096)(view.kinds.of_declared)
        # By the id of a history, which the entry keeps alive.
        self._known: Cache[tuple[History, NameCounts]] = Cache(_KEPT_BYTES)

    def of(self, env: Environment) -> NameCounts:
        link = latest = history(env)
        symbols = []
        while (known := self._known.get(id(link))) is None and link is not None:
            symbol, link = link
            symbols.append(symbol)
        earlier, kinds = known[1] if known else None, self._kinds(reversed(symbols))
        if earlier and any(earlier.kind.get(name, kind) != kind for name, kind in kinds.items()):
            earlier, kinds = None, self._kinds(env.declared())
        elif earlier:
            kinds = {name: kind for name, kind in kinds.items() if name not in earlier.kind}
        counts = earlier if earlier and not kinds else NameCounts(self._view, kinds, earlier)
        if symbols or known is None:
            self._known.store(id(latest), (latest, counts), 0)
        return counts

    def _kinds(self, symbols: Iterable[Symbol]) -> dict[str, int]:
        return {symbol.name: self._kind_of(symbol) for symbol in symbols}
