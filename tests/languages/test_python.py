"""Python: its syntax, its scoping rules, and the members and keywords of what is installed."""

import ast
import os
import sys
import warnings
from functools import cache
from random import Random

import pyflakes.checker
import pytest
from languages.walks import Walker

import gramask as gm
from gramask.languages import python
from gramask.runtime.bytewise import byte_matcher

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "3"))
_UNDEFINED = ("UndefinedName", "UndefinedLocal")


@cache
def grammar():
    return python.grammar()


def refusal(text, of=None):
    """The text with `^` before the first byte that is refused, which may be its end."""
    of = of or grammar()
    at = len(of.viable_prefix(text))
    return text if of.accepts(text) else f"{text[:at]}^{text[at:]}"


def check(marked, of=None):
    assert refusal(marked.replace("^", ""), of) == marked


SYNTAX = [
    "",
    "# only a comment",
    "x = 1; y = 0x_f, 1_0.e-3j, .5, 1 .real, 1..real, ...;\r\nif x:\r\n\tpass\r\n\r\n\tdel y\r\n",
    "x = 1 + \\\n  2\nif x:\n        y = (1,  # one\n  2)\n  # aside\n\n        x = y\nelse: pass",
    "größe = 变量 = 1\nprint(größe, 变量)",
    "a = rb'\\x' B\"\\x41\"\nb = '' 'a' r'\\'' \"\"\"a\"\"b\n\"\"\" '\\N{EM DASH}\\u00e9\\\n'",
    "a = 1\nf'{a!r:>{a}} {{a}} {a=} { {a} } {a:%H:%M}' rf\"\\{a}\" f'''{a}'\n'''",
    'd = {}\nf"{d["k"]} {f"{d}"} {\'\\n\'.join(d)} {\n d  # why\n}"',
    "a, (b, *c), [d] = e = 1, (2, 3), [4]\n*f, = *c,\ng: int = 1\ng //= 2\nprint(*c, **{})",
    "a = []\na[1:2, ::3, *a], a[b := 0] = not -~1 ** -2, 1 if(a)\\\n else[1] is not a not in a",
    "f = lambda a, /, b=1, *c, d, **e: lambda: (yield a)\nif not(f) and-1 in[1]: assert(f), f",
    "def f(a, b=1, /, c=2, *, d, e=3, **g,) -> int:\n  x = yield\n  yield from a\n  return *a, x",
    "async def f(a):\n async with a as b, a:\n  async for c in b: [await d async for d in c]",
    "@(lambda f: f)\n\n@staticmethod\nclass A[T: int, *U, **P](dict[T, T], metaclass=type): x: T",
    "type Tree[T] = list[Tree[T] | Leaf]\nclass Leaf: ...\ndef f[T](a: T, *b: *T) -> T: return T",
    "with (open('a') as a,\n  open('b'),): pass\nwith (open('a'), a): pass\nwith a as (b, c): c",
    "try: pass\nexcept* (OSError, KeyError) as e: raise e from None\nelse: pass\nfinally: pass",
    "import os\nmatch 1, 2:\n case 1 | -2 + 3j | 'a' | None | os.sep: pass\n"
    " case [a, *_] | {'k': a} if a: pass\n case int(b, real=c) as d: b, c, d\n case _: pass",
    "match = type = case = _ = print\nmatch(type)\nmatch[case]: int\nmatch -1:\n  case x: x",
    "for a, in ():\n  continue\nelse:\n  while a := 0: break",
    "from . import a\nfrom ..b.c import (d as e,)\nimport os.path as p, sys\na.x, e.x, p.sep",
    '"doc"\nfrom __future__ import annotations\nfrom __future__ import division',
]


@pytest.mark.parametrize("text", SYNTAX)
def test_syntax(text):
    check(text)
    assert python.grammar(open_names=True).accepts(text)
    if sys.version_info >= (3, 12):
        compile(text, "", "exec")


