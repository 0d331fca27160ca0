"""`gm.tools`: from a request's tools and options to the grammar of the reply."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.tools.arguments import ArgumentOptions
from gramask.tools.definitions import read_tools
from gramask.tools.fields import shown, unknown
from gramask.tools.formats import DEFAULT_FORMAT, ToolFormat, find_format
from gramask.tools.prompt import ToolList
from gramask.tools.reply_grammar import reply_grammar
from gramask.tools.selection import select
from gramask.tools.turn_start import turn_start


@compile_budget.with_budget
def tools(
    tools: Any,
    model: str | ToolFormat = DEFAULT_FORMAT,
    *,
    tool_choice: Any = "auto",
    parallel_tool_calls: bool | None = True,
    prompt: str | None = None,
    reasoning: bool | Literal["auto"] = "auto",
    max_reasoning_tokens: int | None = None,
    any_order: bool | None = None,
    lenient: bool | Collection[str] = False,
    require_all: bool = False,
) -> Grammar:
    """The replies in which a model thinks, writes prose and calls these tools; parses to `Reply`.

    `tools` lists OpenAI or MCP tool definitions, typed functions, Pydantic models or dataclasses.
    `model` is a key of `gramask.tools.FORMATS`, or a `ToolFormat`. `tool_choice` is "auto",
    "required", "none", one tool's name, a list of the allowed names, or an API's object for these.
    `prompt` is the rendered prompt, whose end says whether thinking is open.
    `reasoning` says whether the reply starts with thinking; with "auto" the model decides.
    `lenient` names the tools whose schemas may be loosened where they cannot be enforced.
    `require_all` makes the model write optional arguments too.
    """
    form = find_format(model)
    offered, left_out = read_tools(tools)
    compile_budget.spend(10 * len(offered), "offer fewer tools")
    selection = select(tool_choice, offered, left_out)
    if parallel_tool_calls is not None and not parallel_tool_calls:  # an SDK leaves it None
        selection = replace(selection, single=True)
    loose = _lenient_names(lenient, offered)
    if not isinstance(reasoning, bool) and reasoning != "auto":
        raise GrammarError(f"reasoning is True, False or 'auto', not {shown(reasoning)}")
    if not isinstance(prompt, str | None):
        raise GrammarError(f"prompt is the text that the chat template made, not {shown(prompt)}")
    warnings = [f"the built-in tool {name!r} has no schema, so it is left out" for name in left_out]
    if form.thinking is None and (reasoning is True or max_reasoning_tokens is not None):
        warnings.append("this format has no block for reasoning, so the reply holds none")

    order = form.any_order or any_order
    strict = ArgumentOptions(
        form.style, None if order is None else bool(order), require_all=bool(require_all)
    )
    options = dict.fromkeys(selection.names, strict)
    options.update({name: strict._replace(lenient=True) for name in loose if name in options})
    start = turn_start(form, prompt, reasoning, max_reasoning_tokens)
    node, reader, loosened = reply_grammar(start, offered, options, selection)
    listed = ToolList(form, [offered[name] for name in options], strict.require_all)
    return Grammar(node, (*warnings, *loosened), reader, listed if options else None)


def describe_tools(tools: Any, model: str | ToolFormat = DEFAULT_FORMAT) -> str:
    """A short list of the tools, and how to call one. It takes what `gm.tools` takes.

    It holds signatures and not schemas, whose keywords a small model copies as if they were keys.
    """
    return ToolList(find_format(model), read_tools(tools)[0].values())()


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
