"""The text of a `.lang` file, and the rules in it that read names."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from itertools import chain, count

from gramask.induce.bind.binding import Binding, Role
from gramask.induce.bind.listed import LISTED
from gramask.induce.bind.scoping import NAME
from gramask.induce.bind.words import SHAPES
from gramask.induce.parse.lexicon import escaped

FIXED = "fixed"  # the sort of the words that the examples use and never declare
FRAME = "FRAME"  # the variable in the names of the loose rule's parts
NOTHING = r"/[^\s\S]/"
_WIDTH = 100
_ROLE_NAMES = {"open": "word", "declare": "new-name", "ref": "name", "forward": "forward-name"}


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def either(options: Iterable[str]) -> str:
    """One of these, as a single part."""
    distinct = list(dict.fromkeys(options))
    return distinct[0] if len(distinct) == 1 else f"({' | '.join(distinct)})"


def other_than(texts: Collection[str], pattern: str) -> str:
    """A pattern for what the pattern matches, but for these texts."""
    return f"(?!(?:{'|'.join(map(escaped, sorted(texts)))})$)(?:{pattern})" if texts else pattern


def in_frame(parts: str, frame: str) -> str:
    """The parts with the frame for the variable, which ends a rule's name and never a literal."""
    return re.sub(rf"{FRAME}(?=[ )?]|$)", frame, parts)


def comment(text: str) -> str:
    return "\n".join(textwrap.wrap(text, _WIDTH, initial_indent="# ", subsequent_indent="# "))


