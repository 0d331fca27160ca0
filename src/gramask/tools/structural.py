"""Reads XGrammar's structural tags, the form in which servers send tool calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gramask import _core, limits
from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.cache import Cache
from gramask._util.tenancy import caches
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.schema.lark import lark
from gramask.schema.resolve.no_arguments import close_served_calls, close_served_parameters
from gramask.syntax.dispatch import Token, tag_dispatch, text_without, token_dispatch, token_set
from gramask.syntax.ebnf import ebnf
from gramask.syntax.regex import regex
from gramask.tools.arguments import ArgumentOptions, arguments_node, is_bare_string
from gramask.tools.cache_keys import key_of
from gramask.tools.fields import Fields, load_request, shown, unknown
from gramask.tools.styles import STYLES


@dataclass(frozen=True, slots=True)
class _Ends:
    """What closes the nearest enclosing tag, and so cannot occur in its free text."""

    texts: tuple[str, ...] = ()
    tokens: tuple[Token, ...] = ()
    is_in_tag: bool = False


@dataclass(frozen=True, slots=True)
class _Tag:
    begin: Token
    begins_with_token: bool
    body: Node  # the content and the end
    warnings: tuple[str, ...]
    after: dict[int, Node]  # by the number of characters of `begin` that a trigger has consumed

    def node(self, consumed: int = 0) -> Node:
        if consumed not in self.after:
            if isinstance(self.begin, str) and not self.begins_with_token:
                begin = _core.marker(self.begin[consumed:])
            else:
                begin = token_set([self.begin])
            self.after[consumed] = _core.sequence([begin, self.body])
        return self.after[consumed]


_known_tags: Callable[[], Cache[compile_budget.Recorded[_Tag]]] = caches(3 / 32)
_text_dispatch = partial(tag_dispatch, admits_specials=True)


@compile_budget.with_budget
def structural_tag(
    spec: Any, *, any_order: bool | None = None, extra_keys: bool = False, lenient: bool = False
) -> Grammar:
    """The grammar of a structural tag: JSON text, a dict, or XGrammar's own object.

    `any_order` is that of `json_schema`, for each format that does not choose its own.
    As in XGrammar, objects admit only the keys that their schema provides for, unless `extra_keys`.
    `lenient` drops the schema keywords that cannot be enforced, and lists them in `warnings`.
    """
    if isinstance(spec, str | bytes):
        spec = load_request(spec, "a structural tag")
    elif hasattr(spec, "model_dump") and not isinstance(spec, type):
        spec = spec.model_dump()
    limits.check_data(spec, "the structural tag")
    any_order = None if any_order is None else bool(any_order)
    lowering = _FormatLowering(
        ArgumentOptions(any_order=any_order, extra_keys=bool(extra_keys), lenient=bool(lenient))
    )
    try:
        node = lowering.document(Fields(spec, ""))
    except RecursionError:
        raise limits.out_of_stack("the structural tag") from None
    return Grammar(node, tuple(dict.fromkeys(lowering.warnings)))


def from_legacy(top: Fields) -> dict[str, Any]:
    """The `triggered_tags` format that a tag in the legacy form, with `structures`, stands for."""
    tags = []
    for item in top.objects("structures"):
        schema = item.get("schema", True)
        if isinstance(schema, str):
            schema = load_request(schema, "a schema", f"{item.pointer}/schema")
            limits.check_data(schema, "the schema")
        content = {"type": "json_schema", "json_schema": schema}
        tags.append({"begin": item.text("begin"), "content": content, "end": item.text("end")})
    shared = ("triggers", "excludes", "at_least_one", "stop_after_first")
    return {"type": "triggered_tags", "tags": tags, **{key: top.get(key, None) for key in shared}}


class _FormatLowering:
    """Lowers formats, with one method for each type of them."""

    def __init__(self, options: ArgumentOptions) -> None:
        self._options = options
        self._key_suffix = key_of(tuple(options)) + limits.cache_key()
        self._known = _known_tags()
        self.warnings: list[str] = []

    def document(self, top: Fields) -> Node:
        if top.has("structures"):
            return self._legacy(top)
        if top.text("type", "structural_tag") != "structural_tag":
            return self.lower(top, _Ends())
        return self.lower(top.object("format"), _Ends())

    def lower(self, form: Fields, ends: _Ends) -> Node:
        kind = form.text("type", "tag") if form.has("begin") else form.text("type")
        if kind not in _FORMATS:
            raise form.error("type", unknown("format", kind, _FORMATS))
        node = _FORMATS[kind](self, form, ends)
        form.refuse_others()
        return node

    def _legacy(self, top: Fields) -> Node:
        tags = []
        for index, tag in enumerate(from_legacy(top)["tags"]):
            try:
                tags.append(self._tag(tag, top.pointer + "/structures", index))
            except GrammarError as error:
                pointer = (error.pointer or "").replace("/content/json_schema", "/schema", 1)
                raise error.restated(error.reason, pointer=pointer) from None
        return self._triggered(top, "structures", tags, _Ends())

    # Text

    def const_string(self, form: Fields, ends: _Ends) -> Node:
        return _core.marker(form.text("value"))

    def any_text(self, form: Fields, ends: _Ends) -> Node:
        text = text_without([*form.patterns("excludes", []), *ends.texts])
        if (max_chars := form.count("max_chars")) is not None:
            text = _core.intersection([text, _core.repeat(_core.ANY_CHAR, 0, max_chars)])
        if (max_tokens := form.count("max_tokens")) is not None:
            text = _core.token_limited(text, max_tokens) if max_tokens else _core.EMPTY
        return _core.call(_core.with_special_tokens(text))

    def json_schema(self, form: Fields, ends: _Ends, style: str = "json") -> Node:
        style = form.text("style", style)
        if style not in STYLES:
            raise form.error("style", unknown("style", style, STYLES))
        options = self._options._replace(
            style=style,
            any_order=self._any_order(form),
            max_whitespace=form.count("max_whitespace_cnt"),
            excludes=tuple(form.patterns("excludes", [])),
        )
        schema = form.get("json_schema")
        if ends.is_in_tag and not options.extra_keys:  # this is how a server passes a tool on
            schema = close_served_parameters(schema, schema)
        if not options.extra_keys:
            schema = close_served_calls(schema)
        if is_bare_string(schema, style):
            options = options._replace(excludes=(*options.excludes, *ends.texts))
        try:
            node, warnings = arguments_node(schema, options)
        except GrammarError as error:
            raise form.placed("json_schema" + (error.pointer or ""), error, error.reason) from None
        self.warnings += warnings
        return node

    def _any_order(self, form: Fields) -> bool | None:
        if form.flag("any_order"):
            return True
        # XGrammar's objects, and so the servers' tags, spell out every default. That is no choice.
        is_dumped = form.spells_out("excludes", []) or form.spells_out("max_whitespace_cnt", None)
        return False if form.has("any_order") and not is_dumped else self._options.any_order

    def qwen_xml_parameter(self, form: Fields, ends: _Ends) -> Node:
        return self.json_schema(form, ends, "qwen_xml")

    def grammar(self, form: Fields, ends: _Ends) -> Node:
        syntax = form.text("syntax", "ebnf")
        if isinstance(made := form.get("grammar"), Grammar):
            self.warnings += made.warnings
            return _core.call(made.node)
        if syntax not in ("ebnf", "lark"):
            raise form.error("syntax", unknown("syntax", syntax, ["ebnf", "lark"]))
        return self._embedded(form, "grammar", ebnf if syntax == "ebnf" else self._lark)

    def _lark(self, source: str) -> Grammar:
        options = self._options
        return lark(
            source,
            for_generation=True,
            any_order=options.any_order,
            extra_keys=options.extra_keys,
            lenient=options.lenient,
        )

    def regex(self, form: Fields, ends: _Ends) -> Node:
        return self._embedded(form, "pattern", regex)

    def _embedded(self, form: Fields, field: str, front_end: Callable[[str], Grammar]) -> Node:
        source = form.text(field)
        try:
            grammar = front_end(source)
        except GrammarError as error:
            raise form.placed(field, error, str(error)) from None
        self.warnings += grammar.warnings
        return _core.call(_core.with_special_tokens(grammar.node))

    # Tokens

    def token(self, form: Fields, ends: _Ends) -> Node:
        return token_set([form.checked_token("token", form.get("token"))])

    def exclude_token(self, form: Fields, ends: _Ends) -> Node:
        return token_set([*form.tokens("exclude_tokens", []), *ends.tokens], negate=True)

    def any_tokens(self, form: Fields, ends: _Ends) -> Node:
        return _core.repeat(self.exclude_token(form, ends), 0, form.count("max_tokens"))

    # Combinators

    def sequence(self, form: Fields, ends: _Ends) -> Node:
        return _core.sequence([self.lower(part, ends) for part in form.objects("elements")])

    def or_(self, form: Fields, ends: _Ends) -> Node:
        options = [self.lower(part, ends) for part in form.objects("elements")]
        if not options:
            raise form.error("elements", "an `or` needs at least one element")
        return _core.choice(options)

    def optional(self, form: Fields, ends: _Ends) -> Node:
        return _core.repeat(self.lower(form.object("content"), ends), 0, 1)

    def star(self, form: Fields, ends: _Ends) -> Node:
        return _core.repeat(self.lower(form.object("content"), ends))

    def plus(self, form: Fields, ends: _Ends) -> Node:
        return _core.repeat(self.lower(form.object("content"), ends), 1)

    def repeat(self, form: Fields, ends: _Ends) -> Node:
        min_count, max_count = form.count("min") or 0, form.count("max", minimum=-1)
        max_count = None if max_count == -1 else max_count
        if max_count is not None and max_count < min_count:
            raise form.error("max", f"max must be -1, for no limit, or at least min, {min_count}")
        return _core.repeat(self.lower(form.object("content"), ends), min_count, max_count)

    # Tags

    def tag(self, form: Fields, ends: _Ends) -> Node:
        return self._read_tag(form).node()

    def _tags(self, form: Fields) -> list[_Tag]:
        pointer = form.pointer + "/tags"
        return [self._tag(data, pointer, i) for i, data in enumerate(form.items("tags"))]

    def _tag(self, data: Any, list_pointer: str, index: int) -> _Tag:
        """A tag means the same wherever it stands, so one seen before costs a look-up."""
        key = key_of(data)
        key = key and key + self._key_suffix
        tag = compile_budget.cached(self._known, key, self._new_tag, data, list_pointer, index)
        self.warnings += tag.warnings
        return tag

    def _new_tag(self, data: Any, list_pointer: str, index: int) -> _Tag:
        form, before = Fields(data, f"{list_pointer}/{index}"), len(self.warnings)
        if form.text("type", "tag") != "tag":
            raise form.error("type", "only formats of the type 'tag' can stand here")
        tag = self._read_tag(form)
        form.refuse_others()
        del self.warnings[before:]  # the tag holds them
        return tag

    def _read_tag(self, form: Fields) -> _Tag:
        compile_budget.spend(60)
        begins_with_token = isinstance(form.get("begin"), Mapping)
        begin = _token_in(form.object("begin")) if begins_with_token else form.text("begin")
        end = form.get("end")
        if isinstance(end, Mapping):
            ends = _Ends(tokens=(_token_in(form.object("end")),), is_in_tag=True)
            closer = token_set(ends.tokens)
        else:
            texts = [form.checked_text("end", t) for t in (end if type(end) is list else [end])]
            if not texts:
                raise form.error("end", 'a tag needs at least one end, which may be ""')
            ends = _Ends(texts=tuple(filter(None, texts)), is_in_tag=True)
            closer = _core.choice([_core.marker(text) for text in texts])

        place = f"in the tag {shown(begin)}: " if begin != "" else ""
        known = len(self.warnings)
        try:
            content = self.lower(form.object("content"), ends)
        except GrammarError as error:
            raise error.restated(place + error.reason, pointer=error.pointer) from None
        self.warnings[known:] = warnings = [place + text for text in self.warnings[known:]]
        body = _core.sequence([content, closer])
        return _Tag(begin, begins_with_token, body, tuple(warnings), {})

    def tags_with_separator(self, form: Fields, ends: _Ends) -> Node:
        node = one = _core.call(_core.choice([tag.node() for tag in self._tags(form)]))
        further = _core.sequence([_core.marker(form.text("separator")), one])
        if not form.flag("stop_after_first"):
            node = _core.sequence([one, _core.repeat(further)])
        return node if form.flag("at_least_one") else _core.repeat(node, 0, 1)

    def triggered_tags(self, form: Fields, ends: _Ends) -> Node:
        return self._triggered(form, "tags", self._tags(form), ends)

    def _triggered(self, form: Fields, field: str, tags: list[_Tag], ends: _Ends) -> Node:
        # Of two triggers that begin a tag, the shorter is found first.
        triggers = sorted(form.patterns("triggers"), key=len)
        lengths = dict.fromkeys(map(len, triggers))
        bodies: dict[str, list[Node]] = {trigger: [] for trigger in triggers}
        for index, tag in enumerate(tags):
            begin = tag.begin
            if tag.begins_with_token or not isinstance(begin, str):
                message = "a tag that begins with a token belongs in token_triggered_tags"
                raise form.error(f"{field}/{index}/begin", message)
            for length in lengths:
                if (trigger := begin[:length]) in bodies:
                    bodies[trigger].append(tag.node(len(trigger)))
                    break
            else:
                message = f"{begin!r} starts with no trigger; add one that it starts with"
                raise form.error(f"{field}/{index}/begin", message)
        rules = [(trigger, _core.choice(nodes)) for trigger, nodes in bodies.items()]
        excludes = [*form.patterns("excludes", []), *ends.texts]
        first = (_core.sequence([_core.marker(trigger), body]) for trigger, body in rules)
        return _counted(
            form, first, lambda loop: _text_dispatch(rules, excludes=excludes, loop=loop)
        )

    def token_triggered_tags(self, form: Fields, ends: _Ends) -> Node:
        triggers = set(form.tokens("trigger_tokens"))
        kinds = set(map(type, triggers))
        tags = self._tags(form)
        for index, tag in enumerate(tags):
            if not tag.begins_with_token:
                message = "a tag that begins with a string belongs in triggered_tags"
                raise form.error(f"tags/{index}/begin", message)
            # Only a vocabulary could tell whether an id and a spelling name the same token.
            if tag.begin not in triggers and kinds <= {type(tag.begin)}:
                message = f"the token {tag.begin!r} is no trigger; add it to trigger_tokens"
                raise form.error(f"tags/{index}/begin", message)
        rules = [(tag.begin, tag.body) for tag in tags]
        excludes = {*triggers, *form.tokens("exclude_tokens", []), *ends.tokens}
        excludes -= {tag.begin for tag in tags}
        first = (tag.node() for tag in tags)
        return _counted(
            form, first, lambda loop: token_dispatch(rules, excludes=excludes, loop=loop)
        )

    def dispatch(self, form: Fields, ends: _Ends) -> Node:
        rules = [
            (form.checked_text(place, trigger, may_be_empty=False), body)
            for place, trigger, body in self._rules(form, ends)
        ]
        excludes = form.patterns("excludes", [])
        return _text_dispatch(rules, excludes=excludes, loop=form.flag("loop", True))

    def token_dispatch(self, form: Fields, ends: _Ends) -> Node:
        rules = [(form.checked_token(p, token), body) for p, token, body in self._rules(form, ends)]
        excludes = set(form.tokens("exclude_tokens", [])) - {token for token, _ in rules}
        return token_dispatch(rules, excludes=excludes, loop=form.flag("loop", True))

    def _rules(self, form: Fields, ends: _Ends) -> list[tuple[str, Any, Node]]:
        """Each rule's trigger, with its place, and its body."""
        rules = []
        for index, rule in enumerate(form.items("rules")):
            if not isinstance(rule, list | tuple) or len(rule) != 2:
                raise form.error(f"rules/{index}", "a rule is a pair: [trigger, format]")
            body = self.lower(Fields(rule[1], f"{form.pointer}/rules/{index}/1"), ends)
            rules.append((f"rules/{index}/0", rule[0], body))
        return rules


