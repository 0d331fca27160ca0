import os
import random
import subprocess
import sys
import threading
from concurrent.futures import wait

import pytest
from reference.generate import random_case, random_vocabulary
from support import BYTES, STOP, allowed

import gramask as gm
from gramask import grammars
from gramask.runtime.background import Background

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
PROGRAM = b'int main() { for (int i = 0; i < 9; ++i) f(i, "x"); return 0; }'


def masks_along(engine, grammar, text):
    matcher = engine.matcher(grammar)
    return [(allowed(matcher), matcher.accept(token)) for token in [*text, STOP]]


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_masks_stay_the_reference_masks_while_it_runs(seed):
    rng = random.Random(seed)
    engine = gm.Engine(random_vocabulary(rng), cache_bytes=rng.choice([0, 1 << 28, 1 << 28]))
    for _ in range(2):
        grammar, reference, bodies = random_case(rng, engine.vocabulary)
        matcher, futures = engine.matcher(grammar), []
        for _ in range(8):
            futures.append(
                engine.prefetch(grammar, rng.choice([1, 50]), classes=rng.random() < 0.3)
            )
            expected = reference.allowed()
            assert allowed(matcher, engine.vocabulary.size) == expected, bodies
            if onward := [token for token in expected if token != 0]:
                reference.accept(token := rng.choice(onward))
                assert matcher.accept(token)
        assert all(0 <= future.result() <= 50 for future in futures)


@pytest.mark.parametrize("classes", [False, True])
def test_it_spares_later_misses(classes):
    grammar, cold, warm = grammars.load("cpp"), gm.Engine(BYTES), gm.Engine(BYTES)
    assert warm.prefetch(grammar, None, classes=classes).result() > 50
    before = warm.stats().misses
    assert masks_along(warm, grammar, PROGRAM) == masks_along(cold, grammar, PROGRAM)
    assert warm.stats().misses - before < cold.stats().misses / 2


def test_a_second_prefetch_keeps_what_the_first_built():
    grammar, engine = grammars.load("json"), gm.Engine(BYTES)
    engine.prefetch(grammar, None).result()
    before = engine.stats().misses
    engine.prefetch(grammar, None).result()
    assert engine.stats().misses == before


def test_k_bounds_the_masks():
    engine, grammar = gm.Engine(BYTES), grammars.load("json")
    assert [engine.prefetch(grammar, k).result() for k in (0, 1, 5)] == [0, 1, 5]


def test_bad_arguments_fail_at_once():
    engine = gm.Engine(BYTES)
    with pytest.raises(gm.UsageError, match="k must be a whole number"):
        engine.prefetch(gm.regex("a"), -1)
    with pytest.raises(gm.UsageError, match="expected a Grammar"):
        engine.prefetch("a")


def test_an_error_stays_in_its_future():
    engine = gm.Engine(BYTES, max_work=1)
    assert isinstance(engine.prefetch(grammars.load("cpp")).exception(), gm.LimitError)
    assert engine.prefetch(grammars.load("cpp"), 0).result() == 0


def test_submitting_never_waits_and_a_backlog_drops_its_oldest():
    background, begun, gate = Background(), threading.Event(), threading.Event()
    first = background.submit(lambda: begun.set() or gate.wait())
    begun.wait()
    later = [background.submit(threading.get_ident) for _ in range(70)]
    assert not first.done()
    gate.set()
    wait(later)
    assert [future.cancelled() for future in later] == [True] * 6 + [False] * 64
    assert len({future.result() for future in later[6:]} - {threading.get_ident()}) == 1


def test_exit_drops_the_queue():
    script = """
import atexit, gramask as gm
from gramask import grammars
engine = gm.Engine(gm.Vocabulary([bytes([b]) for b in range(256)]))
futures = [engine.prefetch(grammars.load("cpp") + str(n), None) for n in range(60)]
atexit.register(lambda: print(all(f.done() for f in futures), futures[-1].cancelled()))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "True True\n", "")
