"""Rewrites the forms that read types into guards, offers and updates."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.scope import tree
from gramask.scope.compiler import definitions, steps
from gramask.scope.compiler.steps import State
from gramask.scope.spelling import NameSpelling
from gramask.scope.tree import EMPTY, Forward, Guard, Offer, Reference, Rules, Step, Update, Wrapped
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence

_NAMES = Reference | Forward
_STEPS = ("element", "call", "type")
# After these the current type is what it was, or follows from that alone.
_CLOSED = ("path", "define", "element", "call")
_ENDS = {
    "define": definitions.end_definition,
    "members": definitions.end_members,
    "parameters": definitions.end_parameters,
}
# Parses that begin the same form at one place share the call.
_BEGINNINGS = {form: partial(definitions.begin, form) for form in _ENDS}
_ADVICE = "repeat the steps of a path with * or +"


def expand_types(rules: Rules, spelling: NameSpelling) -> Rules:
    expander = _Expander(rules, spelling)
    return {name: expander.outside(body) for name, body in rules.items()}


def _is_step(part: Expression) -> bool:
    return isinstance(part, Step) or (isinstance(part, Wrapped) and part.form in _STEPS)


def _changes_type(part: Expression) -> bool:
    """In a way that the automaton of a path cannot follow."""
    is_form = isinstance(part, Wrapped) and part.form in ("array", "members", "parameters")
    return is_form or isinstance(part, Update)


def _exposed(part: Expression) -> list[Expression]:
    """The parts within it that act on the type which is current at its start."""
    found = [part]
    for each in found:
        compile_budget.spend(1)
        if not (isinstance(each, Wrapped) and each.form in _CLOSED):
            found += tree.children(each)
    return found


def _effect(action: tree.Action, *, is_unseen: bool = False) -> Expression:
    return Update(EMPTY, action, is_unseen=is_unseen)


class _Expander:
    def __init__(self, rules: Rules, spelling: NameSpelling) -> None:
        self.rules, self.spelling = rules, spelling
        self.keywords: dict[str, int] = {}  # the fewest of each rule
        exposed = {name: _exposed(body) for name, body in rules.items()}
        callers: dict[str, list[str]] = {name: [] for name in rules}
        for name, parts in exposed.items():
            for part in parts:
                if isinstance(part, Name):
                    callers[part.text].append(name)
        stepping = (name for name, parts in exposed.items() if any(map(_is_step, parts)))
        changing = (name for name, parts in exposed.items() if any(map(_changes_type, parts)))
        self.stepping = set(tree.reached(stepping, callers.__getitem__))
        self.changing = set(tree.reached(changing, callers.__getitem__)) | self.stepping
        # A path follows its steps into the rules that it calls, unless they are recursive.
        self.stepping -= {
            name
            for name in self.stepping
            if name in tree.reached(callers[name], callers.__getitem__)
        }

    def outside(self, part: Expression) -> Expression:
        """A part that no path's automaton covers. A step there is a path of one step."""
        if isinstance(part, Step) and part.form == "keyword":
            return self.keyword(False)
        if _is_step(part):
            return self.path(part, False)
        if isinstance(part, Wrapped) and part.form == "path":
            return self.path(part.item, True)
        part = tree.with_children(part, [self.outside(item) for item in tree.children(part)])
        if not isinstance(part, Wrapped) or part.form not in ("array", *_ENDS):
            return part
        if part.form == "array":
            return tree.sequence([part.item, _effect(definitions.end_array)])
        begin = _effect(_BEGINNINGS[part.form], is_unseen=True)
        whole = tree.sequence([begin, part.item, _effect(_ENDS[part.form])])
        return tree.wrapped("scope", whole, part.offset) if part.form == "members" else whole

    def path(self, body: Expression, is_own: bool) -> Expression:
        """With `is_own`, the current type comes back afterwards."""
        inner, start = self.inside(body, State(True), True)
        if is_own:
            begin = _effect(steps.begin_path, is_unseen=True)
            inner = tree.sequence([begin, inner, _effect(steps.end_path)])
        return self.guarded(inner, start)

    def guarded(self, part: Expression, state: State) -> Expression:
        if state.is_free:
            return part
        return tree.sequence([Guard(partial(steps.can_go_on, state)), part])

    def inside(self, part: Expression, after: State, has_names: bool) -> tuple[Expression, State]:
        """The part, and the place before it. With `has_names`, references are steps too."""
        compile_budget.spend(4, _ADVICE)
        if isinstance(part, Name) and part.text in self.stepping:
            return self.inside(self.rules[part.text], after, False)
        if isinstance(part, Sequence):
            items = []
            for item in reversed(part.items):
                item, after = self.inside(item, after, has_names)
                items.append(item)
            return tree.sequence(items[::-1]), after
        if isinstance(part, Choice):
            options = [self.inside(item, after, has_names) for item in part.items]
            if all(state is after for _, state in options):
                return tree.choice(item for item, _ in options), after
            before = State(any(s.is_free for _, s in options), [("", (), s) for _, s in options])
            return tree.choice(self.guarded(*option) for option in options), before
        if isinstance(part, Repeat):
            return self.repeat(part, after, has_names)
        if _is_step(part) or (has_names and isinstance(part, _NAMES)):
            return self.step(part, after, has_names)
        if isinstance(part, Wrapped) and part.form in ("scope", "defer", "settle", "indent"):
            item, before = self.inside(part.item, after, has_names)
            return tree.with_children(part, [item]), before
        if isinstance(part, Update):
            item, before = self.inside(part.item, State(True), has_names)
            return tree.sequence([replace(part, item=item), self.guarded(EMPTY, after)]), before
        is_unknown = part.text in self.changing if isinstance(part, Name) else _changes_type(part)
        if is_unknown:
            return tree.sequence([self.outside(part), self.guarded(EMPTY, after)]), State(True)
        return self.outside(part), after

    def repeat(self, part: Repeat, after: State, has_names: bool) -> tuple[Expression, State]:
        if not any(self.may_step(each, has_names) for each in _exposed(part.item)):
            return self.outside(part), after
        if part.at_least or part.at_most is not None:
            fewer = None if part.at_most is None else part.at_most - 1
            rest = tree.repeat(part.item, max(part.at_least - 1, 0), fewer)
            once = tree.sequence([part.item, rest])
            return self.inside(
                once if part.at_least else tree.choice([once, EMPTY]), after, has_names
            )
        loop = State(after.is_free, [("", (), after)])
        item, before = self.inside(part.item, loop, has_names)
        loop.moves.append(("", (), before))
        rounds = tree.repeat(self.guarded(item, before), 0, None)
        return tree.sequence([rounds, self.guarded(EMPTY, after)]), loop

    def may_step(self, part: Expression, has_names: bool) -> bool:
        if isinstance(part, Name):
            return part.text in self.changing
        is_name = has_names and isinstance(part, _NAMES)
        return is_name or _is_step(part) or _changes_type(part)

    def step(self, part: Expression, after: State, has_names: bool) -> tuple[Expression, State]:
        if isinstance(part, Forward):
            named = Update(part, partial(steps.take_name, self.spelling, (part.sort,)))
            return tree.sequence([named, self.guarded(EMPTY, after)]), State(True)
        if isinstance(part, Reference):
            if part.is_member:
                raise GrammarError("a path cannot follow of=; use @member for that step")
            only = None if after.is_free else partial(steps.can_follow, after)
            take = partial(steps.take_name, self.spelling, part.sorts)
            return Update(replace(part, only=only), take), State(True)
        if isinstance(part, Step) and part.form == "keyword":
            return self.keyword(True), State(True)
        if isinstance(part, Step) and part.form == "global":
            offer = Offer(steps.global_names(part.sorts, after))
            return Update(offer, partial(steps.take_global, self.spelling, part.sorts)), State(True)
        if isinstance(part, Step):
            offer = Offer(partial(steps.members, part.sorts, after), is_guarded=True)
            member = Update(offer, partial(steps.take_member, self.spelling))
            return member, State(moves=[("member", part.sorts, after)])
        assert isinstance(part, Wrapped)
        if part.form == "type":
            return self.inside(part.item, after, True)
        items = [self.outside(part.item), _effect(steps.take_element)]
        if part.form == "call":
            items = [_effect(steps.begin_call), items[0], _effect(steps.end_call)]
        before = State(moves=[(part.form, (), after)], keywords=self.fewest_keywords(part.item))
        return tree.sequence(items), before

    def fewest_keywords(self, part: Expression) -> int:
        """In any text of a part, not counting those of other calls."""
        compile_budget.spend(1)
        if isinstance(part, Name):
            if part.text not in self.keywords:
                self.keywords[part.text] = 0  # what a recursive rule sees of itself
                self.keywords[part.text] = self.fewest_keywords(self.rules[part.text])
            return self.keywords[part.text]
        if isinstance(part, Step | Wrapped) and part.form in ("keyword", "call"):
            return int(part.form == "keyword")
        if isinstance(part, Repeat):
            return part.at_least and part.at_least * self.fewest_keywords(part.item)
        counts = map(self.fewest_keywords, tree.children(part))
        return min(counts) if isinstance(part, Choice) else sum(counts)

    def keyword(self, is_step: bool) -> Expression:
        return Update(Offer(steps.keywords), partial(steps.take_keyword, self.spelling, is_step))
