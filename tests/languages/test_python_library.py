"""The library is judged against modules that are really imported."""

import importlib
import inspect
import json
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import pytest

import gramask as gm
from gramask.languages.python.library import Library
from gramask.scope.types import ANY

STANDARD = Library()
MODULES = "argparse collections csv dataclasses datetime functools json math pathlib re textwrap"
SHOP = """
    import dataclasses, enum, functools, sys, typing as t
    from .stock import *
    from . import compiled

    def plain(a, /, b, *rest, c=1) -> "Item | None": ...
    def loose(a, **options): ...
    def either() -> t.Union[Item, "Cart"]: ...
    async def later() -> Item: ...
    def changing(function): return lambda **given: function()
    def marking(tag):
        def mark(function):
            function.tag = tag
            return function
        return mark
    @changing
    def changed(a): ...
    @marking(1)
    def marked(a): ...
    @functools.lru_cache(4)
    def cached(a): ...
    @t.overload
    def twice(a): ...
    def twice(a=0, b=0): ...
    if sys.version_info < (3, 8):
        old = 1
    elif sys.platform == "win32":
        def ported(drive): ...
    else:
        def ported(root): ...
    if __name__ == "__main__":
        script = 1
    gone = first = 1
    del gone
    def setup():
        global late
        late = 1
    earlier = plain
    def rebound(a): ...
    alias = rebound
    def rebound(b): ...

    class Cart:
        __slots__ = ("slot",)
        size = 3
        best: Item
        def __init__(self, owner):
            self.items, self.__key = [], 0
            self.tags: set[str] = set()
        @property
        def last(self) -> Item: ...
        @last.setter
        def last(self, item): ...
        @classmethod
        def empty(cls, size) -> "t.Self": ...
        def list(self) -> list[int]: ...
    class Trolley(Cart):
        wheels = 4
    Cart.patched = 1
    def fill(any_cart):
        any_cart.full = True
        trolley = Trolley(0)
        trolley.coin = 1
    class Bag:
        def __init__(self, **given): self.__dict__.update(given)
    class Proxy:
        def __getattr__(self, name): ...
    class Meta(type):
        def __new__(cls, *parts): ...
    class Model(metaclass=Meta): ...
    class Foreign(compiled.Base): ...
    @changing
    class Replaced: ...
    class Colour(enum.Enum):
        RED = 1
    class Pair(t.NamedTuple):
        left: int
        right: str = ""
    @dataclasses.dataclass
    class Price:
        amount: int
        shared: t.ClassVar[int] = 0
        total: int = dataclasses.field(init=False)
    @dataclasses.dataclass(frozen=True)
    class Offer(Price):
        until: str = ""
    raise SystemExit("it was run")
"""
FILES = {
    "shop/__init__.py": SHOP,
    "shop/stock.py": "__all__ = ['Item']\n__all__ += ['_kept']\n_kept = spare = 1\n"
    "class Item:\n def weigh(self, unit): ...",
    "shop/compiled.so": "",
    "shop/lazy.py": "def __getattr__(name): ...",
    "shop/filled.py": "globals().update(a=1)",
    "shop/starred.py": "from .compiled import *\ndef own(a): ...",
    "shop/deep.py": "chain = ''" + ".strip()" * 600,
    "shop/broken.py": "def (",
    "shop/ping.py": "from .pong import ball, Bat\nclass Net(Bat): ...",
    "shop/pong.py": "from .ping import ball, Net\nclass Bat(Net): ...",
    "typed.py": "def make(**given): ...\ndef _private(a): ...\ndef __getattr__(name): ...",
    "typed.pyi": "import os\n_T = os.stat()\ndef make(*, size: int) -> str: ...",
    "fast.so": "",
    "fast-stubs/__init__.pyi": "def run(laps: int) -> bytes: ...",
    "space/one.py": "a = 1",
    "more/space/two.py": "b = 1",
    "project/src/edited/__init__.py": "def work(hard): ...",
    "edited-1.dist-info/METADATA": "Name: edited\nVersion: 1",
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    origin = {"url": (folder / "project").as_uri(), "dir_info": {"editable": True}}
    for name, text in (FILES | {"edited-1.dist-info/direct_url.json": json.dumps(origin)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    with zipfile.ZipFile(folder / "packed.zip", "w") as archive:
        archive.writestr("zipped.py", "")
    return [folder, folder / "more", folder / "packed.zip", folder / "absent"]


def allows(library, text):
    """Of a path such as `module.Class.(keyword).member`."""
    first, *steps = text.split(".")
    own = library.module(first)
    for step in steps:
        if own is None:
            break
        if step[0] == "(":
            call, keyword = own.signature(), step[1:-1]
            fits = call and (call.is_open or keyword in ["", *(p.name for p in call.parameters)])
            own = call.result if fits else None
        elif step in own.names():
            own = own.member(step).type
        else:
            own = ANY if own.is_open() else None
    return own is not None


@pytest.mark.parametrize("name", MODULES.split())
def test_a_standard_module_has_its_real_members_and_keywords(name):
    real, read = importlib.import_module(name), STANDARD.module(name)
    assert not read.is_open()
    assert {*dir(real)} - {*read.names()} <= {"__warningregistry__"}
    public = {each for each in read.names() if each[0] != "_"} - STANDARD.submodules(name)
    assert public - {*dir(real)} <= {"complex"}  # which `csv` once bound in a loop
    starred = getattr(real, "__all__", [each for each in dir(real) if each[0] != "_"])
    assert {*starred} == STANDARD.star_names(name)
    for each in starred:
        value, own = getattr(real, each), read.member(each).type
        if inspect.isclass(value) and not own.is_open():
            assert {member for member in dir(value) if member[0] != "_"} <= {*own.names()}, each
        elif inspect.isfunction(value):
            given = inspect.signature(value).parameters.values()
            keywords = {
                p.name for p in given if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
            }
            known = {parameter.name for parameter in own.signature().parameters}
            if any(p.kind == p.VAR_KEYWORD for p in given):
                assert own.signature().is_open or keywords < known, each
            else:
                assert (known, own.signature().is_open) == (keywords, False), each


@pytest.mark.parametrize(
    ("real", "ghost"),
    [
        ("os.path.join", "os.path.concat"),
        ("os.startfile", "os.start"),  # of another platform
        ("os.environ.get.(default)", "os.environ.fetch"),
        ("sys._getframe", "sys._T"),
        ("json.decoder.JSONDecoder.().raw_decode", "json.JSONDecoder.().parse"),
        ("re.compile.().match.().group", "re.compile.().match.().text"),
        ("pathlib.Path.().parent.read_text.(encoding)", "pathlib.Path.().read_text.(codec)"),
        ("pathlib.Path.().name", "pathlib.Path.().name.()"),
        ("datetime.datetime.now.().strftime", "datetime.datetime.now.strftime"),
        ("datetime.timedelta.(days)", "datetime.timedelta.(months)"),
        ("subprocess.run.(capture_output).stdout", "subprocess.run.(quiet)"),
        ("collections.Counter.().subtract.(word)", "collections.Counter.().top"),
        ("argparse.ArgumentParser.().parse_args.().any", "argparse.ArgumentParser.().parse"),
        ("threading.Thread.()._target", "threading.Thread.()._goal"),
        ("http.HTTPStatus.OK.phrase", "http.HTTPStatus.FINE"),
        ("ast.NodeVisitor.().generic_visit", "ast.NodeVisitor.().walk"),
    ],
)
def test_the_standard_library_blocks_ghosts(real, ghost):
    assert allows(STANDARD, real)
    assert not allows(STANDARD, ghost)


def test_only_this_version_of_python_counts():
    assert allows(STANDARD, "itertools.batched") == (sys.version_info >= (3, 12))
    assert allows(STANDARD, "asyncio.taskgroups") == (sys.version_info >= (3, 11))


@pytest.mark.parametrize(
    ("real", "ghosts"),
    [
        ("shop.plain.(b).weigh.(unit) shop.plain.(c)", "shop.plain.(a) shop.plain.().weigh.(self)"),
        ("shop.loose.(any).any shop.changed.(any) shop.later.().any", "shop.()"),
        ("shop.either.().weigh shop.either.().wheels", "shop.either.().any"),
        ("shop.marked.tag shop.cached.cache_info", "shop.marked.(b) shop.cached.(b)"),
        ("shop.twice.(b) shop.ported.(drive) shop.ported.(root)", "shop.ported.(any)"),
        ("shop.first.real shop.late.any", "shop.old shop.script shop.gone shop.first.any"),
        ("shop.earlier.(b) shop.alias.(a) shop.rebound.(b)", "shop.earlier.(a) shop.rebound.(a)"),
        ("shop._kept shop.stock.spare", "shop.spare"),
        ("shop.Cart.(owner).items.any shop.Cart.()._Cart__key", "shop.Cart.items shop.Cart.(any)"),
        ("shop.Cart.().size.any shop.Cart.slot shop.Cart.patched", "shop.Cart.().wheels"),
        ("shop.Cart.().last.weigh shop.Cart.last.fget", "shop.Cart.().last.() shop.Cart.().()"),
        ("shop.Cart.().best.weigh shop.Cart.().list.().append", "shop.Cart.().best.any"),
        ("shop.Trolley.(owner).items shop.Trolley.empty.(size)", "shop.Trolley.empty.(cls)"),
        ("shop.Cart.().tags.add shop.Cart.().full", "shop.Cart.().tags.append"),
        ("shop.Trolley.().coin", "shop.Cart.().coin"),
        ("shop.Bag.().any shop.Proxy.().any.(any)", "shop.Bag.any shop.Proxy.(any)"),
        ("shop.Model.(any).any shop.Foreign.(any).any shop.Replaced.any", "shop.Meta.any"),
        ("shop.Colour.RED.value shop.Colour.(value).name", "shop.Colour.BLUE shop.Colour.RED.real"),
        ("shop.Pair.(right).left shop.Pair.()._asdict", "shop.Pair.(middle) shop.Pair.().middle"),
        ("shop.Offer.(amount).total shop.Offer.(until)", "shop.Offer.(shared) shop.Offer.(total)"),
        ("shop.compiled.any shop.lazy.any shop.filled.any shop.broken.any", "shop.absent"),
        ("shop.starred.any shop.deep.chain.any", "shop.starred.own.(b)"),
        ("shop.ping.ball.any shop.ping.Net.any shop.pong.Bat.any", "shop.ping.any"),
        ("typed.make.(size).upper typed._private.(a)", "typed.make.(any) typed.os typed._T"),
        ("fast.run.(laps).hex", "fast.walk"),
        ("space.one.a space.two.b zipped.any", "space.three"),
        ("edited.work.(hard)", "edited.rest absent"),
    ],
)
def test_a_package_is_read_and_not_run(path, real, ghosts):
    library = Library(path=path)
    assert [each for each in real.split() if not allows(library, each)] == []
    assert [each for each in ghosts.split() if allows(library, each)] == []
    assert "shop" not in sys.modules


def test_imports(path):
    library = Library(path=path)
    assert {"shop", "fast", "space", "edited", "zipped", "json"} <= library.top_level()
    assert library.submodules("space") == {"one", "two"}
    assert library.star_names("shop.stock") == {"Item", "_kept"}
    assert library.star_names("shop.starred") is None
    assert library.module("shop.stock.Item") is None


def test_a_list_of_modules_hides_the_others(path):
    library = Library(["shop", "space.one"], path)
    assert library.top_level() == {"shop", "space", "__future__"}
    assert library.submodules("space") == {"one"}
    assert library.module("sys") is None and not allows(library, "space.two")
    unlisted = library.module("shop").member("sys").type
    assert (unlisted.is_open(), [*unlisted.names()], unlisted.member("argv")) == (True, [], None)
    assert not allows(library, "shop.Colour.RED.any")


@pytest.mark.parametrize(
    ("modules", "message"),
    [
        ("json", "must be a list"),
        (["../json"], "looks like 'os.path'"),
        (["jsno"], "'jsno' is not installed\nDid you mean 'json'"),
    ],
)
def test_a_bad_list_is_refused(modules, message):
    with pytest.raises(gm.GrammarError, match=message):
        Library(modules)


def test_a_new_library_sees_changed_files(tmp_path):
    (tmp_path / "draft.py").write_text("a = 1")
    first = Library(path=[tmp_path])
    assert allows(first, "draft.a") and first == Library(path=[tmp_path])
    (tmp_path / "draft.py").write_text("longer = 1")
    second = Library(path=[tmp_path])
    assert second != first and allows(second, "draft.longer") and not allows(second, "draft.a")


def test_a_program_derives_its_own_classes():
    base = STANDARD.module("fractions").member("Fraction").type
    own = STANDARD.derive("Ratio", [base], {"label": ANY})
    assert own == STANDARD.derive("Ratio", [base], {"label": ANY})
    made = own.signature().result
    assert {"label", "limit_denominator"} <= made.names() and not made.is_open()
    assert "denominator" in [parameter.name for parameter in own.signature().parameters]
    assert STANDARD.derive("Loose", [ANY]).signature().is_open
    assert STANDARD.instance(STANDARD.builtins().member("object").type) is ANY
    assert "upper" in STANDARD.literal("str").names()


def test_threads_get_the_same_answers(path):
    library = Library(["shop"], path[:1])
    texts = ["shop.Offer.(total)", "shop.ping.Net.any", "shop.Cart.().best.any", "shop.plain.(b)"]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda text: allows(library, text), texts * 4))
    assert answers == [False, True, False, True] * 4


@pytest.mark.parametrize(("count", "is_read"), [(100, True), (101, False)])
def test_a_module_of_very_many_star_imports_is_open(tmp_path, count, is_read):
    for number in range(count):
        (tmp_path / f"part{number}.py").write_text(f"name{number} = 1")
    (tmp_path / "whole.py").write_text("".join(f"from part{n} import *\n" for n in range(count)))
    whole = Library(path=[tmp_path]).module("whole")
    assert ("name7" in whole.names(), whole.is_open()) == (is_read, not is_read)
