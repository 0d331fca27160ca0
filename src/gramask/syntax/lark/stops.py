"""llguidance hides a stop text, so its grammars repeat it after the rule to keep it."""

from __future__ import annotations

from dataclasses import replace

from gramask._util import compile_budget
from gramask.syntax import expression
from gramask.syntax.expression import Expression, Name, Words
from gramask.syntax.lark.definitions import Definition, is_terminal


class Stops:
    def __init__(self, definitions: dict[str, Definition]) -> None:
        self.definitions = definitions
        self.texts = {rule.name: rule.stop for rule in definitions.values() if rule.stop}

    def written_once(self, item: Expression) -> Expression:
        """A body without the literals that repeat the stop text of the rule before them."""
        compile_budget.spend(2)
        if isinstance(item, expression.Repeat):
            return replace(item, item=self.written_once(item.item))
        if not isinstance(item, expression.Sequence | expression.Choice):
            return item
        items = list(map(self.written_once, item.items))
        if isinstance(item, expression.Sequence):
            for index, before in enumerate(item.items[:-1], 1):
                if isinstance(before, Name) and before in self.texts:
                    items[index] = self.without_prefix(items[index], self.texts[before])
        return replace(item, items=tuple(items))

    def without_prefix(self, item: Expression, prefix: str) -> Expression:
        """Takes the prefix off each leading literal, also one in a group or named by a terminal."""
        match item:
            case Words(texts):
                compile_budget.spend(len(texts) // 4)
                return Words(tuple(text.removeprefix(prefix) for text in texts))
            case expression.Sequence((first, *others)):
                return expression.Sequence((self.without_prefix(first, prefix), *others))
            case expression.Choice(options):
                return expression.Choice(tuple(self.without_prefix(o, prefix) for o in options))
            case Name(text) if is_terminal(text) and text in self.definitions:
                terminal = self.definitions[text]
                if isinstance(terminal.body, Words) and not terminal.is_lazy:
                    return self.without_prefix(terminal.body, prefix)
        return item
