"""Reads the `.lang` format: EBNF with directives, regular expressions and `@` forms."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial, update_wrapper
from itertools import product
from typing import Any

from gramask import _core, limits
from gramask._util import compile_budget
from gramask.errors import GrammarError, locate
from gramask.grammar import Grammar
from gramask.scope import parts, tree
from gramask.scope.environment import Symbol, read_symbols
from gramask.scope.hooks import Hooks, checked_hooks, find_hook
from gramask.scope.languages import Language
from gramask.scope.namespaces import Namespaces
from gramask.scope.parts import Part
from gramask.scope.spelling import Quote, pattern
from gramask.scope.strictness import read_fallbacks, read_policy
from gramask.scope.tree import Held
from gramask.syntax import expression
from gramask.syntax.ebnf.macros import Closed
from gramask.syntax.ebnf.parser import HINTS, Parser
from gramask.syntax.expression import Expression
from gramask.syntax.linker import undefined
from gramask.syntax.regex import full_match
from gramask.syntax.source import clean, depth_guarded, placed

VERSION = 1

_REGEX = re.compile(r"/((?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+)/([a-z]*)")
_NAMED: dict[str, Callable[..., Part]] = {
    "declare": parts.declare,
    "fresh": parts.fresh,
    "unique": parts.unique,
    "assign": parts.assign,
    "ref": parts.ref,
    "forward": parts.forward,
}
_WRAPPERS = ("scope", "defer", "settle", "indent", *tree.TYPED_FORMS)
_HOOKED: dict[str, Callable[..., Part]] = {
    "when": parts.when,
    "do": parts.do,
    "offer": parts.offer,
    "embed": parts.embed,
}
_BARE = {
    "newline": parts.NEWLINE,
    "margin": parts.MARGIN,
    "name": parts.NAME,
    "keyword": parts.keyword(),
}
_STEPS = {"member": parts.member, "global": parts.global_}
_FORMS = (*_NAMED, *_WRAPPERS, *_HOOKED, *_BARE, *_STEPS)
_DIRECTIVES = (
    "names",
    "reserved",
    "quote",
    "seed",
    "policy",
    "indent",
    "namespace",
    "ignore-case",
    "vary",
)
_LATE = re.compile(r"late\s*=")


@depth_guarded
def language(text: str, hooks: Hooks | None = None) -> Language:
    """The language that the text of a `.lang` file describes. It may name methods of `hooks`."""
    return _LanguageParser(clean(text, "a scoped language"), checked_hooks(hooks)).language()


class _LanguageParser(Parser):
    def __init__(self, source: str, hooks: Hooks) -> None:
        compile_budget.spend(len(source) // 2)  # `_REGEX` keeps a frame for each character
        super().__init__(source)
        self.hooks, self.name_of_rule = hooks, ""
        self.namespaces: list[list[str]] = []
        self.variables: dict[str, list[str]] = {}  # of `%vary`
        self.chosen: dict[str, str] = {}  # their values in the rule that is being read
        self.actions: dict[Hashable, Callable[..., Any]] = {}
        self.bodies: dict[str, Expression] = {}
        self.settings: dict[str, Any] = {}
        self.offsets: dict[str, int] = {}  # of rules and directives
        self.reserved: list[str] = []
        self.seed: list[Symbol] = []
        self.policies: list[tuple[int, str, list[Any]]] = []

    def language(self) -> Language:
        self.version()
        while self.kind != "end":
            if self.token == "%":
                self.directive()
            elif self.kind == "head":
                self.rule()
            elif self.token in HINTS:
                raise self.error(HINTS[self.token])
            else:
                raise self.unexpected("a rule, a part of one, or a directive")
        for name in self.uses:
            if name.text not in self.bodies:
                advice = "add a rule for it, or put plain text in double quotes"
                raise undefined(self.source, name, self.bodies, advice)
        leaves = tree.walk(*self.bodies.values())
        regions = {p.region for p in leaves if isinstance(p, tree.Reference | tree.Forward)}
        for offset, region, levels in self.policies:
            compile_budget.spend(len(regions) // 4)
            with placed(self.source, offset):
                read_policy({region: levels, "*": "open"}, filter(None, regions))
        with placed(self.source, self.offsets.get("%quote", self.offsets.get("%reserved", 0))):
            return Language(
                {name: Part(body) for name, body in self.bodies.items()},
                reserved=self.reserved,
                seed=self.seed,
                policy={region: levels for _, region, levels in self.policies},
                namespaces=self.namespaces,
                hooks=self.hooks,
                source=self.source,
                **self.settings,
            )

    def version(self) -> None:
        offset = self.offset
        if not (self.skip("%") and self.skip("gramask")):
            raise self.error(f"a scoped language begins with %gramask {VERSION}", offset)
        if self.token != str(VERSION):
            raise self.error(f"this gramask reads version {VERSION} of the format; upgrade it")
        self.take()

    def once(self, key: str, what: str) -> None:
        if key in self.offsets:
            line = locate(self.source, self.offsets[key])[0]
            raise self.error(f"{what} is already defined on line {line}; join them")
        self.offsets[key] = self.offset

    def rule(self) -> None:
        """A rule with variables in its name is read once for each choice of their values.

        One that is written out for a choice takes the place of that reading.
        """
        head, offset = self.token.removesuffix("::=").rstrip(), self.offset
        if "[" in head:
            raise self.error("rule options are not available in a scoped language; remove them")
        varied = [word for word in dict.fromkeys(head.split("-")) if word in self.variables]
        for values in product(*(self.variables[word] for word in varied)):
            if varied:
                self.chosen = dict(zip(varied, values, strict=True))
                self.seek(offset)
            self.name_of_rule = name = self.with_values(head)
            self.once(f"varied {name}" if varied else name, f"rule {name!r}")
            self.take()
            body = self.simplified(self.choice())
            if not varied or name not in self.offsets:
                self.bodies[name] = body
        self.chosen = {}

    def with_values(self, name: str) -> str:
        return "-".join(self.chosen.get(word, word) for word in name.split("-"))

    def name(self) -> expression.Name:
        used = super().name()
        if self.chosen:
            self.uses[-1] = used = expression.Name(self.with_values(used.text), used.offset)
        return used

    def vary(self) -> None:
        self.once(f"%vary {self.token}", f"the variable {self.token}")
        values = self.variables.setdefault(self.word("a variable"), [])
        values.append(self.word("a value"))
        while self.kind == "name":
            values.append(self.take())

    def directive(self) -> None:
        self.take()
        if (key := self.token) not in _DIRECTIVES:
            raise self.unexpected(f"a directive ({', '.join(_DIRECTIVES)})")
        if key in ("names", "quote", "indent"):
            self.once(f"%{key}", f"%{key}")
        self.offsets[f"%{key}"] = self.offset
        self.take()
        with placed(self.source, self.offset):
            if key == "names":
                self.settings[key] = self.names()
            elif key == "reserved":
                self.reserved += self.texts()
            elif key == "quote":
                self.settings[key] = self.texts()
                Quote(self.settings[key])
            elif key == "namespace":
                self.namespace()
            elif key == "vary":
                self.vary()
            elif key == "ignore-case":
                self.settings["ignore_case"] = True
            elif key == "indent" and self.skip("any"):
                self.settings[key] = None
            elif key == "indent":
                self.settings[key] = "".join(self.texts())
                if not self.settings[key]:
                    raise GrammarError("one level of indentation must be some text")
            elif key == "seed":
                self.seed += read_symbols(self.json())
            else:
                self.policy()

    def namespace(self) -> None:
        self.namespaces.append([self.word("a sort")])
        while self.kind in ("name", "text"):
            self.namespaces[-1].append(self.word("a sort"))
        compile_budget.spend(sum(map(len, self.namespaces)))
        Namespaces.read(self.namespaces, False)

    def policy(self) -> None:
        offset, region = self.offset, "*" if self.skip("*") else self.word("a region or *")
        levels: list[Any] = []
        while self.kind == "name":
            level = self.take()
            pinned = level == "pinned" and self.token == "("
            levels.append({level: self.listed(self.literal)} if pinned else level)
        read_fallbacks(levels)
        self.policies.append((offset, region, levels))

    def delimited(self) -> tuple[int, str]:
        if "\n" in self.token:
            raise self.error(HINTS[self.token[0]])
        return super().delimited()

    def atom(self) -> Expression | None:
        if self.token == "/":
            return Closed(self.regex())
        if self.token != "@":
            return super().atom()
        offset = self.offset
        self.take()
        form = self.token
        if form not in _FORMS:
            raise self.unexpected(f"one of {', '.join(_FORMS)} after @")
        is_close = self.source.startswith("(", self.end)  # `@member ("." ...)` has no sort
        self.take()
        if form in _BARE:
            return _BARE[form].expression
        if form in _STEPS:
            return _STEPS[form](self.member_sorts() if is_close else None).expression
        if self.token != "(":
            raise self.unexpected(f"( after @{form}")
        if form in _WRAPPERS:
            return tree.wrapped(form, self.simplified(self.group()), offset)
        with placed(self.source, offset):
            part = self.hooked(form) if form in _HOOKED else self.named(form)
            return parts.expression_of(replace(part, offset=offset))

    def member_sorts(self) -> list[str]:
        offset, sorts = self.open(), list[str]()
        while self.token != ")" and (not sorts or self.skip("|")):
            sorts.append(self.with_values(self.word("a sort")))
        self.close(offset)
        return sorts

    def hooked(self, form: str) -> Part:
        offset = self.open()
        hook, items, options = self.hook(), list[Part](), dict[str, Any]()
        while form != "embed" and not items and self.skip(","):
            if form == "when" and self.skip("completion"):
                self.expect("=")
                options["completion"] = self.hook()
            elif form != "do" and _LATE.match(self.source, self.offset):
                self.take()
                self.expect("=")
                self.expect("true")
                options["late"] = True
            elif form == "when":
                raise self.unexpected("'completion' or 'late'")
            else:
                items.append(Part(self.simplified(self.choice())))
        self.close(offset)
        part = _HOOKED[form](hook, *items, **options)
        if isinstance(update := part.expression, tree.Update):
            # Parses that call one hook at one place then share the call, and its Γ.
            action = self.actions.setdefault((hook, bool(items)), update.function)
            return Part(replace(update, function=action))
        return part

    def hook(self) -> Callable[..., Any]:
        with placed(self.source, self.offset):
            found = find_hook(self.hooks, self.word("the name of a hook"))
        if self.token != "(":
            return found
        return update_wrapper(partial(found, *self.listed(self.hook_argument)), found)

    def hook_argument(self) -> str:
        return self.chosen[self.take()] if self.token in self.chosen else self.literal()

    def named(self, form: str) -> Part:
        arguments: dict[str, Any] = {}
        self.listed(lambda: self.argument_into(arguments))
        sorts = arguments.pop("", [])
        if form in ("ref", "forward"):
            arguments.setdefault("region", self.name_of_rule)
        if form == "forward" and (extra := arguments.keys() - {"names", "region", "completion"}):
            raise GrammarError(f"@forward takes names, region and completion, not {min(extra)}")
        if form == "ref" and callable(arguments.get("but")):
            raise GrammarError("but belongs on a declaration; use @offer to choose names")
        return _NAMED[form](sorts[0] if len(sorts) == 1 else sorts or None, **arguments)

    def argument_into(self, arguments: dict[str, Any]) -> None:
        offset, key = self.offset, self.word("a sort, or an argument such as type=int")
        if not self.skip("="):
            if arguments:
                raise self.error("the sort comes first; join several with |", offset)
            arguments[""] = [self.with_values(key)]
            while self.skip("|"):
                arguments[""].append(self.with_values(self.word("a sort")))
        elif key in arguments:
            raise self.error(f"{key} is given twice", offset)
        elif key == "names":
            arguments[key] = self.names()
        elif key == "but" and type(self.hooks) is not Hooks:
            arguments[key] = self.hook()
        elif key in ("hold", "of", "region"):
            arguments[key] = self.word("a name")
        elif self.kind != "name" or re.match(r"-?[0-9]|(true|false|null)$", self.token):
            arguments[key] = self.json()
        else:
            register, dot, attribute = self.take().partition(".")
            arguments[key] = Held(register, attribute) if dot else register

    def word(self, wanted: str) -> str:
        if self.kind == "text":
            return self.text()
        if self.kind != "name":
            raise self.unexpected(wanted)
        return self.take()

    def literal(self) -> str:
        if self.kind != "text":
            raise self.unexpected("text in double quotes")
        return self.text()

    def texts(self) -> list[str]:
        found = [self.literal()]
        while self.kind == "text":
            found.append(self.text())
        return found

    def names(self) -> Grammar:
        with placed(self.source, self.offset):
            node = self.regex()
            return Grammar(pattern(Grammar(node)))

    def regex(self) -> _core.Node:
        offset = self.offset
        if not (match := _REGEX.match(self.source, offset)):
            raise self.error("expected a regular expression between slashes, on one line")
        self.seek(match.end())
        try:
            return full_match(match[1], match[2])
        except GrammarError as error:
            offset += error.column or 0
            raise error.restated(error.reason, source=self.source, offset=offset) from None

    def json(self) -> Any:
        try:
            value, end = json.JSONDecoder().raw_decode(self.source, self.offset)
        except ValueError as error:
            reason, offset = getattr(error, "msg", error), getattr(error, "pos", None)
            raise self.error(f"this is not JSON: {reason}", offset) from None
        with placed(self.source, self.offset):
            limits.check_data(value, "this JSON")
        compile_budget.spend((end - self.offset) // 2)
        self.seek(end)
        return value

    def simplified(self, body: Expression) -> Expression:
        """A body as EBNF's parser gives it, with its neighbouring plain parts joined."""
        if isinstance(body, expression.Name | tree.Static | tree.Wrapped | tree.Leaf | tree.Hooked):
            return body
        if isinstance(body, expression.Words):
            return tree.Static(_core.words(body.texts))
        if isinstance(body, expression.Sequence):
            return tree.sequence(map(self.simplified, body.items))
        if isinstance(body, expression.Choice):
            return tree.choice(map(self.simplified, body.items))
        if isinstance(body, expression.Repeat):
            return tree.repeat(self.simplified(body.item), body.at_least, body.at_most)
        if isinstance(body, Closed):
            return tree.Static(body.node)
        offset = getattr(body, "offset", None)
        raise self.error("tag dispatch is not available in a scoped language; remove it", offset)
