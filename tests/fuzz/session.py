"""One target under atheris, in a process of its own: `session TARGET CPU_SECONDS FOLDER`.

It carries on past an exception, and keeps the shortest input for each place that raised one.
"""

import os
import sys
import time
import traceback
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import Any

import atheris

_SLOW_SECONDS = 2
_MEGABYTES = 1024
# The modules whose coverage guides each target. Instrumenting all would take many seconds.
_SYNTAX = ("syntax.token_stream", "syntax.expression", "syntax.linker", "syntax.dispatch")
_COVERED = {
    "regex": ("syntax.regex",),
    "ebnf": (*_SYNTAX, "syntax.ebnf"),
    "lark": (*_SYNTAX, "syntax.lark", "syntax.regex"),
    "template": (*_SYNTAX, "syntax.ebnf", "syntax.templates"),
    "lang": ("scope", "syntax.ebnf.parser"),
    "schema": ("schema",),
    "tags": ("tools", "syntax.dispatch"),
    "saved": (
        "saved",
        "_util.node_list",
        "runtime.prefetch",
        "runtime.token_classes",
    ),
}


def _instrumented(name: str) -> Any:
    folder = Path(find_spec("gramask").origin).parent
    paths = (path.relative_to(folder).with_suffix("") for path in folder.rglob("*.py"))
    modules = (".".join(path.parts).removesuffix(".__init__") for path in paths)
    others = [f"gramask.{module}" for module in modules if not module.startswith(_COVERED[name])]
    with atheris.instrument_imports(["gramask"], others, enable_loader_override=False):
        from tests.fuzz.targets import TARGETS

        return TARGETS[name]()


class Session:
    def __init__(self, name: str, seconds: float, folder: Path) -> None:
        self._name, self._seconds, self._folder = name, seconds, folder
        self._target = _instrumented(name)
        self._inputs = 0
        self._began = time.process_time()

    def run(self) -> None:
        corpus, dictionary = self._folder / "corpus", self._folder / "dictionary"
        corpus.mkdir(exist_ok=True)
        for index, seed in enumerate(self._target.seeds):
            (corpus / f"seed-{index}").write_bytes(seed)
        words = ("".join(f"\\x{b:02x}" for b in word.encode()) for word in self._target.words)
        dictionary.write_text("".join(f'"{word}"\n' for word in [*words, "0"]))
        flags = {
            "dict": dictionary,
            "max_len": self._target.longest,
            "rss_limit_mb": _MEGABYTES,
            "timeout": 120,
            "report_slow_units": 120,
            "artifact_prefix": f"{self._folder}/findings/",
        }
        arguments = [sys.argv[0], str(corpus), *(f"-{k}={v}" for k, v in flags.items())]
        mutator = {"custom_mutator": self._mutate} if self._target.mutate else {}
        atheris.Setup(arguments, self._test, **mutator)
        atheris.Fuzz()

    def _mutate(self, data: bytes, longest: int, seed: int) -> bytes:
        def mutate_bytes(part: bytes) -> bytes:
            return atheris.Mutate(part or b"a", len(part) + 16)

        rng = Random(seed)
        is_blind = rng.random() < 0.1
        changed = mutate_bytes(data) if is_blind else self._target.mutate(data, rng, mutate_bytes)
        return changed[:longest]

    def _test(self, data: bytes) -> None:
        began = time.process_time()
        if began - self._began > self._seconds:  # libFuzzer's own bound is on the wall clock
            spent = began - self._began
            print(f"{self._name}: {self._inputs} inputs in {spent:.0f} s of CPU", flush=True)
            os._exit(0)
        self._inputs += 1
        try:
            self._target.run(data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            self._keep(f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}", data)
        if time.process_time() - began > _SLOW_SECONDS:
            self._keep(f"slow-{self._inputs}", data)

    def _keep(self, name: str, data: bytes) -> None:
        path = self._folder / "findings" / name
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)


if __name__ == "__main__":
    Session(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3])).run()
