"""The docs are true: their examples run, and their links, files, flags and names exist."""

import ast
import importlib
import pkgutil
import re
import shlex
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
import typer

import gramask as gm
from gramask.cli import app
from gramask.tools import FORMATS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOT_RUN = "# Not run by the tests: "
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Packages whose `__all__` serves the layers above them, or a server's plugin loader.
INTERNAL = re.compile(
    r"gramask\.(schema|syntax|saved|languages\.python\.library|integrations\.(serving|vllm|sglang))\b"
)
COMMANDS = typer.main.get_command(app).commands

_FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_BASES = [ROOT, ROOT / "src", ROOT / "src" / "gramask"]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    """The first line's number and the text of each fenced block in one of these languages."""
    text = read(page)
    found = [block for block in _FENCE.finditer(text) if block[1] in languages]
    return [(text.count("\n", 0, block.start(2)) + 1, block[2]) for block in found]


def python_blocks(page):
    """Each block, and the same after blank lines, so that a traceback gives the page's line."""
    return [(code, "\n" * (line - 1) + code) for line, code in blocks(page, "python", "py")]


def prose(page):
    return _FENCE.sub("", read(page))


def spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def links(page):
    return re.findall(r'(?:\]\(|src=")([^)"\s]+)', re.sub(r"`[^`]+`", "", prose(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def look_up(name):
    """What a dotted name that begins with `gm` or `gramask` stands for."""
    if name in ("gm.tools", "gramask.tools"):  # the function hides its package
        return gm.tools
    return pkgutil.resolve_name(re.sub(r"^gm\b", "gramask", name))


def dotted_names(text):
    return re.findall(r"(?<![\w./-])(?:gm|gramask)(?:\.[A-Za-z_]\w*)+", text)


def imported_names(source):
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    return [f"{node.module}.{alias.name}" for node in imports for alias in node.names]


def check_names(source):
    for name in dotted_names(" ".join([source, *imported_names(source)])):
        look_up(name)


def flags(command):
    return {flag for option in command.params for flag in option.opts + option.secondary_opts}


@cache
def load_once(source):
    return importlib.import_module("gramask.model").load(source, device="cpu")


@pytest.mark.parametrize("page", [*filter(python_blocks, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if re.search(r"gm\.load\(|AutoModelForCausalLM", read(page)):
        monkeypatch.setattr(gm, "load", load_once)
        model = load_once(MODEL).model
        monkeypatch.setattr("transformers.AutoModelForCausalLM.from_pretrained", lambda _: model)
    names = {"__name__": "__main__"}
    with patch.dict(FORMATS):
        for code, placed in python_blocks(page):
            if code.startswith(NOT_RUN):
                check_names(placed)
            else:
                exec(compile(placed, page, "exec"), names)


@each_page
def test_links_resolve(page):
    for link in links(page):
        if not re.match(r"https?://", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


@each_page
def test_named_files_exist(page):
    folders = "|".join({path.name for base in _BASES for path in base.iterdir() if path.is_dir()})
    shell = [code for _, code in blocks(page, "sh", "console")]
    for word in " ".join(spans(page) + shell).split():
        if re.fullmatch(rf"({folders})/[\w./-]*", word) and not word.startswith((".", "build/")):
            bases = [*_BASES, ROOT / "core"]
            assert any((base / word).exists() for base in bases), word


@each_page
def test_named_functions_exist(page):
    for name in dotted_names(" ".join(spans(page))):
        look_up(name)


@each_page
def test_commands_use_flags_that_exist(page):
    shell = "".join(code for _, code in blocks(page, "sh", "console")).replace("\\\n", " ")
    for line in [*shell.splitlines(), *spans(page)]:
        if call := re.search(r"(?:^|[$|] )gramask (\w+)(.*)", line, re.DOTALL):
            words = [word.strip("[]") for word in shlex.split(call[2], comments=True)]
            used = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
            assert used <= flags(COMMANDS[call[1]]), line
        if target := re.match(r"make ([\w-]+)", line):
            assert f"\n{target[1]}:" in read(ROOT / "Makefile"), line
        if benchmark := re.search(r"python -m benchmarks ([a-z][\w-]*)", line):
            assert f'"{benchmark[1]}":' in read(ROOT / "benchmarks" / "__main__.py"), line


def test_the_flags_in_the_manual_are_those_of_the_program():
    def named(page):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", prose(ROOT / "docs" / page)))

    everything = set().union(*map(flags, COMMANDS.values()))
    assert named("cli.md") <= everything
    for name, command in COMMANDS.items():
        listed = named("cli.md") | (named("induce.md") if name == "induce" else set())
        for option in command.params:
            spellings = {*option.opts, *option.secondary_opts}
            assert not option.opts[0].startswith("-") or spellings & listed, spellings


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_the_api_page_lists_every_public_name():
    listed = []
    for section in prose(ROOT / "docs" / "api.md").split("\n## ")[1:]:
        module = re.match(r"`([\w.]+)`", section)[1]
        listed += [f"{module}.{name}" for name in re.findall(r"^\| \[`([\w.]+)`\]", section, re.M)]
    documented = {id(look_up(name)) for name in listed}
    for path in ROOT.glob("src/gramask/**/*.py"):
        module = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
        module = module.removesuffix(".__init__")
        if re.search(r"^__all__", read(path), re.MULTILINE) and not INTERNAL.match(module):
            for name in importlib.import_module(module).__all__:
                assert id(look_up(f"{module}.{name}")) in documented, f"{module}.{name}"


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_programs_compile_and_name_what_exists(path):
    compile(read(path), path, "exec")
    check_names(read(path))
