"""The grammar of a reply that may call tools, in any markup."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

from gramask import _core, limits
from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.cache import Cache
from gramask._util.tenancy import caches
from gramask.errors import GrammarError
from gramask.syntax.dispatch import tag_dispatch, text_without
from gramask.syntax.regex import regex
from gramask.tools.arguments import ArgumentOptions, arguments_node
from gramask.tools.cache_keys import key_of
from gramask.tools.custom_input import input_node
from gramask.tools.definitions import Tool
from gramask.tools.markup import ARGUMENTS, ID, NAME, PLACEHOLDER, Markup
from gramask.tools.reading import ReplyReader
from gramask.tools.reasoning import LINE_BREAKS
from gramask.tools.selection import Selection
from gramask.tools.styles import BLANKS, NestedElements, find_style
from gramask.tools.turn_start import TurnStart

_ANY_ARGUMENTS = {"type": "object", "additionalProperties": True}
_GAP = _core.choice([LINE_BREAKS, " "])  # as templates set the first call apart

_Prefix: TypeAlias = tuple[str, tuple[str, ...]]  # a call template's head and lead


@dataclass(frozen=True, slots=True)
class _LoweredTool:
    tails: dict[_Prefix, Node]  # what follows each
    warnings: tuple[str, ...]
    is_unchecked: bool


_known: Callable[[], Cache[compile_budget.Recorded[_LoweredTool]]] = caches(3 / 32)


def reply_grammar(
    start: TurnStart,
    offered: Mapping[str, Tool],
    tool_options: Mapping[str, ArgumentOptions],
    selection: Selection,
) -> tuple[Node, ReplyReader, list[str]]:
    """The node of a reply that may call the tools of `tool_options`, its reader, and warnings."""
    form, thinking = start.form, start.thinking
    known = _known()
    context = limits.cache_key() + key_of((form.calls, form.id_pattern, repr(form.style)))
    tails: dict[_Prefix, list[Node]] = {}
    callable_tools: dict[str, Tool] = {}
    warnings: list[str] = []
    for name, options in tool_options.items():
        tool = offered[name]
        key = key_of((context, options[1:], name, tool.schema, tool.grammar))
        lowered = compile_budget.cached(known, key, _lower, tool, form, options)
        warnings += lowered.warnings + tool.warnings
        if lowered.is_unchecked:
            tool = tool._replace(schema=_ANY_ARGUMENTS, grammar=None)
        callable_tools[name] = tool
        for prefix, tail in lowered.tails.items():
            tails.setdefault(prefix, []).append(tail)

    by_head: dict[str, list[Node]] = {}
    for (head, lead), nodes in tails.items():
        call = _core.sequence([_filled(lead, form, {}), _core.call(_core.choice(nodes))])
        by_head.setdefault(head, []).append(call)
    calls = {head: _core.choice(nodes) for head, nodes in by_head.items()}
    is_single = selection.single or not form.parallel_calls
    if form.answer:
        _require_unlike_messages(form, callable_tools)
        node = _framed(form, calls, callable_tools, selection.required, is_single)
    else:
        node = _free(form, calls, selection.required, is_single)
    if thinking:
        excludes = form.reserved if form.answer else ()
        node = _core.sequence([thinking.node(start.max_reasoning_tokens, excludes), node])
    if form.endings:
        node = _core.sequence([node, _core.choice(list(map(_core.marker, ["", *form.endings])))])
    return node, ReplyReader(form, thinking, callable_tools, tool_options), warnings


def _lower(tool: Tool, form: Markup, options: ArgumentOptions) -> _LoweredTool:
    compile_budget.spend(40)
    is_unchecked = False
    try:
        if isinstance(tool.schema, Mapping) and tool.schema["type"] != "object":
            raise GrammarError("arguments are an object; wrap this value in one", pointer="/type")
        if tool.grammar:
            arguments, warnings = input_node(tool.grammar, find_style(form.style))
        else:
            arguments, warnings = arguments_node(tool.schema, options)
    except GrammarError as error:
        # Nested elements repeat each key, so they have no grammar for "any arguments".
        can_loosen = tool.grammar or not isinstance(find_style(form.style), NestedElements)
        if not (options.lenient and can_loosen):
            message = f"in the tool {tool.name!r}: {error.cause}"
            hint = "" if options.lenient else f"lenient=[{tool.name!r}] loosens this tool alone"
            raise error.restated(message, pointer=error.pointer, hint=hint) from None
        compile_budget.spend(0)  # a spent budget is no fault of this tool
        arguments, _ = arguments_node(tool.schema if tool.grammar else _ANY_ARGUMENTS, options)
        refused = "grammar" if tool.grammar else "schema"
        warnings = (f"any arguments are allowed, since its {refused} was refused: {error}",)
        is_unchecked = True

    holes = {NAME: _core.marker(tool.name), ARGUMENTS: arguments}
    spellings: dict[_Prefix, list[Sequence[str]]] = {}
    for template in form.call_templates:
        spellings.setdefault((template.head, template.lead), []).append(template.pieces)
    tails = {prefix: _spelled(each, form, holes) for prefix, each in spellings.items()}
    named = tuple(f"in the tool {tool.name!r}: {warning}" for warning in warnings)
    return _LoweredTool(tails, named, is_unchecked)


def _spelled(spellings: list[Sequence[str]], form: Markup, holes: dict[str, Node]) -> Node:
    """Any of the spellings. A name that starts them all is written once."""
    shared = [NAME] if all(pieces[0] == NAME for pieces in spellings) else []
    rests = [_filled(pieces[len(shared) :], form, holes) for pieces in spellings]
    return _core.sequence([_filled(shared, form, holes), _core.choice(rests)])


def _filled(pieces: Sequence[str], form: Markup, holes: dict[str, Node]) -> Node:
    if ID in pieces:
        holes = {**holes, ID: regex(form.id_pattern).node}
    return _core.sequence([holes[p] if p in holes else _core.marker(p) for p in pieces])


def _group(form: Markup, calls: dict[str, Node], many: bool, trigger: str = "") -> Node:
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


def _free(form: Markup, calls: dict[str, Node], is_required: bool, is_single: bool) -> Node:
    """Prose as free text, in which a trigger starts a group."""
    # Calls with nothing around them need no group: prose comes between them.
    many = not is_single and any([*form.openings, form.separator.strip(BLANKS), form.closing])
    rules = [(trigger, _group(form, calls, many, trigger)) for trigger in form.triggers]
    markers = form.thinking if form.thinking and form.thinking[0] else ()
    excludes = [*form.reserved, *filter(None, markers)]
    prose = tag_dispatch(rules, excludes=excludes, loop=not is_single)
    if not is_required:
        return prose
    first = _core.sequence([_GAP, _group(form, calls, many)])
    return first if is_single else _core.sequence([first, prose])


def _require_unlike_messages(form: Markup, names: Collection[str]) -> None:
    """Where a message goes ` to=user` and a call ` to=$name`, no tool can be named `user`."""
    openers = [pair[0] for pair in (form.answer, form.thinking, form.preamble) if pair]
    for opening, call, opener in product(form.openings, form.calls, openers):
        before, _, after = (opening + call).partition(NAME)
        sequel = PLACEHOLDER.split(after)[0]
        if opener.startswith(before) and (rest := opener.removeprefix(before)):
            for name in names:
                if (name + sequel).startswith(rest):
                    message = f"in this format, a call of {name!r} begins like other text"
                    raise GrammarError(message, hint="rename the tool")


def _framed(
    form: Markup, calls: dict[str, Node], names: Collection[str], is_required: bool, is_single: bool
) -> Node:
    """Prose in messages of its own: perhaps a preamble, and then calls or the answer."""
    assert form.answer is not None
    opener, closers = form.answer
    before, after = form.preamble or ("", "")
    prose = answer = text_without(filter(None, [*form.reserved, *closers, after]))
    group = _group(form, calls, many=not is_single)
    if not opener and (before or not after):  # only its start tells an answer from calls
        blanks = _core.repeat(_core.words(list(BLANKS)))
        starts = _core.words([*form.group_starts(names), *filter(None, [before])])
        like_calls = _core.sequence([blanks, starts, _core.ANY_TEXT])
        answer = _core.intersection([prose, _core.complement(like_calls)])
        group = _core.sequence([_GAP, group])

    def message(opener: str, text: Node, closers: Sequence[str]) -> Node:
        closer = _core.choice([_core.marker(closer) for closer in closers])
        return _core.sequence([_core.marker(opener), _core.call(text), closer])

    def after_preamble(text: Node, rest: Node) -> Node:
        preamble = message(before, text, [after]) if form.preamble else _core.EMPTY
        return _core.sequence([_core.repeat(preamble, 0, 1), rest])

    answer = message(opener, answer, closers)
    if opener and opener != before:
        return group if is_required else after_preamble(prose, _core.choice([group, answer]))
    if is_required:  # such a template may write the preamble even if it is empty
        return after_preamble(_core.EMPTY, group)
    return _core.choice([after_preamble(prose, group), answer])
