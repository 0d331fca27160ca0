import ast
import json
import keyword
import random
import re
import runpy
import string
from pathlib import Path
from xml.parsers import expat

import pytest
from support import accepts, sample

import gramask as gm
from gramask import grammars
from gramask.syntax.ebnf import parse
from gramask.syntax.expression import Choice, Name, Repeat, Sequence, Words

BYTHON = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "bython.py"))

CPP = r"""
#include <vector>
using namespace std;
enum class Side { left, right = 2 };
/* A running ** total. */
template <typename T> class Sum : public Base<T> {
 public:
  explicit Sum(T start) : total_(start) {}
  bool operator<(const Sum& other) const { return total_ < other.total_; }
 private:
  T total_ = 0;
};
int main(int argc, char *argv[]) {
  std::map<int, vector<unsigned long>> seen{{1, {2ull}}};
  auto twice = [&](double x) -> double { return x * 2.5e-3; };
  for (auto& [key, values] : seen) cout << (int)key << "\"" << '\n';  // each
  for (int i = 0, j = 9; i < j; ++i) { if (!i) continue; else j -= i ? 1 : 0x2; }
  switch (argc) { case 1: break; default: delete[] new int[3]; }
  return static_cast<int>(twice(argv[0]->size()));
}
"""
PROGRAM = """
import math;  # {not a block;
@cache;
def area(shape, scale: int = 1, *rest) -> float {
    if shape in {"disc", "ring;"} { return math.pi * scale ** 2; }
    elif shape == {} {}
    else {
        try { sizes = {k: [v[1:] for v in rest if not v] for k in shape}; }
        except KeyError as error { raise ValueError(f"no {shape}") from error; }
    }
}
"""
TRANSLATION = """
import math
@cache
def area(shape, scale: int = 1, *rest) -> float:
    if shape in {"disc", "ring;"}:
        return math.pi * scale ** 2
    elif shape == {}:
        pass
    else:
        try:
            sizes = {k: [v[1:] for v in rest if not v] for k in shape}
        except KeyError as error:
            raise ValueError(f"no {shape}") from error
"""


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("json", [' {"a": [1.5e3, "\\u00e9", {}]}\n', "null"], ["[1,]", "01", '"\n"', "{a: 1}"]),
        (
            "xml",
            ["<?xml version='1.0'?>\n<a b='&lt;'>]] ><c/><![CDATA[<]]]><!-- - --><?p ??></a>"],
            [
                "<a>",
                "<a/><b/>",
                "<a b=c/>",
                "<a>&</a>",
                "<a>]]></a>",
                "<a/><!-- -- -->",
                "<a/><?xml?>",
            ],
        ),
        ("cpp", [CPP], ["int main() { return 0 }", "int f( {}", "int x = 1 +;", "intx;"]),
        ("bython", [PROGRAM, *BYTHON["EXAMPLES"].values()], [TRANSLATION, "x = 1", "f(a=1, b);"]),
    ],
)
def test_examples(name, good, bad):
    grammar = grammars.load(name)
    assert [text for text in good + bad if accepts(grammar, text)] == good


def walks(name, count):
    """Texts made byte by byte under the masks, and texts derived from the rules.

    The first kind finds faults between tokens; the second reaches every keyword.
    """
    rng, grammar = random.Random(0), grammars.load(name)
    rules = parse(grammars.source(name)).by_name
    texts = [sample(grammar, rng) for _ in range(count // 5)]
    for _ in range(count):
        texts.append(derive(rules["root"].body, rules, rng, 0))
        assert accepts(grammar, texts[-1]), texts[-1]
    return [text for text in texts if text is not None]


def derive(item, rules, rng, depth):
    """A random text of `item`. Deep down it takes first options and fewest repeats, which end."""
    is_deep = depth > rng.randint(4, 24)
    match item:
        case Name(text):
            return derive(rules[text].body, rules, rng, depth + 1)
        case Words(texts):
            return rng.choice(texts)
        case Sequence(parts):
            return "".join(derive(part, rules, rng, depth) for part in parts)
        case Choice(options):
            return derive(options[0] if is_deep else rng.choice(options), rules, rng, depth)
        case Repeat(part, at_least, at_most):
            times = at_least if is_deep else min(at_least + rng.choice([0, 0, 1, 2]), at_most or 9)
            return "".join(derive(part, rules, rng, depth + 1) for _ in range(times))
    return rng.choice([char for char in string.printable + "é" if item.node.matches(char)])


def test_json_walks_parse():
    for text in walks("json", 100):
        json.loads(text)


def test_xml_walks_are_well_formed_but_for_names_and_numbers():
    unchecked = [
        expat.errors.XML_ERROR_TAG_MISMATCH,
        expat.errors.XML_ERROR_DUPLICATE_ATTRIBUTE,
        expat.errors.XML_ERROR_BAD_CHAR_REF,
    ]
    for text in walks("xml", 300):
        try:
            expat.ParserCreate().Parse(text, True)
        except expat.ExpatError as error:
            assert expat.errors.messages[error.code] in unchecked, text


def test_bython_walks_become_python():
    for text in walks("bython", 500):
        assert BYTHON["parses"](text), text


def test_bython_names_are_the_identifiers_that_are_not_keywords():
    grammar = gm.ebnf(grammars.source("bython"), root="name")
    stems = {word[:size] for word in keyword.kwlist for size in range(len(word) + 1)}
    for stem in stems:
        for name in (stem + ending for ending in ["", *"abcdefghijklmnopqrstuvwxyzFZ_0"]):
            expected = name.isidentifier() and not keyword.iskeyword(name)
            assert accepts(grammar, name) == expected, name


def test_translation():
    assert BYTHON["translate"](PROGRAM) == TRANSLATION.lstrip()
    ast.parse(TRANSLATION)


@pytest.mark.parametrize("text", ["", "x = 1", "if x { y }", "if x { y;", "x; }", TRANSLATION])
def test_other_text_is_not_bython(text):
    assert not BYTHON["parses"](text)


def test_an_unknown_name_lists_the_known():
    with pytest.raises(gm.UsageError, match=re.escape("bython, cpp, json, xml")):
        grammars.load("../json")
