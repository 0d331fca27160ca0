"""Textbook automata over the character classes: (rows of targets, final states), from state 0."""

from functools import reduce

from reference.alphabet import ALL, class_of

MAX_STATES = 150


class TooLargeError(Exception):
    """The reference would take too long; the test draws another grammar."""


def explore(start, follow, is_final):
    numbers, order, rows = {start: 0}, [start], []
    for state in order:
        rows.append([])
        for symbol in sorted(ALL):
            target = follow(state, symbol)
            if target not in numbers:
                numbers[target] = len(order)
                order.append(target)
            rows[-1].append(numbers[target])
        if len(order) > MAX_STATES:
            raise TooLargeError
    return rows, {numbers[state] for state in order if is_final(state)}


def chain(steps):
    def follow(i, symbol):
        return i + 1 if 0 <= i < len(steps) and symbol in steps[i] else -1

    return explore(0, follow, lambda i: i == len(steps))


def product(a, b, combine):
    return explore(
        (0, 0),
        lambda pair, symbol: (a[0][pair[0]][symbol], b[0][pair[1]][symbol]),
        lambda pair: combine([pair[0] in a[1], pair[1] in b[1]]),
    )


def concatenate(a, b, loop=False):
    """`a` then `b`; with `loop`, then `b` any number of times instead."""

    def ended(left, right):
        return left in a[1] or (loop and bool(right & b[1]))

    def entered(left, right):
        return left, frozenset(right | {0} if ended(left, right) else right)

    return explore(
        entered(0, set()),
        lambda s, symbol: entered(a[0][s[0]][symbol], {b[0][state][symbol] for state in s[1]}),
        lambda s: ended(*s) if loop else bool(s[1] & b[1]),
    )


def dfa_of(expression):
    match expression:
        case ("text", text):
            return chain([{class_of(char)} for char in text])
        case ("words", texts):
            return dfa_of(("alt", [("text", text) for text in texts]))
        case ("chars", classes):
            return chain([classes])
        case ("seq", parts):
            return reduce(concatenate, map(dfa_of, parts))
        case ("alt" | "and" as kind, parts):
            combine = any if kind == "alt" else all
            return reduce(lambda a, b: product(a, b, combine), map(dfa_of, parts))
        case ("not", part):
            rows, finals = dfa_of(part)
            return rows, set(range(len(rows))) - finals
        case ("rep", part, low, high):
            body = dfa_of(part)
            start = reduce(concatenate, [body] * low, chain([]))
            if high is None:
                return concatenate(start, body, loop=True)
            return reduce(concatenate, [product(body, chain([]), any)] * (high - low), start)