def _token_in(form: Fields) -> Token:
    if form.text("type", "token") != "token":
        raise form.error("type", "a tag begins and ends with a string or a 'token' format")
    return form.checked_token("token", form.get("token"))


def _counted(form: Fields, tags: Iterable[Node], dispatch: Callable[[bool], Node]) -> Node:
    """Applies `at_least_one`, by which the text starts with a tag, and `stop_after_first`."""
    loop = not form.flag("stop_after_first")
    if not form.flag("at_least_one"):
        return dispatch(loop)
    return _core.sequence([_core.choice(list(tags)), dispatch(True) if loop else _core.EMPTY])


_FORMATS: dict[str, Callable[[_FormatLowering, Fields, _Ends], Node]] = {
    "const_string": _FormatLowering.const_string,
    "any_text": _FormatLowering.any_text,
    "json_schema": _FormatLowering.json_schema,
    "qwen_xml_parameter": _FormatLowering.qwen_xml_parameter,
    "grammar": _FormatLowering.grammar,
    "regex": _FormatLowering.regex,
    "token": _FormatLowering.token,
    "exclude_token": _FormatLowering.exclude_token,
    "any_tokens": _FormatLowering.any_tokens,
    "sequence": _FormatLowering.sequence,
    "or": _FormatLowering.or_,
    "optional": _FormatLowering.optional,
    "star": _FormatLowering.star,
    "plus": _FormatLowering.plus,
    "repeat": _FormatLowering.repeat,
    "tag": _FormatLowering.tag,
    "tags_with_separator": _FormatLowering.tags_with_separator,
    "triggered_tags": _FormatLowering.triggered_tags,
    "token_triggered_tags": _FormatLowering.token_triggered_tags,
    "dispatch": _FormatLowering.dispatch,
    "token_dispatch": _FormatLowering.token_dispatch,
}
