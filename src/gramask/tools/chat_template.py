"""Renders a model's chat template in jinja2's sandbox, as transformers does."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NoReturn

from gramask.errors import GrammarError
from gramask.limits import check_source
from gramask.tools.fields import shown

if TYPE_CHECKING:
    import jinja2


class NoToolCallsError(GrammarError):
    """A chat template writes no tool calls, so it teaches no format."""


class TemplateRefusal(GrammarError):
    """A chat template raised an error for some messages."""


class ChatTemplate:
    def __init__(self, source: str, special_tokens: Mapping[str, Any]) -> None:
        import jinja2  # slow to import, and few programs need it

        check_source(source, "the chat template")
        self.source = source
        self._special_tokens = special_tokens
        try:
            self._template = _environment().from_string(source)
        except jinja2.TemplateSyntaxError as error:
            raise GrammarError(f"line {error.lineno} of the chat template: {error}") from None
        except (RecursionError, SyntaxError):  # from the Python code that Jinja makes of it
            raise GrammarError("the chat template is nested too deeply") from None

    @classmethod
    def read(cls, template: Any, bos_token: str | None, eos_token: str | None) -> ChatTemplate:
        """From Jinja text, or from a tokenizer or processor of transformers."""
        if not isinstance(template, str) and not hasattr(template, "chat_template"):
            raise GrammarError(f"expected Jinja text or a tokenizer, not {shown(template)}")
        source = getattr(template, "chat_template", template)
        if isinstance(source, Mapping):
            source = source.get("tool_use") or source.get("default")
        if not isinstance(source, str):
            raise NoToolCallsError("this tokenizer has no chat template")
        if "{{" not in source and "{%" not in source:
            raise GrammarError(f"{shown(source)} is no Jinja template; pass the template's text")
        own = getattr(getattr(template, "tokenizer", template), "special_tokens_map", {})
        given = {"bos_token": bos_token, "eos_token": eos_token}
        tokens = {name: token for name, token in given.items() if token is not None}
        return cls(source.removeprefix("\ufeff"), {**dict.fromkeys(given, ""), **own, **tokens})

    def render(self, messages: Sequence[Mapping[str, Any]], **variables: Any) -> str:
        try:
            return self._template.render(
                {"messages": messages, "documents": None, **self._special_tokens, **variables}
            )
        except Exception as error:  # a template is a program, which may raise anything
            raise TemplateRefusal(f"the chat template fails: {error}") from None


def _environment() -> jinja2.Environment:
    from jinja2 import ext, nodes, parser, sandbox

    class Generation(ext.Extension):
        """`{% generation %}` marks text for training, and changes nothing of it."""

        tags = {"generation"}  # noqa: RUF012

        def parse(self, parser: parser.Parser) -> nodes.Node:
            line = next(parser.stream).lineno
            body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
            return nodes.CallBlock(self.call_method("_body"), [], [], body).set_lineno(line)

        def _body(self, caller: Callable[[], str]) -> str:
            return caller()

    environment = sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, ext.loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    environment.globals |= {"raise_exception": _refuse, "strftime_now": datetime.now().strftime}
    return environment


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own filter escapes HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)
