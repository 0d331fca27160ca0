"""Saves a grammar with the list of masks to keep warm, and builds those masks on loading."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TypeAlias

from gramask import limits
from gramask._core import Node
from gramask._util import compile_budget, node_list
from gramask.errors import LimitError, UsageError
from gramask.grammar import Grammar
from gramask.runtime.prefetch import Prefetcher, Progress, has_classes
from gramask.saved import sections
from gramask.saved.envelope import path_of
from gramask.saved.sections import MaskTables, TemplateText
from gramask.syntax.templates import Template

Savable: TypeAlias = Grammar | Template

# Warming changes no verdict, so its bound is apart from the budget, and in the same proportion.
_WORK_PER_PART = 48


def save(
    prefetcher: Prefetcher, item: Savable, path: str | os.PathLike[str], progress: Progress | None
) -> None:
    target = path_of(path)
    content: Grammar | TemplateText
    if isinstance(item, Grammar):
        content, node = item, item.node
    elif isinstance(item, Template):
        content, node = TemplateText(item.text, item.root), item.sample_node
    else:
        raise UsageError(f"expected a Grammar or a Template, not {type(item).__name__}")
    tables = _make_tables(prefetcher, node, progress or _quiet, isinstance(item, Grammar))
    sections.write(target, content, prefetcher.vocabulary, tables)


@compile_budget.with_budget
def load(prefetcher: Prefetcher, path: str | os.PathLike[str]) -> Savable:
    content, tables = sections.read(path_of(path), prefetcher.vocabulary)
    if isinstance(content, Grammar):
        _build_masks(prefetcher, content.node, tables, with_classes=True)
        return content
    template = Template(*content)
    _build_masks(prefetcher, template.sample_node, tables, with_classes=False)
    return template


def _make_tables(
    prefetcher: Prefetcher, node: Node, progress: Progress, with_classes: bool
) -> MaskTables:
    """A template goes without token classes, which would depend on its arguments."""
    if node.is_nothing:
        return MaskTables(None, [])
    classes = None
    if node.is_scoped:
        node_list.flatten(node)  # refuses the caller's functions before any is run
    elif with_classes and has_classes(node):
        progress("grouping tokens", 0, None)
        classes = prefetcher.classes(node)
    progress("listing states", 0, None)
    outputs = prefetcher.costliest_outputs(node)
    progress("building masks", 0, len(outputs))
    with suppress(LimitError):  # a costly state fails only the requests that reach it
        for done, _ in enumerate(prefetcher.build(node, classes, outputs), 1):
            progress("building masks", done, len(outputs))
    return MaskTables(classes, outputs)


def _build_masks(
    prefetcher: Prefetcher, node: Node, tables: MaskTables | None, with_classes: bool
) -> None:
    """Builds the masks that `tables` name, or finds them again, within a bound on work."""
    if node.is_nothing:
        return
    with suppress(LimitError):
        if tables is None:  # and so no classes, whose search alone could outlast the bound
            tables = MaskTables(None, prefetcher.costliest_outputs(node))
        classes = tables.classes if with_classes and has_classes(node) else None
        max_work = _WORK_PER_PART * limits.current().grammar_size
        list(prefetcher.build(node, classes, tables.outputs, max_work))


def _quiet(stage: str, done: int, total: int | None) -> None:
    pass