@pytest.mark.parametrize(
    "text",
    [
        "if 1:\npass",
        "if 1:\n    pass\n  pass",
        "if 1:\n\tpass\n        pass",
        "x = 01\n",
        "x = 1.real",
        "x = 1 + not 1",
        "x = 'a' b'b'",
        "x = b'é'",
        "x = '\\x4g'",
        'x = """a"',
        "f'{{a} '",
        "len() += 1",
        "len() = 1",
        "*a = []",
        "*a, *b = []",
        "__debug__ = 1",
        "print(sep='' 1)",
        "print(sep='', 1)",
        "print(end='', end='')",
        "f = id\ndef g(f): f(a=1, a=2)",
        "def f(a, a): pass",
        "def f(a=1, b): pass",
        "def f(*): pass",
        "return 1",
        "class A: yield",
        "def f(): await f",
        "def f(): break",
        "for a in ():\n def f(): continue",
        "def f(): [(yield) for a in ()]",
        "async def f():\n yield\n return 1",
        "def f():\n from os import *",
        "def f(a):\n global a",
        "def f():\n nonlocal a",
        "[a for a in () if (a := 1)]",
        "x = 1\nfrom __future__ import annotations",
        "try: pass\nexcept: pass\nexcept OSError: pass",
        "match 1:\n case [a] | 1: pass",
        "match 1:\n case [a] | [a, b]: pass",
        "match 1:\n case [a, (1 | 2) as a]: pass",
        "[a for a[b := 1] in ()]",
        "def f():\n global a\n a = 1\n global a",
        "match 1:\n case a: pass\n case b: pass",
    ],
)
def test_what_python_does_not_compile(text):
    with pytest.raises(SyntaxError):
        compile(text, "", "exec")
    assert not grammar().accepts(text)


@pytest.mark.parametrize(
    "marked",
    [
        # The module
        "total = 1\nprint(1 + tota^)",
        "total = 1\nx = -total^s",
        "x = x^\n",
        "x ^+= 1",
        "x: int\nx^\n",
        "x = 1\ndel x\nx^\n",
        "x = 1\nif x: del x\nx",
        "try: pass\nexcept OSError as error: error\nerror^\n",
        "if (n := 1) > 0: n\nn",
        "from math import *\n-pi, -tau^s",
        "from . import *\nanything",
        "try: text = unicode\nexcept NameError: text = str",
        "try: ghost\nexcept^: pass",
        "try: text = unicode\nexcept OSError: text = str^",
        # Functions
        "def f(): return g(later)\ndef g(a): return f\nlater = 1",
        "def f(): return ghost\n^",
        "f = lambda a: a + ghost^",
        "def f(a=-g^host): pass",
        "def f(a): pass\na^\n",
        "def f():\n def g(): return a\n a = 1",
        "def f(): a = 1\ndef g(): return a\n^",
        "def f():\n global a\n a = 1\ndef g(): return a\nprint(a)",
        "def f():\n def g():\n  nonlocal a\n  a += 1\n a = 1",
        "def f():\n def g():\n  nonlocal a\n^a = 1",
        "def f():\n def g():\n  nonlocal a\n  a = 1\n g()\n print(a)\n a = 2",
        "n = 0\ndef f(): n +^= 1",
        "n = 0\ndef f(): n = n ^+ 1",
        "n = 0\ndef f():\n print(n)\n n =^ 1",
        "def f(a):\n id = [id for id in a]",
        # Classes
        "class A:\n x = 1\n y = x\n def f(self, a=x): return A, __class__",
        "class A:\n x = 1\n def f(self): return x\n^",
        "class A:\n x = [1]\n y = [a for a in x]",
        "class A:\n x = [1]\n y = [x for a in x^]",
        "class A:\n y = -A^\n",
        "class A: x = 1\nx^\n",
        # Comprehensions
        "[(a, [b + c for b in a]) for a in () for c in a if c]",
        "print(sum(a for a in ()), {k: v for k, v in ()})",
        "[a for b in ()^]",
        "[a for a in a^]",
        "def f(): [a for a in () if b for b ^in ()]",
        "[a for a in print(1, g^host)]",
        "[a for a in ()]\na^\n",
        "[y for x in () if (y := x)]\ny",
        "[lambda: a for a in ()]",
        "print(ghost^)",
        # Loops
        "for a in ():\n if a: print(last)\n last = a",
        "def f():\n while 1:\n  if f: print(last)\n  last = 1",
        "for a in ():\n print(ghost)\n^ghost = 1",
        "for a in (): print(ghost)^\n",
        # Annotations
        "def f(a: L^ater): pass",
        "from __future__ import annotations\ndef f(a: Later): pass\nclass Later: b: Later",
        "from __future__ import annotations\ndef f(a: Later): pass\n^",
        "def f():\n a: Later = 1\nclass Later: pass",
    ],
)
def test_names(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "import json\nx = json.lo^dads",
        "import json\ndef f(): return json.lo^dads",
        "import json^_zq",
        "import os.path^s",
        "from json import load^z",
        "def f():\n import json^_zq",
        "import textwrap\ntextwrap.dedent(text='', ^width=1)",
        "import textwrap\ntextwrap.indent('', prefx^='')",
        "import json\njson.dumps(1, anything=1)",
        "x = 'a'.upper().split().ap^end",
        "x = []\nx.ap^end(1)",
        "from pathlib import Path\np = Path('a')\nprint(p.parent.na^em)",
        "from pathlib import Path\ndef f(p: Path | None): return p.na^em",
        "from typing import Optional\ndef f(p: Optional[list[int]]): return p.ap^end",
        "import io\nwith io.StringIO() as f: x = f.read^z",
        "def f(*a, **k): return a.count, k.ite^sm",
        "def f(a, *, b) -> str: pass\nx = f(a=1, b=2).up^er",
        "def f(a, /, b): pass\nf(b=1, ^a=2)",
        "class A:\n def __init__(self, n): self.size = n\n def f(self): pass\n"
        "a = A(n=1)\nx = a.size, a.f(), a.si^ez",
        "class A(dict):\n def f(self, k): pass\nx = A().get, A().f(k=1, ^j=2)",
        "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass A:\n n: int\n m: int\n"
        "x = A(n=1, m=2).n, A(n=1, ^k=2)",
    ],
)
def test_imports_members_and_keywords(marked):
    check(marked)


