"""What is fuzzed. Each target compiles its input and walks the grammar."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import gramask as gm
from gramask.schema.resolve.keywords import KEYWORDS
from gramask.scope import language
from gramask.syntax.templates import Template
from gramask.tools.styles import STYLES
from tests.fuzz import json_seeds, saved_files, text_seeds
from tests.fuzz.mutation import JsonMutator, MutateBytes
from tests.fuzz.walk import VOCABULARY, allowed_tokens, walk

_ROOT = Path(__file__).parents[2]
_ENGINE = gm.Engine(VOCABULARY, cache_bytes=32 << 20)
_SCHEMA_FLAGS = ("any_order", "extra_keys", "lenient", "require_all", "unique_keys")


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes, Random], None]
    seeds: list[bytes]
    words: list[str]
    mutate: Callable[[bytes, Random, MutateBytes], bytes] | None = None
    longest: int = 1024

    def run(self, data: bytes) -> None:
        """Whatever this raises is a finding. All its choices follow from the input."""
        with suppress(gm.GramaskError):
            self.check(data, Random(data))


def _text_target(
    build: Callable[[str, Random], gm.Grammar], seeds: Iterable[str], words: list[str]
) -> Target:
    def check(data: bytes, rng: Random) -> None:
        walk(_ENGINE, build(data.decode(errors="surrogateescape"), rng), rng)

    return Target(check, [seed.encode() for seed in seeds], [*words, "\n", " "])


def _json_target(
    build: Callable[[str, Random], gm.Grammar], seeds: list[Any], words: list[str]
) -> Target:
    text = _text_target(build, map(json.dumps, seeds), words)
    return Target(text.check, text.seeds, words, JsonMutator(seeds, words), 2048)


def _bound(template: Template, rng: Random) -> gm.Grammar:
    texts = ["a", ["a", "ab"], gm.regex("[ab]*"), gm.ebnf('root ::= "(" root? ")"')]
    arguments: dict[str, Any] = {name: rng.choice(texts) for name in template.parameters}
    for _ in template.parameters:
        try:
            return template.bind(**arguments)
        except gm.GrammarError as error:
            counts = [name for name in arguments if f"{name!r} is a count" in str(error)]
            arguments |= {name: rng.choice([0, 1, 2, 1000]) for name in counts}
    return template.bind(**arguments)


def _language(text: str, rng: Random) -> gm.Grammar:
    names = rng.choice([None, {"a": "var", "ab": {"sort": "buffer", "shape": [1]}}])
    return language(text).grammar(names, policy=rng.choice([None, None, None, "open"]))


def _schema(text: str, rng: Random) -> gm.Grammar:
    flags = {flag: rng.random() < 0.5 for flag in _SCHEMA_FLAGS if rng.random() < 0.3}
    return gm.json_schema(text, **flags)


def _check_saved(data: bytes, rng: Random) -> None:
    engine = gm.Engine(saved_files.VOCABULARY)
    loaded = saved_files.load(engine, data)
    grammar = _bound(loaded, rng) if isinstance(loaded, Template) else loaded
    # A forged file may hold false token classes, or a policy in a place that it cannot serve.
    allowed_tokens(engine.matcher(grammar), engine.vocabulary.size)
    walk(engine.tenant(), grammar, rng, may_dead_end=grammar.node.is_scoped)


def _saved_target() -> Target:
    seeds = list(saved_files.seeds(_ROOT / "tests"))
    longest = 2 * max(map(len, seeds))
    return Target(_check_saved, seeds, [], saved_files.BodyMutator(seeds), longest)


def _language_target() -> Target:
    examples = [path.read_text("utf-8") for path in sorted(_ROOT.glob("examples/*.lang"))]
    return _text_target(_language, [*text_seeds.LANGUAGE, *examples], text_seeds.LANGUAGE_WORDS)


TARGETS: dict[str, Callable[[], Target]] = {
    "regex": partial(
        _text_target, lambda text, _: gm.regex(text), text_seeds.REGEX, text_seeds.REGEX_WORDS
    ),
    "ebnf": partial(
        _text_target, lambda text, _: gm.ebnf(text), text_seeds.EBNF, text_seeds.EBNF_WORDS
    ),
    "lark": partial(
        _text_target, lambda text, _: gm.lark(text), text_seeds.LARK, text_seeds.LARK_WORDS
    ),
    "template": partial(
        _text_target,
        lambda text, rng: _bound(Template(text), rng),
        text_seeds.TEMPLATE,
        text_seeds.TEMPLATE_WORDS,
    ),
    "lang": _language_target,
    "schema": partial(
        _json_target, _schema, json_seeds.SCHEMAS, [*KEYWORDS, *json_seeds.SCHEMA_WORDS]
    ),
    "tags": partial(
        _json_target,
        lambda text, _: gm.structural_tag(text),
        json_seeds.TAGS,
        [*STYLES, *json_seeds.TAG_WORDS],
    ),
    "saved": _saved_target,
}
