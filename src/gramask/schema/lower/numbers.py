"""The spellings of a set of numbers, as a regular node.

A number is bare (`12`), dotted (`12.50`) or scientific (`1.25e+1`). Most readers round the last
two to a double, so these are offered only where the rounded value is in the set as well,
unless the interval says that it is read as a decimal.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction

from gramask._core import (
    EMPTY,
    NOTHING,
    Node,
    automaton,
    call,
    chars,
    choice,
    complement,
    intersection,
    repeat,
    sequence,
    words,
)
from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask.schema.errors import TooComplexError
from gramask.schema.exact import Exact
from gramask.schema.formats.digits import digit_patterns
from gramask.schema.normalize.intervals import (
    ANY_NUMBER,
    AS_DECIMAL,
    AS_DOUBLE,
    Bound,
    Interval,
    interval_values,
)

_SAFE_DIGITS = 15  # a decimal this short survives a double
_MANTISSA_PLACES = 17
_LARGE_EXPONENT = 16  # from here up, and from the next down, serialisers print an exponent
_SMALL_EXPONENT = -4
_LARGEST = int(Fraction(repr(sys.float_info.max)))
LARGEST_EXACT = 2**53  # past this, different integers round to one double
_SMALLEST = Fraction(repr(math.ulp(0.0)))
_MAX_RESIDUE_STATES = 50_000
_MAX_LISTED = 2_000
_ANY_DECIMAL = Interval(read_as=AS_DECIMAL)

# Whether the point was read, and the width and least value of the digits that complete a multiple.
_Division = tuple[bool, int, int]


@memoised(128)
def _digit(first: int = 0, last: int = 9) -> Node:
    return chars([(48 + first, 48 + last)]) if first <= last else NOTHING


@memoised(512)
def _digits(min_count: int, max_count: int | None) -> Node:
    return repeat(_digit(), min_count, max_count)


def _optional(node: Node | str) -> Node:
    return choice([EMPTY, node])


@memoised(2048)
def number_node(intervals: tuple[Interval, ...], max_digits: int) -> Node:
    """Any number of the intervals, with at most `max_digits` digits on each side of the point."""
    intervals = tuple(
        s._replace(bare=True) if s.prefers_bare and s.bare is None else s for s in intervals
    )
    points = [interval for interval in intervals if interval.low == interval.high]
    ranges = [
        _interval_text(interval, max_digits)
        for interval in intervals
        if interval.low != interval.high
    ]
    return call(choice([_points(points, max_digits), *ranges]) if points else choice(ranges))


def _interval_text(interval: Interval, digits: int) -> Node:
    if interval in (ANY_NUMBER, _ANY_DECIMAL):
        return _any_number(digits)
    ends = (end for end in (interval.low, interval.high) if not isinstance(end, float))
    compile_budget.spend(200 + 3 * sum(end.numerator.bit_length() for end in ends))
    try:
        return choice([_bare(interval, digits), _rounded(interval, digits)])
    except TooComplexError:
        listed = interval_values(interval, _MAX_LISTED)
        if listed is None:
            raise
        return _points((Interval(value, value, bare=interval.bare) for value in listed), digits)


def _any_number(digits: int) -> Node:
    whole = choice(["0", sequence([_digit(1), _digits(0, digits - 1)])])
    fraction = _optional(sequence([".", _digits(1, digits)]))
    exponent = sequence([words(["e", "E"]), words(["", "+", "-"]), _digits(1, 2)])
    usual = sequence([whole, fraction, _optional(exponent)])
    return sequence([_optional("-"), choice([usual, _scientific(_SMALLEST, _LARGEST)])])


def _points(intervals: Iterable[Interval], digits: int) -> Node:
    bare, dotted, parts = [], [], []
    for interval in intervals:
        value = interval.low
        assert not isinstance(value, float)
        compile_budget.spend(2 if isinstance(value, int) else 16, "list fewer numbers")
        sign, size = ("-", -value) if value < 0 else ("", value)
        places = _places(size)
        whole, fraction = _split(int(size * 10**places), places)
        if not places and interval.bare is not False:
            bare.append(sign + whole)
        if interval.bare or (not places and size > LARGEST_EXACT and _as_double(size) != size):
            continue
        dotted.append(f"{sign}{whole}.{fraction or 0}")
        if size and not (size * 1000 >= 1 and size < 10**7):
            compile_budget.spend(20, "list fewer numbers")
            parts.append(sequence([sign, _scientific(size, size)]))
    zeros = repeat("0", 0, digits - 1)
    return choice([words(bare), sequence([words(dotted), zeros]), *parts])


def _bare(interval: Interval, digits: int) -> Node:
    if interval.bare is False:
        return NOTHING
    low, high = interval.low, interval.high
    if not isinstance(low, float):
        low = math.floor(low) + 1 if interval.low_open else math.ceil(low)
    if not isinstance(high, float):
        high = math.ceil(high) - 1 if interval.high_open else math.floor(high)

    def magnitudes(minimum: Exact, maximum: Bound) -> Node:
        top = LARGEST_EXACT if interval.read_as == AS_DOUBLE else _ceiling(minimum, digits)
        return _between(minimum, min(maximum, top), 0)

    # Among integers, the multiples of p/q are those of p.
    step = interval.step and interval.step.numerator
    avoided = [other.numerator for other in interval.avoided]
    return _with_steps(_signed(low, high, magnitudes), None if step == 1 else step, avoided)


def _rounded(interval: Interval, digits: int) -> Node:
    """The dotted and scientific spellings."""
    if interval.bare:
        return NOTHING
    step, is_exact = interval.step, interval.read_as == AS_DECIMAL
    above = _decimal_above if is_exact else _double_above
    low, high = above(interval.low, interval.low_open), -above(-interval.high, interval.high_open)

    def dotted(minimum: Exact, maximum: Bound) -> Node:
        if step is None or is_exact:
            maximum = min(maximum, _ceiling(minimum, digits) + 1 - Fraction(1, 10**digits))
        else:
            maximum = min(maximum, 10 ** max(_SAFE_DIGITS - _places(step), 1) - step)
        if step is not None and step.denominator == 1:
            return sequence([_between(minimum, maximum, 0), ".", repeat("0", 1, digits)])
        return _between(minimum, maximum, digits)

    def scientific(minimum: Exact, maximum: Bound) -> Node:
        if step is None and not interval.avoided:
            return _scientific(minimum, maximum)
        if step is None:
            return _scientific(minimum, min(maximum, Fraction(min(interval.avoided), 10**5)))
        if interval.avoided or (step.numerator > 1 and 10**_MANTISSA_PLACES % step):
            return NOTHING
        if maximum < 10**_LARGE_EXPONENT and step > Fraction(10) ** _SMALL_EXPONENT:
            return NOTHING
        return intersection([_scientific(minimum, maximum), _scientific_multiples(step)])

    plain = _signed(low, high, dotted)
    if interval.avoided:
        plain = intersection([plain, _survives_rounding(max(map(_places, interval.avoided)))])
    plain = _with_steps(plain, None if step == 1 else step, interval.avoided)
    return choice([plain, _signed(low, high, scientific)])


def _ceiling(minimum: Exact, digits: int) -> int:
    """The largest whole part on offer; a lower bound beyond the usual one moves it up."""
    return int(10 ** max(digits, len(str(int(minimum))) + 1)) - 1


def _as_double(value: Exact) -> Fraction:
    return Fraction(repr(float(min(max(value, -_LARGEST), _LARGEST))))


def _decimal_above(low: Bound, is_open: bool) -> Bound:
    """An inclusive bound in place of `low`."""
    return low + _SMALLEST if is_open else low


def _double_above(low: Bound, is_open: bool) -> Bound:
    """An inclusive bound at or above `low` that rounding to a double cannot cross."""
    if isinstance(low, float) or not -_LARGEST < low < _LARGEST:
        return low + 1 if is_open else low
    if is_open or (
        low.denominator == 1 and abs(int(low)) > LARGEST_EXACT and _as_double(low) != low
    ):
        return Fraction(repr(math.nextafter(float(low), math.inf)))
    return low


def _signed(low: Bound, high: Bound, magnitudes: Callable[[Exact, Bound], Node]) -> Node:
    """Minus zero comes only with negative numbers, so that a minus sign never forces a zero."""

    def side(minimum: Bound, maximum: Bound) -> Node:
        return magnitudes(0 if isinstance(minimum, float) else max(minimum, 0), maximum)

    if low > high:
        return NOTHING
    negative = sequence(["-", side(-high, -low)]) if low < 0 else NOTHING
    return choice([negative, side(low, high) if high >= 0 else NOTHING])


def _places(value: Exact) -> int:
    """How many decimal places it takes to write `value`."""
    places = 0
    while 10**places % value.denominator:
        places += 1
    return places


def _split(scaled: int, places: int) -> tuple[str, str]:
    whole, fraction = divmod(scaled, 10**places)
    return str(whole), str(fraction).zfill(places).rstrip("0")


@memoised(1024)
def _between(minimum: Exact, maximum: Bound, places: int) -> Node:
    """Unsigned numbers in a finite range: bare, or else with 1 to `places` decimal places."""
    first, last = math.ceil(minimum * 10**places), math.floor(maximum * 10**places)
    if first > last:
        return NOTHING
    (low, low_fraction), (high, high_fraction) = _split(first, places), _split(last, places)
    free = after_low = after_high = EMPTY
    if places:
        free = sequence([".", _digits(1, places)])
        after_low = sequence([".", _fraction_from(low_fraction, places)])
        after_high = sequence([".", _fraction_up_to(high_fraction, places)])
    if low == high:
        return sequence([low, intersection([after_low, after_high]) if places else EMPTY])
    # An end whose fraction is limited stands apart from the whole numbers between.
    inner = _integers(int(low) + (after_low != free), int(high) - (after_high != free))
    ends = ((low, after_low), (high, after_high))
    return choice([sequence([inner, free]), *(sequence(end) for end in ends if end[1] != free)])


def _integers(first: int, last: int) -> Node:
    """Those of a range that is not negative, with no leading zero."""
    if first > last:
        return NOTHING
    low, high = str(first), str(last)
    if len(low) == len(high):
        return _same_width(low, high)
    options = [_same_width(low, "9" * len(low)), _same_width("1".ljust(len(high), "0"), high)]
    if len(high) - len(low) > 1:
        options.append(sequence([_digit(1), _digits(len(low), len(high) - 2)]))
    return choice(options)


def _same_width(first: str, last: str) -> Node:
    patterns = digit_patterns(first, last)
    return choice(
        [sequence([p.prefix, _digit(p.low, p.high), _digits(p.free, p.free)]) for p in patterns]
    )


def _fraction_from(bound: str, places: int) -> Node:
    node = _digits(0 if bound else 1, places - len(bound))
    for i in reversed(range(len(bound))):
        above = sequence([_digit(int(bound[i]) + 1), _digits(0, places - i - 1)])
        node = choice([sequence([bound[i], node]), above])
    return node


def _fraction_up_to(bound: str, places: int) -> Node:
    node = repeat("0", 0 if bound else 1, places - len(bound))
    for i in reversed(range(len(bound))):
        below = sequence([_digit(0, int(bound[i]) - 1), _digits(0, places - i - 1)])
        node = choice([sequence([bound[i], node]), below, EMPTY if i else NOTHING])
    return node


def _magnitude(value: Exact) -> tuple[Fraction, int]:
    exponent = len(str(value.numerator)) - len(str(value.denominator))
    mantissa = value / Fraction(10) ** exponent
    return (mantissa, exponent) if mantissa >= 1 else (mantissa * 10, exponent - 1)


@memoised(256)
def _exponents(first: int, last: int) -> Node:
    def side(minimum: int, maximum: int) -> Node:
        return choice(
            [_between(minimum, maximum, 0), sequence(["0", _between(minimum, min(maximum, 9), 0)])]
        )

    positive = sequence([_optional("+"), side(max(first, 0), last)])
    negative = sequence(["-", side(max(-last, 1), -first)])
    return sequence([words(["e", "E"]), choice([positive, negative])])


@memoised(512)
def _scientific(minimum: Exact, maximum: Bound) -> Node:
    """Positive doubles in a range, with one non-zero digit before the point."""
    minimum, maximum = max(minimum, _SMALLEST), min(maximum, _LARGEST)
    if minimum > maximum:
        return NOTHING
    (low, first), (high, last) = _magnitude(minimum), _magnitude(Fraction(maximum))
    top = 10 - Fraction(1, 10**_MANTISSA_PLACES)

    def part(start: Exact, end: Exact, exponents: Node) -> Node:
        mantissa = choice([_between(start, end, 0), _between(start, end, _MANTISSA_PLACES)])
        return sequence([mantissa, exponents])

    if first == last:
        return part(low, high, _exponents(first, first))
    return choice(
        [
            part(low, top, _exponents(first, first)),
            part(1, top, _exponents(first + 1, last - 1)),
            part(1, high, _exponents(last, last)),
        ]
    )


@memoised(64)
def _scientific_multiples(step: Exact) -> Node:
    """Very large and very small numbers whose last digit is worth a multiple of `step`.

    They have no more places than `step`, or a model that wrote 2.5 for an integer would be driven
    on to 2.5e16.
    """
    unit = -_places(step)
    while Fraction(10) ** unit % step:
        unit += 1
    options = []
    for places in range(min(_places(step) + 1, _MANTISSA_PLACES)):
        first = unit + places
        large = _exponents(max(first, _LARGE_EXPONENT), sys.float_info.max_10_exp)
        fraction = sequence([".", _digits(places, places)]) if places else _optional(".0")
        exponents = choice([large, _exponents(first, _SMALL_EXPONENT)])
        options.append(sequence([_digit(1), fraction, exponents]))
    return choice(options)


def _with_steps(numbers: Node, step: Exact | None, avoided: Iterable[Exact]) -> Node:
    parts = [complement(_multiples(other)) for other in avoided]
    if step is not None:
        parts.append(_multiples(step))
    return intersection([numbers, *parts]) if parts else numbers


@memoised(128)
def _multiples(step: Exact) -> Node:
    """Bare and dotted multiples of `step`."""
    places = _places(step)
    modulus = int(step * 10**places)
    zeros = _optional(sequence([".", repeat("0", 1)]))
    if not places and modulus % 10 == 0:
        tenths = intersection([_multiples(modulus // 10), _digits(1, None)])
        return sequence([_optional("-"), _optional(tenths), "0", zeros])
    return sequence([_optional("-"), _long_division(modulus, places)])


def _long_division(modulus: int, places: int) -> Node:
    """Unsigned numbers that `modulus` divides once their point is moved `places` to the right."""

    def whole(remainder: int) -> _Division:
        # Remainders with the same shortest completion have the same future. That leaves few
        # states to a divisor made of twos and fives.
        more = places
        while (missing := -remainder * 10**more % modulus) >= 10**more:
            more += 1
        return False, more, missing

    # Each remainder of the part that is prime to ten is a state.
    if modulus // math.gcd(modulus, 10 ** modulus.bit_length()) > _MAX_RESIDUE_STATES:
        raise _too_many_digits()
    numbers = {whole(0): 0}
    pending, finals = [(whole(0), 0)], []
    edges: list[list[tuple[int, int, int]]] = []
    for (is_fraction, more, missing), remainder in pending:
        if missing == 0 and more <= places:
            finals.append(len(edges))
        transitions: list[tuple[int, _Division, int]] = []
        if not is_fraction:
            if more == places:
                transitions.append((46, (True, more, missing), 0))
            for digit in range(10):
                after = (remainder * 10 + digit) % modulus
                transitions.append((48 + digit, whole(after), after))
        elif more:
            unit = 10 ** (more - 1)
            remainders = ((48 + digit, (missing - digit * unit) % modulus) for digit in range(10))
            transitions = [
                (code, (True, more - 1, left), 0) for code, left in remainders if left < unit
            ]
        else:
            transitions = [(48, (True, 0, 0), 0)]
        for _, state, after in transitions:
            if state not in numbers:
                numbers[state] = len(numbers)
                pending.append((state, after))
        if len(numbers) > _MAX_RESIDUE_STATES:
            raise _too_many_digits()
        edges.append([(code, code, numbers[state]) for code, state, _ in transitions])
    return automaton(edges, finals)


def _too_many_digits() -> TooComplexError:
    reason = "its divisor has too many digits; round it, or set a minimum and a maximum"
    return TooComplexError(reason, ("multipleOf",))


@memoised(16)
def _survives_rounding(places: int) -> Node:
    """Dotted numbers that rounding cannot turn into one with at most `places` decimal places."""
    symbol = chars([(46, 46), (48, 57)])
    short = repeat(symbol, 0, _SAFE_DIGITS + 1)
    telling = sequence([_digits(1, None), ".", _digits(places, None), _digit(1, 8)])
    long = sequence([intersection([telling, short]), _digits(0, None)])
    return sequence([_optional("-"), choice([short, long])])
