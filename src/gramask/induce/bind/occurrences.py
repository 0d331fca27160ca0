"""The first guess at what words mean, before any place has a role: each is where it first stood."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from gramask.induce.bind.resolving import Meaning, Outside, is_within, resolve
from gramask.induce.bind.words import Word


def site_of(word: Word) -> Hashable:
    """A coarse place, by which two occurrences of a word are alike or not."""
    features = "site", "before", "before_kind", "after", "after_kind", "is_suffix"
    return tuple(map(word.place.get, features))


def spread_of(words: Sequence[Word]) -> Counter[str]:
    """In how many examples each text occurs."""
    return Counter(text for text, _ in {(word.text, word.example) for word in words})


def first_meanings(words: Sequence[Word], outside: Outside) -> dict[Word, Meaning]:
    """A word refers to its first occurrence in its block, or else to a later one around the block.

    One that only repeats an occurrence at a like site, as a keyword does, refers to nothing.
    """
    meanings = resolve(words, outside, None, lambda region: region.has_block)
    firsts: dict[tuple[int, str], list[Word]] = defaultdict(list)
    for word in words:
        if meanings[word].declares:
            firsts[word.example, word.text].append(word)
    moved = _labels_of_jumps(words, len(outside.environments))
    for alike in firsts.values():
        blocks = {word: [x for x in word.regions if x.has_block] for word in alike}
        for at, word in enumerate(alike):
            for other in alike[at + 1 :]:
                if is_within(blocks[word], blocks[other]) and site_of(word) != site_of(other):
                    moved.setdefault(word, other)
    for word, meaning in meanings.items():
        source = meaning.source or (word if meaning.declares else None)
        source = source and moved.get(source, source)
        if source is word:
            meanings[word] = replace(meaning, declares=True, source=None)
        elif source and site_of(source) == site_of(word):
            meanings[word] = replace(meaning, source=None)
        elif source:
            meanings[word] = replace(meaning, declares=False, source=source)
    return meanings


def _labels_of_jumps(words: Sequence[Word], examples: int) -> dict[Word, Word]:
    """A site declares the words of another, in any order, if it has each of them just once."""
    spread = spread_of(words)
    sites: dict[Hashable, dict[tuple[int, str], list[Word]]] = defaultdict(dict)
    for word in words:
        if spread[word.text] <= max(1, 0.7 * examples):
            sites[site_of(word)].setdefault((word.example, word.text), []).append(word)
    moved: dict[Word, Word] = {}
    # Of two such sites, the one in fewer blocks has the last word.
    for labels in sorted(sites.values(), key=lambda x: -len(next(iter(x.values()))[0].regions)):
        if len({example for example, _ in labels}) < 2 or any(x[1:] for x in labels.values()):
            continue
        rare = {key for key in labels if spread[key[1]] <= max(1, examples / 4)}
        for jumps in sites.values():
            is_unlike = bool(rare - jumps.keys()) or any(x[1:] for x in jumps.values())
            if len(jumps) > 2 and is_unlike and jumps.keys() <= labels.keys():
                moved |= {word: labels[key][0] for key, each in jumps.items() for word in each}
    return moved
