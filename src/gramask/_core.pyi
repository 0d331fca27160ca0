"""The native core. Front ends build nodes with these functions.

Nodes are interned: equal structure gives equal nodes, across grammars. A node denotes a set of
Unicode texts (no surrogates), written as UTF-8. A `str` given as a part is a literal. Every
constructor simplifies, and one whose result matches no text returns `NOTHING`. Misuse raises
`GrammarError`; a question too costly to decide raises `LimitError`.
"""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, Final, TypeAlias, final, overload

@final
class Node:
    @property
    def is_regular(self) -> bool:
        """Made of the regular constructors alone. Such a node runs as a lazy DFA."""
    @property
    def is_nothing(self) -> bool: ...
    @property
    def is_nullable(self) -> bool: ...
    @property
    def is_open(self) -> bool:
        """Holds a `ref` that `rules` has yet to resolve; the two flags above may then change."""
    @property
    def names_tokens(self) -> bool:
        """Holds a `tokens` node."""
    @property
    def has_distinct(self) -> bool:
        """Holds a `distinct` node."""
    @property
    def is_scoped(self) -> bool:
        """Holds a `slot` or an `update`."""
    def matches(self, text: str) -> bool:
        """Whether a regular node matches the whole text."""

Part: TypeAlias = Node | str

# Holds a `_util.compile_budget.Budget`, or None. `intersection`, `complement`, `rules`,
# `count_texts`, `list_texts` and `Node.matches` charge it their work. When that is long, they
# release the GIL and see Ctrl-C.
compile_budget: ContextVar[Any]

EMPTY: Final[Node]  # the empty text
NOTHING: Final[Node]  # no text
ANY_CHAR: Final[Node]
ANY_TEXT: Final[Node]

# Regular, if their parts are.

def literal(text: str) -> Node: ...
def words(texts: Sequence[str]) -> Node:
    """Any one of these texts; far cheaper than a choice of literals."""

def chars(ranges: Sequence[tuple[int, int]]) -> Node:
    """One code point from inclusive ranges, in any order. Surrogates are left out."""

def sequence(parts: Sequence[Part]) -> Node: ...
def choice(parts: Sequence[Part]) -> Node: ...
def repeat(part: Part, at_least: int = 0, at_most: int | None = None) -> Node:
    """Counted, never unrolled. No output reaches 2**31 repeats, so a larger `at_most` is none."""

# Regular, and of regular parts only.

def intersection(parts: Sequence[Part]) -> Node:
    """Texts that all parts match. A part `repeat(ANY_CHAR, m, n)` is a cheap length bound."""

def complement(part: Part) -> Node: ...
def lookahead(part: Part) -> Node:
    """The empty text, where all that follows matches `part`.

    What follows ends with the nearest enclosing `intersection`, `complement` or `lookahead`, so
    finish such an expression with `intersection([node])`. `(?=a)` is
    `lookahead(sequence([a, ANY_TEXT]))`, and `$` is `lookahead(EMPTY)`.
    """

def automaton(edges: Sequence[Sequence[tuple[int, int, int]]], finals: Sequence[int]) -> Node:
    """A DFA that starts in state 0. `edges[s]` holds disjoint (first, last, target) ranges."""

def count_texts(regular: Node, maximum: int, /) -> int:
    """How many texts it matches, up to `maximum`. A lower bound if its automaton is huge."""

def list_texts(regular: Node, /) -> list[str]:
    """Every text that it matches, sorted. Raises `LimitError` if they are too many or too long."""

# Not regular.

@final
class Quoting:
    """How characters are spelled between quotes.

    A character stands as itself unless it is among the ASCII characters of `forbidden`. It may
    also be `escape` and a key of `short`, or `escape`, `hex_marker` and four hex digits (twice,
    for a surrogate pair). If `minimal`, an ASCII character that may stand as itself has no hex
    spelling. `closer` and `escape` must be forbidden. With an empty `hex_marker` there is no hex
    spelling, and the quoted texts must hold no character that needs one.
    """

    def __init__(
        self,
        *,
        closer: str,
        escape: str,
        forbidden: str,
        short: dict[str, str],
        hex_marker: str,
        minimal: bool,
    ) -> None: ...

def quoted(part: Part, quoting: Quoting) -> Node:
    """Every spelling of a regular node's texts, then the closing quote. No opening quote."""

def call(part: Part) -> Node:
    """The same texts, as a rule: its masks are cached apart from its callers, for all grammars."""

def ref(index: int) -> Node:
    """A stand-in for `bodies[index]` of the `rules` call that resolves it."""

def rules(bodies: Sequence[Part]) -> list[Node]:
    """Resolves the refs of any context-free rules; returns a node for each.

    Recursive groups are interned whatever their order. A rule that never ends is `NOTHING`. A
    small regular rule stays regular, and any other becomes a call.
    """

