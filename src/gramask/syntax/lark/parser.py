"""Lark text to definitions."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from gramask import _core
from gramask._util import compile_budget
from gramask._util.json_text import decode_json_at
from gramask.errors import locate
from gramask.grammar import Grammar
from gramask.syntax import expression
from gramask.syntax.expression import Expression, Name, Repeat, Words
from gramask.syntax.lark.definitions import (
    JSON_STARTS,
    Both,
    Declared,
    Definition,
    Definitions,
    GrammarOptions,
    Instance,
    Nested,
    Not,
    Number,
    Opaque,
    Pattern,
    Range,
    Regular,
    is_terminal,
)
from gramask.syntax.lark.directives import merged_options, structured_regex
from gramask.syntax.lark.library import MODULES
from gramask.syntax.lark.parametric import Applied, FunctionReader, Guarded
from gramask.syntax.lark.rule_options import OPTIONS, Option, apply_options
from gramask.syntax.linker import undefined
from gramask.syntax.regex.charsets import MAX_CODE_POINT
from gramask.syntax.source import MAX_COUNT, count, placed
from gramask.syntax.token_sets import TOKEN_SET, read_token_set
from gramask.syntax.token_stream import COUNTS, TokenStream

SchemaLowering: TypeAlias = Callable[[Any], Grammar]

_COMMENT = r"(?: // | \# ) [^\n]* (?![^\n])"
_TOKEN = re.compile(
    rf"""
    (?: [^\S\n]+ | \\[ ]*\n | {_COMMENT} )*
    (?: (?P<text> (?: " [^"\\\n]* (?: \\[^\n] [^"\\\n]* )* "
                    | ' [^'\\\n]* (?: \\[^\n] [^'\\\n]* )* ' ) (?: i\b )? )
    | (?P<pattern> / (?!/) [^/\\]* (?: \\. [^/\\]* )* / [imslux]* )
    | (?P<name> [A-Za-z_][A-Za-z0-9_]* (?: -[A-Za-z0-9_]+ )* )
    | \n \s* (?: {_COMMENT} \s* )* (?P<bar> \| )
    | (?P<newline> \n \s* (?: {_COMMENT} \s* )* )
    | (?P<counts> [*+?] | {COUNTS} )
    | (?P<times> ~ [ \t]* [0-9]+ (?: [ \t]* \.\. [ \t]* [0-9]+ )? )
    | (?P<number> 0x[0-9a-fA-F]+ | -?[0-9]+ )
    | (?P<token> {TOKEN_SET} | < [^<>\s]+ > )
    | (?P<directive> % \w+ )
    | (?P<end> \Z )
    | (?P<mark> \.\. | -> | :: | . ) )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_ESCAPED = dict(zip('bnftr"/\\', '\b\n\f\t\r"/\\', strict=True))
_VALUE_DIRECTIVES = ("%json", "%lark", "%regex")
_HINTS = {
    '"': "this literal is never closed; add a quote",
    "/": "this pattern is never closed; add /",
    "'": "this literal is never closed; add a quote",
    "::": "a Lark rule is written name: body, or name::_ : body if it is parametric",
    "@": "references to other grammars (@name) are not supported; use %json, %lark or a rule",
}


def parse(source: str, lower_schema: SchemaLowering) -> Definitions:
    parser = _LarkParser(source, lower_schema)
    parser.statements("")
    return parser.result


class _LarkParser(TokenStream):
    def __init__(self, source: str, lower_schema: SchemaLowering, offset: int = 0) -> None:
        super().__init__(source, _TOKEN, offset)
        self.lower_schema = lower_schema
        self.result = Definitions(source)
        self.parameters: tuple[str, ...] = ()
        self.is_parametric = False

    def statements(self, closer: str) -> None:
        while self.token not in (closer, ""):
            if self.kind == "directive":
                self.directive()
            elif self.kind != "newline":
                self.define(self.definition())
            if self.kind == "newline":
                self.take()
            elif self.token not in (closer, ""):
                self.refuse_known()
                raise self.unexpected("the end of the line")

    def refuse_known(self) -> None:
        if self.token in _HINTS:
            raise self.error(_HINTS[self.token])
        if self.kind == "directive":
            raise self.error(f"{self.token} is not supported here; remove it")

    def name(self) -> Name:
        if self.kind != "name":
            self.refuse_known()
            raise self.unexpected("a name")
        offset = self.offset
        return Name(self.take(), offset)

    def define(self, definition: Definition) -> None:
        name = definition.name
        first = self.result.by_name.setdefault(name.text, definition)
        if first is not definition:
            line = locate(self.source, first.name.offset)[0]
            message = f"{name.text!r} is already defined on line {line}; use %extend or %override"
            raise self.error(message, name.offset)

    def directive(self) -> None:
        offset = self.offset
        if self.skip("%ignore"):
            self.result.ignored.append((self.choice(), offset))
        elif self.skip("%import"):
            self.imports()
        elif self.token in ("%override", "%extend"):
            self.redefine(self.take() == "%extend")
        elif self.token in ("%llguidance", "%grammar_options"):
            directive, given = self.token, self.json_value()
            with placed(self.source, offset, f"{directive}: "):
                self.result.options = merged_options(self.result.options, given)
        elif self.skip("%declare"):
            self.declarations()
        else:
            self.refuse_known()

    def declarations(self) -> None:
        while True:
            name = self.name()
            self.define(Definition(name, Declared(name)))
            if self.kind != "name":
                return

    def redefine(self, extends: bool) -> None:
        new = self.definition()
        known = self.result.by_name
        old = known.get(new.name.text)
        if old is None:
            raise undefined(self.source, new.name, known, "define or import it first")
        if not extends:
            known[new.name.text] = new
        elif (new.parameters, new.is_parametric) != (old.parameters, old.is_parametric) or any(
            rule.is_lexeme or rule.max_tokens is not None for rule in (new, old)
        ):
            raise self.error("%extend needs the same parameters, and no options", new.name.offset)
        else:
            old.body = expression.choice([old.body, new.body])

    def imports(self) -> None:
        offset = self.offset
        module = MODULES.get(self.take())
        if module is None:
            raise self.error(
                f"%import reads only {' and '.join(MODULES)}; paste the rest in", offset
            )
        if self.token == "(":
            pairs = [(name, name) for name in self.listed(self.name)]
        else:
            self.expect(".")
            name = self.name()
            pairs = [(name, self.name() if self.skip("->") else name)]
        for name, alias in pairs:
            if name.text not in module:
                raise undefined(self.source, name, module, f"the module has {', '.join(module)}")
            if not is_terminal(alias.text):
                raise self.error("a terminal needs a name in capitals", alias.offset)
            imported = Definition(alias, Pattern(module[name.text], "", False, name.offset))
            if self.result.by_name.get(alias.text) != imported:
                self.define(imported)

    def definition(self) -> Definition:
        while self.token in ("!", "?"):  # modifiers, priorities and aliases only shape a tree
            self.take()
        result = Definition(self.name(), expression.sequence([]))
        if self.token == "{" and not is_terminal(result.name.text):
            self.parameters = result.parameters = tuple(n.text for n in self.listed(self.name))
        elif self.source.startswith("::_", self.offset) and not is_terminal(result.name.text):
            self.take()
            self.expect("_")
            self.is_parametric = result.is_parametric = True
        if self.skip("."):
            self.skip("+")
            if self.kind != "number":
                raise self.unexpected("a priority")
            self.take()
        written = self.listed(self.option) if self.token == "[" else []
        self.refuse_known()
        self.expect(":")
        result.body = self.choice()
        self.parameters, self.is_parametric = (), False
        apply_options(self.source, result, written)
        return result

    def option(self) -> Option:
        key = self.name()
        if key.text not in OPTIONS:
            advice = f"remove it, since the options are {', '.join(OPTIONS)}"
            raise self.error(f"the option {key.text} is not supported; {advice}", key.offset)
        if key.text == "lazy" or (key.text == "capture" and self.token != "="):
            return key, None
        self.expect("=")
        if key.text.endswith("capture"):
            self.text()
            return key, None
        if not key.text.startswith("max_"):
            return key, self.value()
        if not self.token.isascii() or not self.token.isdigit():
            raise self.unexpected("a whole number")
        return key, Number(min(count(self.take()), MAX_COUNT))

    def choice(self) -> Expression:
        options: list[Expression] = []
        operands: list[Expression] = []
        items: list[Expression] = []
        ampersand = 0
        while True:
            if self.kind == "newline" and self.depth:
                self.take()
            elif (item := self.atom()) is not None:
                items.append(self.repeated(item))
            elif (operands or self.token == "&") and not items:
                raise self.unexpected("a terminal on each side of &")
            else:
                operands.append(expression.sequence(items))
                items = []
                if self.token == "&":
                    ampersand = self.offset
                    self.take()
                    continue
                options.append(Both(tuple(operands), ampersand) if operands[1:] else operands[0])
                operands = []
                if self.skip("->"):
                    self.name()
                if self.token == "%if":
                    self.require_parameter()
                    self.take()
                    options[-1] = Guarded(options[-1], FunctionReader(self).condition())
                if not self.skip("|"):
                    return expression.choice(options)

    def repeated(self, item: Expression) -> Expression:
        if self.kind == "counts":
            return Repeat(item, *self.counts())
        if self.kind == "times":
            offset, numbers = self.offset, re.findall("[0-9]+", self.take())
            return Repeat(item, *self.bounds(numbers[0], numbers[-1], offset))
        return item

    def atom(self) -> Expression | None:
        offset, token = self.offset, self.token
        if token in ("(", "["):
            self.open()
            body = self.choice()
            self.refuse_known()
            if self.token == ":":  # the next definition
                self.kind = "head"
            self.close(offset)
            return body if token == "(" else Repeat(body, 0, 1)
        if self.skip("~"):
            operand = self.atom()
            if operand is None:
                raise self.unexpected("a count or a terminal after ~")
            return Not(operand, offset)
        if self.kind in ("text", "pattern", "name", "token") or token in _VALUE_DIRECTIVES:
            return self.value()
        return None

    def value(self) -> Expression:
        offset, token = self.offset, self.token
        if self.kind == "text":
            return self.literal()
        if self.kind == "pattern":
            text, _, flags = token[1:].rpartition("/")
            if "\n" in text and "x" not in flags:
                raise self.error("a pattern may span lines only with the flag x; is a / missing?")
            if "l" in flags:
                raise self.error("the locale flag l is not supported; remove it")
            self.take()
            return Pattern(text, flags, False, offset)
        if self.kind == "token":
            return Opaque(self.whole_token(), "", offset)
        if token == "%json":
            return Opaque(self.schema(), JSON_STARTS, offset)
        if token == "%lark":
            return self.nested()
        if token == "%regex":
            given = self.json_value()
            with placed(self.source, offset, "%regex: "):
                return Regular(structured_regex(given), offset)
        name = self.name()
        if name.text not in self.parameters:
            self.result.uses.append(name)
        if self.skip("::"):
            return self.applied(name)
        return Instance(name, tuple(self.listed(self.value))) if self.token == "{" else name

    def literal(self) -> Expression:
        offset, folds = self.offset, self.token.endswith("i")
        text = self.text()
        if not self.skip(".."):
            return Pattern(text, "i", True, offset) if folds else Words((text,))
        last = self.text()
        if len(text) != 1 or len(last) != 1 or last < text:
            raise self.error('a range runs up from one character to another: "a".."z"', offset)
        return Range(text, last)

    def text(self) -> str:
        if self.kind != "text":
            raise self.unexpected("a literal")
        offset, quote = self.offset, self.token[0]

        def unescaped(match: re.Match[str]) -> str:
            code = match[1]
            if code[0] not in "xuU":
                return code if code == quote else _ESCAPED.get(code, match[0])
            if len(code) == 1 or int(code[1:], 16) > MAX_CODE_POINT:
                message = "expected a code point as \\xHH, \\uHHHH or \\UHHHHHHHH"
                raise self.error(message, offset + 1 + match.start())
            return chr(int(code[1:], 16))

        written = self.take().removesuffix("i")[1:-1]
        compile_budget.spend(written.count("\\"))
        return self.whole_characters(_ESCAPE.sub(unescaped, written), offset)

    def whole_token(self) -> _core.Node:
        offset, written = self.offset, self.take()
        with placed(self.source, offset):
            return read_token_set(self.whole_characters(written, offset))

    def nested(self) -> Nested:
        offset = self.offset
        self.take()
        if self.token != "{":
            raise self.unexpected("{ and a grammar after %lark")
        opener = self.open()
        inner = _LarkParser(self.source, self.lower_schema, self.offset)
        inner.max_depth, inner.result.options = self.max_depth - self.depth, GrammarOptions()
        inner.statements("}")
        self.seek(inner.offset)
        self.close(opener)
        return Nested(inner.result, offset)

    def applied(self, rule: Name) -> Expression:
        if self.kind == "number":
            return Instance(rule, (Number(FunctionReader(self).number()),))
        self.require_parameter()
        return Applied(rule, FunctionReader(self).function())

    def require_parameter(self) -> None:
        if not self.is_parametric:
            raise self.error("this needs a parameter; define its rule as name::_")

    def schema(self) -> _core.Node:
        offset, schema = self.offset, self.json_value()
        compile_budget.spend(40)
        with placed(self.source, offset, "%json: "):
            grammar = self.lower_schema(schema)
        for warning in grammar.warnings:
            compile_budget.spend(offset // 1000)
            self.result.warnings.append(f"line {locate(self.source, offset)[0]}: %json: {warning}")
        return _core.call(grammar.node)

    def json_value(self) -> Any:
        """Takes a directive and the JSON after it."""
        directive = self.take()
        if self.kind == "newline":
            self.take()
        try:
            value, end = decode_json_at(self.source, self.offset)
        except json.JSONDecodeError as error:
            raise self.error(f"{directive} needs JSON: {error.msg}", error.pos) from None
        except (ValueError, ArithmeticError) as error:
            raise self.error(f"{directive} needs JSON: {error}") from None
        if not isinstance(value, dict | bool):
            raise self.unexpected(f"a JSON object after {directive}")
        self.seek(end)
        return value
