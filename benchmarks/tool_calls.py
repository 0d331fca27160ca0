"""How often a small model's tool call is valid, with and without the masks.

The corpus has tools and their calls but no questions, so each question names the wanted values.
Every prompt holds one worked example, whose tool is on offer too.
Without masks, the reply is begun for the model, and only the JSON object of the call is judged.
The judge is `jsonschema`, and not gramask.
"""

from __future__ import annotations

import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import gramask as gm
from benchmarks.workloads import Tool, bfcl_tools
from gramask.tools import describe_tools

_OPENER = "<tool_call>\n"
_BEGUN = _OPENER + '{"name": "'
# Without a worked example, a small model copies the placeholders of the instructions.
_EXAMPLE = Tool(
    "send_note",
    {
        "type": "object",
        "properties": {"to": {"type": "string"}, "copies": {"type": "integer"}},
        "required": ["to", "copies"],
        "additionalProperties": False,
    },
    {"to": "Ada", "copies": 2},
)
_FIGURES = ("valid", "right tool", "right arguments", "cut short")


@dataclass(frozen=True)
class Task:
    wanted: Tool
    offered: list[dict[str, Any]]

    def messages(self) -> list[dict[str, str]]:
        example = json.dumps({"name": _EXAMPLE.name, "arguments": _EXAMPLE.arguments})
        return [
            {"role": "system", "content": describe_tools(self.offered)},
            {"role": "user", "content": _question(_EXAMPLE)},
            {"role": "assistant", "content": f"{_OPENER}{example}\n</tool_call>"},
            {"role": "user", "content": _question(self.wanted)},
        ]


def _question(tool: Tool) -> str:
    values = "; ".join(f"{key} is {json.dumps(value)}" for key, value in tool.arguments.items())
    return f"Call {tool.name}. {values}"


def tool_calls(
    corpora: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    count: Annotated[int, typer.Option(min=1, help="Tools, with one request each.")] = 100,
    offered: Annotated[int, typer.Option(min=1, help="BFCL tools in a request.")] = 2,
    max_tokens: Annotated[int, typer.Option(min=1)] = 96,
    batch: Annotated[int, typer.Option(min=1)] = 20,
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct",
) -> None:
    """Valid-call rates on BFCL tools, with and without the masks."""
    llm = gm.load(model)
    tasks = sorted(_tasks(corpora, count, offered), key=lambda task: len(str(task.messages())))
    print(f"{'of ' + str(count):<10}" + "".join(f"{figure:>17}" for figure in _FIGURES))
    for masked in (False, True):
        tally: Counter[str] = Counter()
        for start in range(0, count, batch):
            some = tasks[start : start + batch]
            replies = _generate(llm, some, masked, max_tokens)
            for task, (text, is_cut_short) in zip(some, replies, strict=True):
                tally.update(_judge(task, text))
                tally["cut short"] += is_cut_short
        label = "masks" if masked else "no masks"
        print(f"{label:<10}" + "".join(f"{tally[figure]:>17}" for figure in _FIGURES), flush=True)


def _tasks(corpora: Path, count: int, offered: int) -> list[Task]:
    pool, rng = bfcl_tools(corpora), random.Random(0)
    if max(count, offered) > len(pool):
        raise typer.BadParameter(f"the corpus has only {len(pool)} tools")
    tasks = []
    for wanted in rng.sample(pool, count):
        tools = [wanted, *rng.sample([tool for tool in pool if tool is not wanted], offered - 1)]
        rng.shuffle(tools)
        tools.insert(0, _EXAMPLE)
        tasks.append(Task(wanted, [{"name": t.name, "parameters": t.parameters} for t in tools]))
    return tasks


def _generate(
    llm: gm.Model, tasks: list[Task], masked: bool, max_tokens: int
) -> list[tuple[str, bool]]:
    """Each greedy reply, and whether it ran out of tokens."""
    from gramask.integrations.transformers import GrammarLogitsProcessor

    tokenizer, begun = llm.tokenizer, "" if masked else _BEGUN
    prompts = [
        tokenizer.apply_chat_template(task.messages(), add_generation_prompt=True, tokenize=False)
        + begun
        for task in tasks
    ]
    inputs = tokenizer(prompts, return_tensors="pt", padding=True, padding_side="left")
    options = {"tool_choice": "required", "parallel_tool_calls": False, "reasoning": False}
    grammars = [gm.tools(task.offered, **options) for task in tasks]
    processor = GrammarLogitsProcessor(llm.engine, grammars, max_tokens=max_tokens)
    rows = llm.model.generate(
        **inputs.to(llm.model.device),
        logits_processor=[processor] if masked else [],
        max_new_tokens=max_tokens,
        do_sample=False,
    )[:, inputs["input_ids"].shape[1] :]
    texts = [begun + text for text in tokenizer.batch_decode(rows, skip_special_tokens=True)]
    if masked:
        return [(text, m.was_cut_short) for text, m in zip(texts, processor.matchers, strict=True)]
    return [
        (text, tokenizer.eos_token_id not in row and _call_in(text) is None)
        for text, row in zip(texts, rows.tolist(), strict=True)
    ]


def _call_in(text: str) -> Any:
    try:
        return json.JSONDecoder().raw_decode(text.partition(_OPENER)[2])[0]
    except ValueError:
        return None


def _judge(task: Task, text: str) -> list[str]:
    """The figures that a reply counts toward."""
    from jsonschema import Draft202012Validator

    call = _call_in(text) or {}
    name, arguments = call.get("name"), call.get("arguments")
    schemas = [tool["parameters"] for tool in task.offered if tool["name"] == name]
    if not schemas or not Draft202012Validator(schemas[0]).is_valid(arguments):
        return []
    if name != task.wanted.name:
        return ["valid"]
    return ["valid", "right tool", *(["right arguments"] * (arguments == task.wanted.arguments))]
