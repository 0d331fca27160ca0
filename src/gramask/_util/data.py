"""The JSON and YAML that users bring. Every fault is a `GrammarError` with its place.

`what` names the text in an error. `parse_float` reads a number with a point or an exponent.
"""

from __future__ import annotations

import json
from typing import Any

from gramask._util.json_text import ParseFloat, RepeatedKeyError, decode_json, json_fault
from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.limits import out_of_stack


def load_json(source: str | bytes, what: str, parse_float: ParseFloat = float) -> Any:
    return _load(as_text(source, what), what, parse_float, may_be_yaml=False)


def load_json_or_yaml(source: str | bytes, what: str, parse_float: ParseFloat = float) -> Any:
    return _load(as_text(source, what), what, parse_float, may_be_yaml=True)


def _load(text: str, what: str, parse_float: ParseFloat, may_be_yaml: bool) -> Any:
    try:
        try:
            return decode_json(text, parse_float)
        except RepeatedKeyError as error:
            raise GrammarError(error.msg, source=text, offset=error.pos) from None
        except json.JSONDecodeError as error:
            if not may_be_yaml:
                message = f"{what} is not valid JSON: {json_fault(error)}"
                raise GrammarError(message, source=text, offset=error.pos) from None
        except (ValueError, ArithmeticError) as error:
            raise GrammarError(f"{what} holds a number that cannot be read: {error}") from None
        from gramask._util.yaml_text import load_yaml

        return load_yaml(text, what, exact=parse_float is not float)
    except RecursionError:
        raise out_of_stack(what) from None
