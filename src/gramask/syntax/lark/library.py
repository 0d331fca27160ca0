"""The terminals that `%import` offers: the languages of Lark's `common` and `unicode` modules."""

from __future__ import annotations

_EXPONENT = "[eE][+-]?[0-9]+"
_DECIMAL = r"[0-9]+\.[0-9]*|\.[0-9]+"
_FLOAT = f"[0-9]+{_EXPONENT}|(?:{_DECIMAL})(?:{_EXPONENT})?"
_NUMBER = rf"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:{_EXPONENT})?"

MODULES = {
    "common": {
        "C_COMMENT": r"/\*[^*]*\*+(?:[^*/][^*]*\*+)*/",
        "CNAME": "[A-Za-z_][A-Za-z0-9_]*",
        "CPP_COMMENT": "//.*",
        "CR": r"\r",
        "DECIMAL": _DECIMAL,
        "DIGIT": "[0-9]",
        "ESCAPED_STRING": r'"(?:[^"\\\n]|\\.)*"',
        "FLOAT": _FLOAT,
        "HEXDIGIT": "[0-9A-Fa-f]",
        "INT": "[0-9]+",
        "LCASE_LETTER": "[a-z]",
        "LETTER": "[A-Za-z]",
        "LF": r"\n",
        "NEWLINE": r"(?:\r?\n)+",
        "NUMBER": _NUMBER,
        "SH_COMMENT": "#.*",
        "SIGNED_FLOAT": f"[+-]?(?:{_FLOAT})",
        "SIGNED_INT": "[+-]?[0-9]+",
        "SIGNED_NUMBER": f"[+-]?{_NUMBER}",
        "SQL_COMMENT": "--.*",
        "UCASE_LETTER": "[A-Z]",
        "WORD": "[A-Za-z]+",
        "WS": r"[\t\n\f\r ]+",
        "WS_INLINE": r"[\t ]+",
        "_EXP": _EXPONENT,
        "_STRING_ESC_INNER": r".*?(?<!\\)(?:\\\\)*?",
        "_STRING_INNER": ".*?",
    },
    "unicode": {"WS": r"[\t\n\f\r \xa0]+", "WS_INLINE": r"[\t \xa0]+"},
}
