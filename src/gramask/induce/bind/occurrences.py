"""The first guess at what words mean, before any place has a role: each is where it first stood."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from gramask.induce.bind.decisions import Test
from gramask.induce.bind.resolving import Meaning, Outside, is_within, resolve
from gramask.induce.bind.words import Word

_Anchor = tuple[Test, ...]


def site_of(word: Word) -> Hashable:
    """A coarse place, by which two occurrences of a word are alike or not."""
    return tuple(map(word.place.get, ("site", "before", "before_kind", "after", "after_kind")))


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
    for labels in sites.values():
        if len({example for example, _ in labels}) < 2 or any(x[1:] for x in labels.values()):
            continue
        for jumps in sites.values():
            is_unlike = len(jumps) < len(labels) or any(x[1:] for x in jumps.values())
            if len(jumps) > 2 and is_unlike and jumps.keys() <= labels.keys():
                moved |= {word: labels[key][0] for key, each in jumps.items() for word in each}
    return moved


def keyword_pairs(first: dict[Word, Meaning]) -> Iterator[tuple[_Anchor, list[_Anchor]]]:
    """Each place after a keyword whose every word first stood after another keyword, with those.

    This finds a declaration even if all the examples choose the same name for it.
    """
    anchored: dict[_Anchor, list[Word]] = defaultdict(list)
    for word in first:
        anchored[_anchor(word)].append(word)
    for anchor, uses in anchored.items():
        sources = [source for word in uses if (source := first[word].source)]
        origins: list[_Anchor] = [x for x in dict.fromkeys(map(_anchor, sources)) if len(x) == 1]
        named = [word for origin in origins for word in anchored[origin]]
        # A setting such as `key=word` is seldom like this by chance, so two examples will do.
        is_common = len({word.example for word in uses}) + len(anchor) > 3
        is_sure = len(sources) == len(uses) and all(first[word].declares for word in named)
        if (
            anchor
            and is_common
            and is_sure
            and 2 * len({*sources} & {*named}) > len({*sources, *named})
        ):
            yield anchor, origins


def _anchor(word: Word) -> _Anchor:
    """The keyword before a word, or before its `=`."""
    place, before = word.place, Test("before", word.place.get("before"))
    if before.value and place["before_kind"] == "word":
        return (before,)
    is_anchored = before.value == "=" and place["earlier_kind"] == "word" and place.get("earlier")
    return (Test("earlier", place["earlier"]), before) if is_anchored else ()
