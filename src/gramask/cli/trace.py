"""The page of `gramask generate --trace`: one file, with no script and nothing to fetch."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

from gramask.cli.mismatch import find_mismatch
from gramask.errors import GramaskError
from gramask.grammar import Grammar
from gramask.model import Result, Step
from gramask.model.text_stream import TextStream
from gramask.vocabulary import Vocabulary

_MAX_ENVIRONMENT_LENGTH = 4000
_MAX_SUMMARY_LENGTH = 70
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --masked: #e5484d44; --forced: #3e8fe833 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem } h2 { font-size: 1.1rem; margin: 1.5rem 0 .5rem }
pre, code { font: 13px/1.6 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere }
pre { border: 1px solid var(--line); border-radius: 6px; padding: .75rem; margin: .25rem 0 }
pre a { color: inherit; text-decoration: none; border-right: 1px solid var(--line) }
dl { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem } dd { margin: 0; font-weight: 600 }
dt, small { opacity: .75 } summary { cursor: pointer }
table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid var(--line); padding: .2rem .6rem; vertical-align: top }
th { position: sticky; top: 0; background: Canvas; text-align: left }
td > code { white-space: pre } .number { text-align: right; white-space: nowrap }
tr { scroll-margin-top: 4rem } tr:target { outline: 2px solid Highlight }
.forced { background: var(--forced) } .masked { background: var(--masked) }
"""


def is_trace(head: bytes) -> bool:
    """Whether a file that begins so is a page that `trace_page` wrote."""
    return head.startswith(b"<!doctype html>") and b"<title>gramask trace</title>" in head


def trace_page(model: str, grammar: Grammar, vocabulary: Vocabulary, result: Result) -> str:
    steps = result.steps
    facts = {
        "Model": model,
        "Finish reason": result.finish_reason,
        "Tokens": len(steps),
        "Forced": sum(step.is_forced for step in steps),
        "Favourite masked": sum(step.is_favourite_masked for step in steps),
        "Least probability left": _percent(result.least_probability),
        "In the model": _duration(sum(step.model_seconds for step in steps)),
        "In masks": _duration(sum(step.mask_seconds for step in steps)),
    }
    listed = "".join(f"<div><dt>{k}</dt><dd>{escape(str(v))}</dd></div>" for k, v in facts.items())
    has_scope = any(step.environment is not None for step in steps)
    headings = [
        '<th class="number">#</th><th>Token</th>',
        *(f'<th class="number">{name}</th>' for name in ("Probability", "Allowed", "Left")),
        "<th>The model's favourite, where it was masked</th>",
        "<th>Γ before it</th>" * has_scope,
        '<th class="number">Model</th><th class="number">Mask</th>',
    ]
    rows = "\n".join(_rows(grammar, vocabulary, steps, has_scope))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>gramask trace</title>
<style>{_STYLE}</style>
<h1>gramask trace</h1>
<dl>{listed}</dl>
<h2>Prompt, as the model saw it</h2>
<pre>\n{escape(result.prompt)}</pre>
<h2>Output</h2>
<pre>{"".join(_output(steps))}</pre>
<small>Each token links to its row. <span class="masked">The model's favourite was masked.</span>
<span class="forced">The grammar forced it.</span></small>
<h2>Tokens</h2>
<p><small>Allowed counts the tokens in the mask, of {vocabulary.size:,}. Left is the model's
probability for all of them together.
Where the text has several readings, Γ is that of one.</small></p>
<table>
<thead><tr>{"".join(headings)}</tr></thead>
<tbody>
{rows}
</tbody>
</table>
</html>
"""


def _output(steps: tuple[Step, ...]) -> Iterator[str]:
    """A character that tokens split goes with the last of them."""
    pieces: list[str] = []
    stream = TextStream(pieces.append)
    for number, step in enumerate(steps, 1):
        stream.put(step.data)
        if pieces:
            yield f'<a href="#t{number}" class="{_kind(step)}">{escape(pieces.pop())}</a>'


def _rows(
    grammar: Grammar, vocabulary: Vocabulary, steps: tuple[Step, ...], has_scope: bool
) -> Iterator[str]:
    before, last_environment = b"", None
    for number, step in enumerate(steps, 1):
        favourite = ""
        if step.is_favourite_masked:
            why = escape(_why(grammar, vocabulary, before, step))
            share = _percent(step.favourite_probability)
            favourite = f"{_token(vocabulary, step.favourite)} {share}: {why}"
        environment = _environment(step.environment)
        shown = "<small>the same</small>" if environment == last_environment else environment
        cells = [
            _number(number),
            f"<td>{_token(vocabulary, step.token)}{' <small>forced</small>' * step.is_forced}</td>",
            _number(_percent(step.probability)),
            _number(f"{step.allowed:,}"),
            _number(_percent(step.probability_left)),
            f"<td>{favourite}</td>",
            f"<td>{shown}</td>" * has_scope,
            _number(_duration(step.model_seconds) if step.model_seconds else ""),
            _number(_duration(step.mask_seconds)),
        ]
        yield f'<tr id="t{number}" class="{_kind(step)}">{"".join(cells)}</tr>'
        before, last_environment = before + step.data, environment


def _why(grammar: Grammar, vocabulary: Vocabulary, before: bytes, step: Step) -> str:
    """Where the favourite leaves the grammar, and what the grammar takes there."""
    is_stop = step.favourite in vocabulary.eos_ids
    if step.favourite in vocabulary.special_ids and not is_stop:
        return "a special token, which the grammar does not take here"
    if not step.favourite_data and vocabulary.tokens[step.favourite] == b" ":
        return "a lone space would split the word that must follow"
    start, text = (data.decode(errors="ignore") for data in (before, before + step.favourite_data))
    try:
        mismatch = find_mismatch(grammar, text)
    except GramaskError:  # a grammar that names tokens cannot be read byte by byte
        return "the grammar does not take it here"
    if mismatch is None or (mismatch.offset == len(text) and not is_stop):
        if text.encode() != before + step.favourite_data:
            return "no character that is allowed here has these bytes"
        return "it fits the text, but not the token budget"
    expected = f"expected {', '.join(mismatch.expected) or 'a special token'}"
    if is_stop:
        return f"the output is not complete; {expected}"
    fitting = text[len(start) : mismatch.offset]
    return f"after {fitting!r}, {expected}" if fitting else expected


def _token(vocabulary: Vocabulary, token: int) -> str:
    text = vocabulary.tokens[token].decode(errors="backslashreplace")
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return f'<code title="token {token}">{escape(shown.replace(" ", "·"))}</code>'


def _environment(environment: object) -> str:
    if environment is None:
        return ""
    text = repr(environment)
    if len(text) <= _MAX_SUMMARY_LENGTH:
        return f"<small><code>{escape(text)}</code></small>"
    summary, whole = (
        escape(text[:length]) + "…" * (len(text) > length)
        for length in (_MAX_SUMMARY_LENGTH, _MAX_ENVIRONMENT_LENGTH)
    )
    return f"<details><summary><code>{summary}</code></summary><code>{whole}</code></details>"


def _kind(step: Step) -> str:
    return "masked" if step.is_favourite_masked else "forced" if step.is_forced else "free"


def _number(text: object) -> str:
    return f'<td class="number">{text}</td>'


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{100 * share:.1g}%"


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f} µs"
