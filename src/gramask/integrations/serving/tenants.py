"""A tenant for each cache salt, and one budget for the memory of them all."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Hashable
from weakref import WeakValueDictionary

from gramask._util import tenancy
from gramask._util.cache import Cache
from gramask.grammar import Grammar
from gramask.integrations.serving.statistics import Statistics
from gramask.runtime.engine import Engine, Stats

_CACHED_SOURCE_BYTES = 16 << 20
_MASKS_BETWEEN_REVIEWS = 64
# An engine reports its own cache. These estimates of the rest were fitted to the resident size.
_TENANT_BYTES = 128 << 10
_BYTES_PER_CHARACTER = 8
_BYTES_PER_UNIT = 32  # of the compile budget
_COMPILERS_SHARE = 4  # their caches evict by themselves at about a quarter of `cache_bytes`


class Tenant:
    """One salt's engine and recent grammars. Its requests keep it alive once it is evicted."""

    def __init__(self, engine: Engine, owner: Tenants) -> None:
        self.engine, self.statistics, self._owner = engine, owner.statistics, owner
        self.grammars: Cache[Grammar] = Cache(_CACHED_SOURCE_BYTES)
        self.unreviewed_masks = self._compiled_bytes = 0
        self._counted = Stats(0, 0, 0, 0)
        with engine:
            self._tables = tenancy.current()

    def charge(self, characters: int = 0, units: int = 0) -> None:
        """For a compilation. Even one that fails leaves parts in the compilers' caches."""
        self._compiled_bytes += _BYTES_PER_CHARACTER * characters + _BYTES_PER_UNIT * units

    def note_mask(self) -> None:
        self.statistics.masks += 1
        self.unreviewed_masks += 1
        if self.unreviewed_masks >= _MASKS_BETWEEN_REVIEWS:
            self._owner.review(self)

    def measure(self) -> int:
        """Its size in bytes. This also brings the statistics of its cache up to date."""
        old, new, totals = self._counted, self.engine.stats(), self.statistics
        self._counted, self.unreviewed_masks = new, 0
        totals.mask_cache_hits += new.hits - old.hits
        totals.mask_cache_misses += new.misses - old.misses
        totals.cache_evictions += new.evictions - old.evictions
        compiled = min(self._compiled_bytes, self.engine.limits.cache_bytes // _COMPILERS_SHARE)
        texts: int = sum(engine.stats()[2] for engine in list(self._tables.byte_engines.values()))
        return _TENANT_BYTES + new.bytes + compiled + texts

    def clear(self) -> None:
        self.engine.clear()
        self.grammars, self._compiled_bytes = Cache(_CACHED_SOURCE_BYTES), 0
        self.measure()


class Tenants:
    """Thread-safe. The salt None has `engine` itself, whose `cache_bytes` is the budget.

    Any tenant may use the whole budget. Past it, those that were used longest ago are emptied.
    """

    def __init__(self, engine: Engine, statistics: Statistics) -> None:
        self._engine, self.statistics = engine, statistics
        self._unsalted = Tenant(engine, self)
        self._alive = WeakValueDictionary[Hashable, Tenant]([(None, self._unsalted)])
        self._sizes: OrderedDict[Tenant, int] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, salt: Hashable) -> Tenant:
        with self._lock:
            tenant = self._alive.get(salt)
            if tenant is None:
                tenant = self._alive[salt] = Tenant(self._engine.tenant(), self)
            return tenant

    def review(self, tenant: Tenant) -> None:
        """Measures a tenant that has been used, and makes room for it."""
        totals = self.statistics
        with self._lock:
            size = tenant.measure()
            totals.cache_bytes += size - self._sizes.pop(tenant, 0)
            while self._sizes and totals.cache_bytes > self._engine.limits.cache_bytes:
                self._evict_oldest()
            self._sizes[tenant] = size
            totals.tenants = len(self._sizes)

    def review_all(self) -> None:
        with self._lock:
            used = [tenant for tenant in self._alive.values() if tenant.unreviewed_masks]
        for tenant in used:
            self.review(tenant)

    def clear(self) -> None:
        with self._lock:
            while self._sizes:
                self._evict_oldest()
            self.statistics.tenants = 0

    def _evict_oldest(self) -> None:
        tenant, size = self._sizes.popitem(last=False)
        self.statistics.cache_bytes -= size
        tenant.clear()
