"""The grammar of a reply that may call tools."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from gramask import _core, limits
from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.cache import Cache
from gramask._util.tenancy import caches
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.dispatch import tag_dispatch, text_without
from gramask.syntax.regex import regex
from gramask.tools.arguments import ArgumentOptions, arguments_node
from gramask.tools.cache_keys import key_of
from gramask.tools.definitions import Tool, read_tools
from gramask.tools.fields import shown, unknown
from gramask.tools.formats import ARGUMENTS, DEFAULT_FORMAT, ID, ToolFormat, find_format
from gramask.tools.prompt import ToolList
from gramask.tools.reading import ReplyReader
from gramask.tools.reasoning import LINE_BREAKS, Thinking
from gramask.tools.selection import Selection, select

_ANY_ARGUMENTS = {"type": "object", "additionalProperties": True}


@dataclass(frozen=True, slots=True)
class _LoweredTool:
    tails: dict[str, Node]  # by the text before the name: a call from its name on
    warnings: tuple[str, ...]
    is_unchecked: bool


_known: Callable[[], Cache[compile_budget.Recorded[_LoweredTool]]] = caches(3 / 32)


@compile_budget.with_budget
def tools(
    tools: Any,
    model: str | ToolFormat = DEFAULT_FORMAT,
    *,
    tool_choice: Any = "auto",
    parallel_tool_calls: bool = True,
    reasoning: bool | Literal["auto"] = "auto",
    max_reasoning_tokens: int | None = None,
    any_order: bool | None = None,
    lenient: bool | Collection[str] = False,
    require_all: bool = False,
) -> Grammar:
    """The replies in which a model thinks, writes prose and calls these tools; parses to `Reply`.

    `tools` lists OpenAI or MCP tool definitions, typed functions, Pydantic models or dataclasses.
    `model` is a key of `gramask.tools.FORMATS`, or a `ToolFormat`. `tool_choice` is "auto",
    "required", "none", one tool's name, a list of the allowed names, or OpenAI's object for either.
    `reasoning` says whether the reply starts with thinking; with "auto" the model decides.
    `lenient` names the tools whose schemas may be loosened where they cannot be enforced.
    `require_all` makes the model write optional arguments too.
    """
    form = find_format(model)
    offered = read_tools(tools)
    compile_budget.spend(10 * len(offered), "offer fewer tools")
    selection = select(tool_choice, offered)
    if not parallel_tool_calls:
        selection = replace(selection, single=True)
    loose = _lenient_names(lenient, offered)
    thinking = _thinking(form, reasoning)
    warnings: list[str] = []
    if form.thinking is None and (reasoning is True or max_reasoning_tokens is not None):
        warnings.append("this format has no block for reasoning, so the reply holds none")

    order = form.any_order or any_order
    strict = ArgumentOptions(
        form.style, None if order is None else bool(order), require_all=bool(require_all)
    )
    tool_options = dict.fromkeys(selection.names, strict)
    tool_options.update(
        {name: strict._replace(lenient=True) for name in loose if name in tool_options}
    )
    known = _known()
    context = limits.cache_key() + key_of(
        (form.calls, form.id_pattern, form.style, strict.any_order, strict.require_all)
    )
    listed = ToolList(form, [offered[name] for name in tool_options], strict.require_all)
    tails: dict[str, list[Node]] = {}
    for name, options in tool_options.items():
        key = key_of((context, options.lenient, name, offered[name].schema))
        lowered = compile_budget.cached(known, key, _lower, offered[name], form, options)
        warnings += lowered.warnings + offered[name].warnings
        if lowered.is_unchecked:
            offered[name] = offered[name]._replace(schema=_ANY_ARGUMENTS)
        for head, tail in lowered.tails.items():
            tails.setdefault(head, []).append(tail)

    calls = {head: _core.call(_core.choice(nodes)) for head, nodes in tails.items()}
    node = (_framed if form.answer else _free)(form, calls, selection)
    if thinking:
        excludes = form.reserved if form.answer else ()
        node = _core.sequence([thinking.node(max_reasoning_tokens, excludes), node])
    reader = ReplyReader(
        form, thinking, {name: offered[name] for name in tool_options}, tool_options
    )
    return Grammar(node, tuple(warnings), reader, listed if tool_options else None)


def _thinking(form: ToolFormat, reasoning: object) -> Thinking | None:
    if not isinstance(reasoning, bool) and reasoning != "auto":
        raise GrammarError(f"reasoning is True, False or 'auto', not {shown(reasoning)}")
    if form.thinking is None or not reasoning:
        return None
    return Thinking(*form.thinking, reasoning == "auto", form.prompt_may_open_thinking)


def _lenient_names(lenient: bool | Collection[str], names: Collection[str]) -> Collection[str]:
    if isinstance(lenient, bool):
        return names if lenient else ()
    listed = (
        [lenient] if isinstance(lenient, str) or not isinstance(lenient, Collection) else lenient
    )
    for name in listed:
        if not isinstance(name, str) or name not in names:
            raise GrammarError("lenient: " + unknown("tool", name, names))
    return listed


def _lower(tool: Tool, form: ToolFormat, options: ArgumentOptions) -> _LoweredTool:
    compile_budget.spend(40)
    is_unchecked = False
    try:
        if isinstance(tool.schema, Mapping) and tool.schema["type"] != "object":
            raise GrammarError("arguments are an object; wrap this value in one", pointer="/type")
        arguments, warnings = arguments_node(tool.schema, options)
    except GrammarError as error:
        if not options.lenient:
            message = f"in the tool {tool.name!r}: {error.cause}"
            hint = f"lenient=[{tool.name!r}] loosens this tool alone"
            raise error.restated(message, pointer=error.pointer, hint=hint) from None
        compile_budget.spend(0)  # a spent budget is no fault of this tool
        arguments, _ = arguments_node(_ANY_ARGUMENTS, options)
        warnings = (f"any arguments are allowed, since its schema was refused: {error}",)
        is_unchecked = True

    after_name: dict[str, list[Node]] = {}
    for template in form.call_templates:
        after_name.setdefault(template.head, []).append(_pieces(template.pieces, arguments, form))
    name = _core.marker(tool.name)
    tails = {
        head: _core.sequence([name, _core.choice(nodes)]) for head, nodes in after_name.items()
    }
    named = tuple(f"in the tool {tool.name!r}: {warning}" for warning in warnings)
    return _LoweredTool(tails, named, is_unchecked)


def _pieces(pieces: Sequence[str], arguments: Node, form: ToolFormat) -> Node:
    holes = {ARGUMENTS: arguments}
    if ID in pieces:
        holes[ID] = regex(form.id_pattern).node
    return _core.sequence([holes[p] if p in holes else _core.marker(p) for p in pieces])


def _group(form: ToolFormat, calls: dict[str, Node], many: bool, trigger: str = "") -> Node:
    """A group of calls, less the trigger that it starts with."""
    firsts = [
        _core.sequence([_core.marker((opening + head)[len(trigger) :]), tail])
        for opening in form.openings
        for head, tail in calls.items()
        if (opening + head).startswith(trigger)
    ]
    further = [_core.sequence([_core.marker(form.separator + h), t]) for h, t in calls.items()]
    others = _core.repeat(_core.choice(further)) if many else _core.EMPTY
    return _core.sequence([_core.choice(firsts), others, _core.marker(form.closing)])


def _free(form: ToolFormat, calls: dict[str, Node], selection: Selection) -> Node:
    """Prose as free text, in which a trigger starts a group."""
    # Calls with nothing around them need no group: prose comes between them.
    many = not selection.single and any([*form.openings, form.closing])
    rules = [(trigger, _group(form, calls, many, trigger)) for trigger in form.triggers]
    excludes = [*form.reserved, *filter(None, form.thinking or ())]
    prose = tag_dispatch(rules, excludes=excludes, loop=not selection.single)
    if not selection.required:
        return prose
    first = _core.sequence([LINE_BREAKS, _group(form, calls, many)])
    return first if selection.single else _core.sequence([first, prose])


def _framed(form: ToolFormat, calls: dict[str, Node], selection: Selection) -> Node:
    """Prose in messages of its own: perhaps a preamble, and then calls or the answer."""
    assert form.answer is not None

    def message(opener: str, closers: Sequence[str]) -> Node:
        text = _core.call(text_without([*form.reserved, *closers]))
        closer = _core.choice([_core.marker(closer) for closer in closers])
        return _core.sequence([_core.marker(opener), text, closer])

    group = _group(form, calls, many=not selection.single)
    if selection.required:
        return group
    preamble = message(form.preamble[0], form.preamble[1:]) if form.preamble else _core.EMPTY
    ending = _core.choice([group, message(*form.answer)])
    return _core.sequence([_core.repeat(preamble, 0, 1), ending])
