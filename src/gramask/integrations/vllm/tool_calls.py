"""Makes the arguments of a tool without `strict` follow its schema, as far as that can be done."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from vllm import envs
from vllm.exceptions import VLLMValidationError

from gramask.schema.options import LENIENT_KEYWORD

_MARK = {LENIENT_KEYWORD: True}
_DEFINITIONS = ("$defs", "definitions")


def following_schemas(get_parser: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps the function that makes a server's parser class, which turns tools into constraints."""

    @wraps(get_parser)
    def get(*args: Any, **kwargs: Any) -> Any:
        parser = get_parser(*args, **kwargs)
        if parser is not None and not hasattr(parser.adjust_request, "marks_tools"):
            parser.adjust_request = _marking_tools(parser.adjust_request)
        return parser

    return staticmethod(get)


def _marking_tools(stock: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Only the constraint sees the changed tools. The prompt and the reply keep the client's."""

    def adjust_with(parser: Any, request: Any, pin: bool) -> Any:
        tools = request.tools
        shared = {name for tool in tools for name in _strict_definitions(tool)}
        request.tools = [_changed(tool, pin, shared) for tool in tools]
        try:
            adjusted = stock(parser, request)
        finally:
            request.tools = tools
        adjusted.tools = tools
        return adjusted

    @wraps(stock)
    def adjust_request(self: Any, request: Any) -> Any:
        if not request.tools:
            return stock(self, request)
        if self.tool_strict_level is None and envs.VLLM_ENFORCE_STRICT_TOOL_CALLING:
            fields = dict(vars(request))
            try:
                return adjust_with(self, request, pin=True)
            except (ValueError, VLLMValidationError):  # some parsers cannot serve strict tools
                vars(request).update(fields)
        return adjust_with(self, request, pin=False)

    adjust_request.marks_tools = True  # type: ignore[attr-defined]
    return adjust_request


def _changed(tool: Any, pin: bool, shared: Collection[str]) -> Any:
    """A copy of a tool of the Chat or the Responses API. With `pin`, vLLM takes it for strict."""
    if tool.type == "namespace":
        return tool.model_copy(update={"tools": [_changed(t, pin, shared) for t in tool.tools]})
    if tool.type != "function":
        return tool
    function = getattr(tool, "function", tool)
    schema = function.parameters
    if not schema or not isinstance(schema, dict):  # vLLM would allow any value, such as a list
        schema = {"properties": {}, "additionalProperties": False}
    if function.strict:
        changes: dict[str, Any] = {"parameters": {"type": "object", **schema}}
    else:
        changes = {"parameters": _marked(schema, shared), "strict": pin or function.strict}
    changed = function.model_copy(update=changes)
    return changed if function is tool else tool.model_copy(update={"function": changed})


def _marked(schema: dict[str, Any], shared: Collection[str]) -> dict[str, Any]:
    """Some formats take the properties apart, and some pool all the tools' definitions."""
    marked = {**schema, "type": "object", **_MARK}
    for key in ("properties", *_DEFINITIONS):
        if isinstance(parts := schema.get(key), dict):
            kept = shared if key in _DEFINITIONS else ()
            marked[key] = {
                name: part | _MARK if isinstance(part, dict) and name not in kept else part
                for name, part in parts.items()
            }
    return marked


def _strict_definitions(tool: Any) -> list[str]:
    if tool.type == "namespace":
        return [name for member in tool.tools for name in _strict_definitions(member)]
    function = getattr(tool, "function", tool)
    if tool.type != "function" or not function.strict or not isinstance(function.parameters, dict):
        return []
    found = (function.parameters.get(key) for key in _DEFINITIONS)
    return [name for parts in found if isinstance(parts, dict) for name in parts]