OPTIONAL: Final[int]  # at most once
REQUIRED: Final[int]  # exactly once
REPEATED: Final[int]  # any number of times
COUNTED: Final[int]  # any number of times, each as a different element
ANYWHERE: Final[int]  # added to a mode: also before or between the ordered elements
EARLY: Final[int]  # added to `REQUIRED`: the same, but before the plain unordered elements

def members(
    elements: Sequence[Part],
    modes: Sequence[int],
    separator: Part,
    ordered: int,
    at_least: int = 0,
    at_most: int | None = None,
) -> Node:
    """A separated list of elements, none nullable, each as often as its mode says.

    The first `ordered` elements keep their order, and are `OPTIONAL` or `REQUIRED`. One marked
    `ANYWHERE` or `EARLY` may stand in any place. The others come in any order, after the ordered
    and the early ones. `at_least` counts different elements; `at_most` counts every occurrence.
    """

@final
class ValueSyntax:
    """How a text denotes a value. Each argument of type `str` but `numbers` lists ASCII characters.

    A string stands between two of the `quoting`'s closer, and is compared without its escapes; if
    `starts_quoted`, the text begins inside one. Outside strings, `blanks` and `skipped` characters
    only end a word, and so do `separators` outside all brackets. The members of a list keep their
    order, and those of a map do not. A word that begins with a digit or a minus sign is compared
    as `numbers` says: "text", "double" (but exactly if it is a bare integer) or "decimal". If
    `verbatim`, the first word runs to the end of the text, whatever it holds.

    A blank that may be left out must not make any other value possible.
    """

    def __init__(
        self,
        *,
        quoting: Quoting | None = None,
        blanks: str = "",
        skipped: str = "",
        separators: str = "",
        list_openers: str = "",
        map_openers: str = "",
        closers: str = "",
        numbers: str = "text",
        starts_quoted: bool = False,
        verbatim: bool = False,
    ) -> None: ...

def distinct(part: Part, syntax: ValueSyntax, /) -> Node:
    """The texts of `part` whose value no earlier distinct part of the same scope had.

    Its scope is the nearest `distinct_scope` around it, with no `call` or `ref` in between. `part`
    is not nullable, and holds no action, token set or token limit.
    """

def distinct_scope(body: Part, at_least: int = 0, scarce: Sequence[str] = ()) -> Node:
    """`body`, whose distinct parts all differ. It holds no action.

    A part is begun or continued only while it can end as a new value. That alone must leave no
    dead end: so what commits to a part whose values can run out, such as a separator, belongs
    inside it, and `body` must have some text whose parts differ. Where one part could take a value
    without which a later one cannot be written, `scarce` spells every value of those later parts,
    and the rest of the scope is then searched too. `at_least` is the most parts that `body` can
    ever require, which a token budget counts on.
    """

def marker(text: str) -> Node:
    """A literal that special tokens may spell too, in whole or in part, also across markers."""

def with_special_tokens(part: Part, /) -> Node:
    """The same texts, in which special tokens other than stop tokens match as their text.

    `part` is closed. What stands in its `quoted`, `members`, `distinct`, `distinct_scope` and
    `slot` nodes is left as it is, so the values of a schema stay free of special tokens.
    """

def tokens(ids: Sequence[int], spellings: Sequence[str] = (), negate: bool = False) -> Node:
    """One whole token, special or not, among these or (if `negate`) not among them.

    Each engine resolves the spellings, and refuses a matcher if its vocabulary lacks a token
    that a set without `negate` names.
    """

def token_limited(part: Part, max_tokens: int, ending: Part = "") -> Node:
    """`part`, which must end at its first chance once `max_tokens` tokens ended in it.

    A chance is the end of a token, where the part can end. Each occurrence has its own count.
    `part` holds no action. If both are regular, a place from which a text of `ending` would end the
    part is a chance too, and such a text must follow.
    """

# Scoped. These call pure Python functions while decoding; `gramask.scope.nodes` has their contract.
# Nodes are equal if their functions are one object. `like` is closed, not scoped, and matches all
# that the function's answers can.

def slot(policy: Callable[[Any], Node], like: Node, completion: Node = ..., /) -> Node:
    """The texts of `policy(environment)`, a closed node that may itself be scoped.

    `completion` is another slot. Where it has an answer, a token budget takes that for this one's.
    """

def seed(action: Callable[[Any, str], Any], part: Node, reserve: Node = ..., /) -> Node:
    """`part`, from the environment `action(environment, "")`. The outer one holds again after it.

    A token budget holds back the cost of the slot `reserve`'s literal.
    """

def update(action: Callable[[Any, str], Any], part: Part, /) -> Node:
    """`part`, after which the environment is `action(environment, the text that it matched)`."""