@pytest.mark.parametrize(
    "text",
    [
        "def f(a): return a.anything(any=1).more",
        "x = 1\nx = 'a'\nx.upper()",
        "if id: x = []\nelse: x = 'a'\nx.append, x.upper",
        "x = None\nx = x and x.anything",
        "x = 1\ndef f(): return x.upper()\nx = 'a'",
        "x = 1\ndef f():\n global x\n x = 'a'\nf()\nx.upper()",
        "x = 0\nfor a in 'ab':\n if x: x.upper()\n x = a",
        "x = 0\nx += 0.5\nx.hex()",
        "x = 1\ny = [x.upper() for x in 'ab'], sum(id.real for id in [1])",
        "def f(a: int):\n if isinstance(a, str): return a.upper()",
        "def f(a: int):\n match a:\n  case str(): return a.upper()",
        "import os\nif hasattr(os, 'zq'): os.zq()",
        "import json\njson.dumps = print\nsetattr(json, 'zq', 1)\nx = json.zq",
        "class A: pass\na = A()\nb = a.zq = 1\nsetattr(a, 'qz', 1)\nx = a.zq, a.qz",
        "class A: pass\nclass B(A): pass\nclass C(B): n = 1\ndef f(a: A): return a.n",
        "class A:\n def f(self): return self.later",
        "class A:\n def __getattr__(self, name): pass\nx = A().anything",
        "class A:\n def __init__(self, **k): self.__dict__.update(k)\nx = A(a=1).a",
        "def d(f): return id\n@d\ndef f(): pass\nf(any=1).anything",
        "try: import zq.a\nexcept ImportError: import qz as zq\nzq.anything",
        "try:\n from json import zq\nexcept Exception:\n pass",
        "import sys\nif sys.platform == 'zq': import zq\nelse: import qz",
        "import os\nNT = os.name == 'nt'\nif NT: import zq",
        "try:\n import zq\n found = True\nexcept ImportError: found = False\nif found: import zq.a",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n from zq import A",
        "import contextlib\nwith contextlib.suppress(ImportError): import zq",
    ],
)
def test_nothing_is_blocked_on_a_guess(text):
    check(text)


def test_an_alias_in_typing_stands_for_its_class():
    check("import typing as t\ndef f(a: t.List[int], b: t.Callable[[], int]): b.x, a.pop, a.p^ush")


def test_an_attribute_with_a_computed_name_may_be_any():
    check("class A: 0\ndef fill(o, k): setattr(o, k, 1)\nx = A().size, ''.s^ize")
    check("import os, json\nfor k in 'z': setattr(os, k, 1)\nx = os.z, json.^z")


def test_a_doubt_must_be_borne_out():
    check("x = 1\ny = [x.upper() for a in 'ab'^]")
    check("x = 1\ny = list(x.upper()^)")
    check("try: import zq\nexcept OSError: pass\n^")
    check("x = []\nfor a in x:\n y = x.ap^end")


