"""A made-up library that no model has seen. Its names are sensible, but not the first guess."""

from __future__ import annotations

import dataclasses as _dataclasses


@_dataclasses.dataclass
class Parcel:
    label: str
    grams: int
    fragile: bool = False

    def in_kilos(self) -> float:
        return self.grams / 1000

    def relabelled(self, label: str) -> Parcel:
        return Parcel(label, self.grams, self.fragile)


class Depot:
    def __init__(self, town: str, slots: int = 10) -> None:
        self.town, self.slots = town, slots
        self.parcels: list[Parcel] = []

    def stow(self, parcel: Parcel) -> None:
        self.parcels.append(parcel)

    def release(self, label: str) -> Parcel:
        parcel = self.look_up(label)
        self.parcels.remove(parcel)
        return parcel

    def look_up(self, label: str) -> Parcel:
        return {parcel.label: parcel for parcel in self.parcels}[label]

    def holds(self, label: str) -> bool:
        return label in self.labels()

    def labels(self, alphabetical: bool = False) -> list[str]:
        labels = [parcel.label for parcel in self.parcels]
        return sorted(labels) if alphabetical else labels

    def count_parcels(self) -> int:
        return len(self.parcels)

    def total_grams(self) -> int:
        return sum(parcel.grams for parcel in self.parcels)

    def free_slots(self) -> int:
        return self.slots - len(self.parcels)

    def heaviest(self) -> Parcel:
        return max(self.parcels, key=lambda parcel: parcel.grams)

    def empty_out(self) -> None:
        self.parcels.clear()

    def as_json(self) -> str:
        import json

        return json.dumps([_dataclasses.asdict(parcel) for parcel in self.parcels])


class Route:
    def __init__(self, start: str) -> None:
        self.towns, self._legs = [start], list[float]()

    def add_leg(self, town: str, km: float) -> None:
        self.towns.append(town)
        self._legs.append(km)

    def total_km(self) -> float:
        return sum(self._legs)

    def longest_leg(self) -> float:
        return max(self._legs)

    def hours_at(self, kmh: float) -> float:
        return self.total_km() / kmh

    def last_town(self) -> str:
        return self.towns[-1]

    def backwards(self) -> Route:
        route = Route(self.last_town())
        route.towns, route._legs = self.towns[::-1], self._legs[::-1]
        return route


def postage(parcel: Parcel, express: bool = False) -> int:
    return (200 + parcel.grams // 10) * (2 if express else 1)


def format_cents(cents: int) -> str:
    return f"{cents / 100:.2f}"


def move_all(source: Depot, target: Depot) -> None:
    target.parcels += source.parcels
    source.empty_out()