def describe(node: Node) -> tuple[str, list[Node], tuple[Any, ...]]:
    """The constructor that gives this node, its parts, and its other arguments in order.

    "empty" and "nothing" are the constants. The last part of "members" is the separator, and
    "quoted" and "distinct" have the keywords of their
    `Quoting` or `ValueSyntax` as a dict. A "rule" has one part, a "group", and an
    index: it is `rules(parts of the group)[index]`, and the refs in those parts name each other.
    An "action" has its `like` and its hook as parts, if any, and its kind ("slot", "effect",
    "open", "close", "save" or "restore") and function as arguments.
    """

def body_of(rule: Node, /) -> Node:
    """The body of a "rule", with rules in place of its refs."""

def is_larger(node: Node, maximum: int, /) -> bool:
    """Counts the distinct nodes, their parts and ranges, and each 16 bytes of their text."""

def measure(data: Any, max_size: int, max_depth: int, /) -> tuple[int, int]:
    """The size and depth of JSON-like data as if written out. Stops once past either bound."""

def count_colons(data: Any, /) -> int:
    """Of a tree of dicts and lists as if written out: one for each key, and those in strings."""

def live_node_count() -> int: ...

# The engine. `gramask.runtime.engine` and `gramask.runtime.matcher` wrap these.

OPTIMISATIONS: Final[tuple[str, ...]]

@final
class Vocabulary:
    def __init__(
        self, tokens: tuple[bytes, ...], special_ids: Sequence[int], eos_ids: Sequence[int], /
    ) -> None: ...
    def token_classes(self, grammar: Node, /) -> bytes:
        """Each token's class as an int32, numbered by first member. Releases the GIL."""
    def hot_state_prefixes(self, grammar: Node, maximum: int, /) -> list[bytes]:
        """Outputs that lead to up to `maximum` hot states, costliest first. Releases the GIL."""

@final
class Engine:
    def __init__(
        self,
        vocabulary: Vocabulary,
        cache_bytes: int,
        max_work: int,
        disabled: int,
        max_states: int = ...,
        threads: int = 1,
        runner: Callable[..., Any] | None = None,
        counts_tokens: bool = True,
    ) -> None:
        """A scoped node's function is called as `runner(function, *arguments)`, if there is one.

        Without `counts_tokens`, the limit of a `token_limited` node never binds.
        """
    def stats(self) -> tuple[int, int, int, int]: ...
    def clear(self) -> None:
        """Begins a new epoch. Another thread frees the old one, if it is large."""
    def use_classes(self, grammar: Node, classes: bytes, /) -> None:
        """From now until an eviction, this grammar's masks walk one token for each class."""
    def warm(self, grammar: Node, output: bytes, /) -> tuple[bool, int]:
        """Builds the mask after `output`.

        Returns whether that is a viable prefix, and the work that it took.
        """

class Matcher:
    @overload
    def __init__(
        self, engine: Engine, grammar: Node, stop_ids: Iterable[int], max_tokens: int | None
    ) -> None: ...
    @overload
    def __init__(self, original: Matcher, /) -> None: ...
    def fill_mask(self, mask: Any, row: int = 0) -> None: ...
    def accept(self, token_id: int) -> bool: ...
    def validate(self, token_ids: Iterable[int]) -> int: ...
    def rollback(self, n: int = 1) -> None: ...
    def forced_bytes(self) -> bytes: ...
    @property
    def is_complete(self) -> bool: ...
    @property
    def is_finished(self) -> bool: ...
    @property
    def was_cut_short(self) -> bool: ...
    def _environments(self) -> list[Any]: ...
    def _last_tokens(self, count: int, /) -> list[int]: ...
    def _first_open_offset(self, forced: bytes, /) -> int: ...

def fill_masks(
    matchers: tuple[Matcher | None, ...], mask: Any, rows: Iterable[int] | None, /
) -> dict[int, Exception]: ...
def accept_batch(
    matchers: tuple[Matcher | None, ...], token_ids: tuple[int, ...], /
) -> list[bool]: ...
def fill_draft_masks(
    matcher: Matcher, mask: Any, draft_ids: Iterable[int], parents: Iterable[int], row: int, /
) -> list[bool]: ...
def apply_mask(logits: Any, mask: Any, rows: list[int] | None, source: Any = None, /) -> bool:
    """Masks a matrix on the CPU. False, with nothing done, for a format or layout that it lacks.

    With `source`, the allowed logits are copied from there in the same pass.
    """

@final
class MaskSlots:
    """Remembers which masks a device holds. Not thread-safe."""

    def __init__(self, capacity: int, /) -> None: ...
    def place(
        self, matchers: tuple[Matcher | None, ...], staging: Any, /
    ) -> tuple[list[int], list[int], dict[int, Exception]]:
        """Each matcher's slot; the new slots, whose masks are written to `staging`; the errors."""