def test_context():
    after = python.grammar("import json, zq\ndef f(a): return ghost\nfor n in (): text = ''")
    check("x = f(a=n), zq.anything, text.upper, json.lo^dads", after)
    check("x = -g^host", after)
    check("f(b=^1)", after)
    with pytest.raises(gm.GrammarError, match=r"line 2.*not a Python module"):
        python.grammar("x = 1\ny = )")


def test_a_context_is_bounded():
    with pytest.raises(gm.LimitError, match="nested"):
        python.grammar("(" * 300)
    with pytest.raises(gm.LimitError, match="grammar_size"):
        python.grammar("x = 1\n" * 1_000_000)


@pytest.mark.parametrize(
    ("language", "context"),
    [
        (python, "f(" + "a," * 2000 + ")"),
        (python, "a" + ".member" * 2000),
        (python, "if 1:\n" + "".join(f" a{i}=1\n" for i in range(1500))),
        (gm.languages.tilelang, "".join(f"a{i}=1\n" for i in range(800))),
    ],
    ids=["arguments", "members", "block", "tilelang"],
)
def test_a_context_pays_for_what_each_step_copies(language, context):
    with gm.Limits(grammar_size=300_000), pytest.raises(gm.LimitError, match="shorten the context"):
        language.grammar(context)


def test_a_context_is_text(tmp_path):
    with pytest.raises(gm.GrammarError, match="must be Python source, not"):
        python.grammar(tmp_path)
    with pytest.raises(gm.GrammarError, match=r"line 2.*lone surrogate"):
        python.grammar("x = 1\ny = '\ud800'")


def test_modules():
    limited = python.grammar(modules=["json", "os.path"])
    check("import json.decoder, os.path\nx = os.path.sep, os.^system", limited)
    check("try: import ^sys", limited)
    check("from ^. import a", limited)
    check("import os, json, num^py", python.grammar(modules=["stdlib"]))
    check("x = 1\nfrom^ json import loads", python.grammar(modules=[]))


def test_open_names():
    assert python.grammar(open_names=True).accepts("import zq\nghost.anything(any=1)")
    assert not python.grammar(open_names=True).accepts("ghost ghost")


def undefined(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(text, "", "exec", dont_inherit=True)
        messages = pyflakes.checker.Checker(ast.parse(text)).messages
    return [str(each) for each in messages if type(each).__name__ in _UNDEFINED]


@pytest.mark.parametrize(
    "prefix",
    [
        "def f():\n    return ghost(other",
        "x = [ghost + 1",
        "class A:\n  for a in ():\n    if a:\n      print(ghost",
        "for a in (): print(ghost",
        "def f():\n def g():\n  nonlocal a",
        "try:\n    import zq\n    ghost",
        "if id:\n\ttry: import zq\n\texcept* OSError: pass\n",
    ],
)
def test_a_budget_pays_what_is_owed(prefix):
    matcher, text = byte_matcher(grammar(), max_tokens=len(prefix) + 200), prefix.encode()
    assert all(map(matcher.accept, text))
    while not matcher.is_complete:
        text += bytes([next(byte for byte in [*b" \n=0)]", *range(128)] if matcher.accept(byte))])
    assert grammar().accepts(text.decode())
    compile(text, "", "exec")


PROGRAM = '''\
import json, os.path
from pathlib import Path

LIMIT: int = 10


class Store(dict):
    """Holds paths."""

    size = 0

    def add(self, path: Path, *rest, strict=False):
        global LIMIT
        names = [each.name for each in rest if each]
        try:
            with open(path, mode="r") as file:
                self[path.name] = json.load(file)
        except (OSError, KeyError) as error:
            raise ValueError(f"{path!r:>{LIMIT}}") from error
        return lambda key: {key: names}


async def main(count):
    while count > 0 and not (store := Store()):
        count -= await main(count)
    return store if count else None


print(os.path.join("a", "b").upper(), sep="")
'''


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_walk_ends_in_a_program_with_no_undefined_name(seed):
    text = walker().walk(Random(seed))
    assert grammar().accepts(text)
    assert not undefined(text), text


@cache
def walker():
    return Walker(grammar(), [PROGRAM])


def test_a_ghost_member_that_begins_a_statement_is_barred_at_once():
    check("import json\njson.^parse('1')")
    check("from pathlib import Path\nroot = Path()\nroot.^zap()")