class Rules:
    """Rules in the order in which they are written. Each has a list of alternatives."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self._sections: dict[str, dict[str, tuple[list[str], str]]] = {}
        self._shared: dict[tuple[str, ...], str] = {}

    def new_name(self, wish: str) -> str:
        wish = re.sub(r"[^A-Za-z0-9_]+", "-", wish.replace(FRAME, "frame")).strip("-") or "rule"
        names = chain([wish], (f"{wish}-{number}" for number in count(2)))
        name = next(x for x in names if x not in self.taken)
        self.taken.add(name)
        return name

    def add(self, section: str, name: str, options: Sequence[str], remark: str = "") -> str:
        self.taken.add(name)
        self._sections.setdefault(section, {})[name] = list(options), remark
        return name

    def shared(self, section: str, wish: str, options: Sequence[str]) -> str:
        """The name of a rule with these alternatives, which is added if there is none."""
        if tuple(options) not in self._shared:
            self._shared[tuple(options)] = self.add(section, self.new_name(wish), options)
        return self._shared[tuple(options)]

    def count_varied(self) -> int:
        return sum(name.endswith(FRAME) for each in self._sections.values() for name in each)

    def text(self, order: Sequence[str]) -> str:
        parts = []
        for section in filter(self._sections.__contains__, order):
            parts.append("\n" + comment(section))
            for name, (options, remark) in self._sections[section].items():
                line = f"{name} ::= {' | '.join(options)}"
                if len(line) > _WIDTH and len(options) > 1:
                    are_words = all(re.fullmatch(r'"[\w-]+"', x) for x in options)
                    rows = filled(options, " | " if are_words else " " * _WIDTH, "\n  | ")
                    line = f"{name} ::=\n    {rows}"
                parts += [comment(remark), line] if remark else [line]
        return "\n".join(parts) + "\n"


def filled(parts: Iterable[str], separator: str, indent: str) -> str:
    """As many of the parts to a row as fit."""
    rows: list[str] = []
    for part in parts:
        if rows and len(indent + rows[-1] + separator + part) < _WIDTH:
            rows[-1] += separator + part
        else:
            rows.append(part)
    return indent.join(rows)


class Names:
    """Writes what reads a word in each role."""

    SECTION = "What reads a word in each role."

    def __init__(
        self, binding: Binding, rules: Rules, pattern: str, keywords: set[str], heads: set[str]
    ) -> None:
        """No role reads one of the `keywords`. `heads` are reserved too, but only at a start."""
        self.binding, self.rules, self.pattern = binding, rules, pattern
        self._default = pattern
        self.is_all_loose = False  # if so, a name of an unseen kind may stand for any other
        self.keywords, self.heads = keywords, heads - keywords
        self._fixed = binding.roles.fixed["ref"] - self.keywords
        # No form can declare a reserved word, so one that some example declares always exists.
        self._fixed |= self.heads & {x.text for x in binding.roles.references}
        outside = binding.outside
        given = {x for each in outside.environments for s in each.symbols() for x in s.sorts}
        self._outside_sorts = sorted(given) + [LISTED] * bool(outside.seed)

    def forget_fixed(self, words: Collection[str]) -> None:
        """For those that only tight rules read, which spell them out."""
        self._fixed -= set(words) - {word.text for word in self.binding.roles.references}

    def spelled(self, pattern: str) -> Names:
        """For a place whose names have a narrower pattern than others."""
        narrower = copy(self)
        # Each declaration must be able to take any name that waits for one.
        if not self.binding.roles.has_forward:
            narrower.pattern = pattern
        return narrower

    def file(self, remarks: Sequence[str], directives: Sequence[str], order: Sequence[str]) -> str:
        lines = ["%gramask 1", *map(comment, remarks), f"%names /{self.pattern}/", *directives]
        apart = self.binding.declared_sorts() if self.binding.sorts.are_apart else []
        lines += [f"%namespace {_sort(sort)}" for sort in apart[1:]]
        if reserved := sorted(self.keywords | self.heads):
            lines.append("%reserved " + filled(map(literal, reserved), " ", "\n%reserved "))
        text = "\n".join(lines) + "\n" + self.rules.text(order)
        fixed = dict.fromkeys(sorted(self._fixed), FIXED)
        for remark, seed in (
            ("The words that the examples use and never declare. Add any that they lack.", fixed),
            ("The names from outside.", self.binding.outside.listed.seed()),
        ):
            entries = (json.dumps({k: v}, ensure_ascii=False)[1:-1] for k, v in seed.items())
            rows = filled(entries, ", ", ",\n  ")
            text += f"\n{comment(remark)}\n%seed {{\n  {rows}\n}}\n" * bool(seed)
        return text

    def of_shapes(self, roles: Mapping[str, Role], is_first: bool = False) -> str:
        """The name of a rule for a place at which each shape of word has its own role."""
        options: list[str] = []
        for role in dict.fromkeys(roles.values()):
            shapes = [shape for shape, own in roles.items() if own == role]
            options += self.options(role, shapes if len(shapes) < len(roles) else (), is_first)
        kinds = sorted({role.kind for role in roles.values()})
        if len(options) == 1 and "@" not in options[0]:
            return options[0]
        wish = "-or-".join(_ROLE_NAMES.get(kind, f"{kind}-name") for kind in kinds)
        return self.rules.shared(self.SECTION, wish, list(dict.fromkeys(options)))

    def options(self, role: Role, shapes: Sequence[str] = (), is_first: bool = False) -> list[str]:
        """What a loose place reads, of these shapes if any are given."""
        binding, listed = self.binding, self.binding.outside.listed
        if role.kind == "open":
            found = [self.word(shapes, is_first)]
            # A subcommand may stand among open arguments.
            if role.register and "lower" in shapes and listed.depth() > 3:
                found.append(f"@ref(of={role.register}, hold={role.register})")
            return found
        if role.kind == "declare":
            return [self.form(role), *map(literal, sorted(() if is_first else self.heads))]
        if role.kind in ("member", "key"):
            known = listed.attributes if role.kind == "member" else listed.keys
            words = sorted((known | binding.roles.fixed[role.kind]) - self.keywords)
            wish = "any-member" if role.kind == "member" else "keyword-argument"
            found = [self.form(role)] if role.kind == "member" and role.register else []
            if words:
                found.append(self.rules.shared(self.SECTION, wish, list(map(literal, words))))
            return found
        more = (NAME,) * self.is_all_loose + (FIXED,) * bool(self._fixed)
        sorts = role.sorts and role.sorts + more
        found = [self.form(role._replace(kind="ref", sorts=sorts))]
        if role.kind == "forward" and (not sorts or binding.sorts.forward in sorts):
            names = f", names=/{_shaped(shapes, self.pattern)}/" if shapes else ""
            found.append(f"@forward({_sort(binding.sorts.forward)}{names})")
        return found

    def word(self, shapes: Sequence[str] = (), is_first: bool = False) -> str:
        barred = self.keywords | (self.heads if is_first else set())
        others = [x for x in SHAPES if x not in (*shapes, "option")]
        spelling = ["not", *others] if 0 < len(others) < len(shapes) else shapes
        wish = "-".join([*["first"] * (barred != self.keywords), *spelling, "word"])
        pattern = other_than(barred, _shaped(shapes, self.pattern))
        return self.rules.shared(self.SECTION, wish, [f"/{pattern}/"])

    def form(self, role: Role, is_fresh: bool = False) -> str:
        """The one `@` form of a role, without the fixed words."""
        hold = [f"hold={role.register}"] * role.holds
        if role.kind == "declare":
            members = [f"members={role.register}.members"] * self.binding.is_typed
            members += [f"names=/{self.pattern}/"] * (self.pattern != self._default)
            form, arguments = "fresh" if is_fresh else "declare", [_sort(role.sorts[0]), *members]
        elif role.kind == "member":
            form, arguments = "ref", [f"of={role.register}", *hold]
        elif role.kind == "forward":
            form, arguments = "forward", [_sort(self.binding.sorts.forward)]
        else:
            sorts = dict.fromkeys([*role.sorts, *self._outside_sorts] if role.sorts else ())
            form, arguments = "ref", [" | ".join(map(_sort, sorts))] * bool(sorts) + hold
        if role.register and (role.kind == "member" or self.binding.is_typed):
            self.rules.shared(self.SECTION, "ref", [f"@ref(hold={role.register})"])
        return f"@{form}({', '.join(arguments)})"


def _shaped(shapes: Sequence[str], pattern: str) -> str:
    if "lower" in shapes:
        return f"(?!{'|'.join(SHAPES[x] for x in SHAPES if x not in shapes)}){pattern}"
    return f"(?={'|'.join(SHAPES[x] for x in shapes)}){pattern}" if shapes else pattern


def _sort(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w-]*", name) else literal(name)
