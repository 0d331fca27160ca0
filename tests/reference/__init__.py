"""A slow, obvious matcher that shares nothing with the core, and random inputs for both.

A grammar is a list of rule bodies, of which the first is the start. A body is a tuple:

    ("text", str)  ("words", [str])  ("chars", {class})  ("seq", [x])  ("alt", [x])
    ("rep", x, low, high)  ("and", [x])  ("not", x)  ("quoted", x, quoting)  ("call", x)
    ("ref", i)  ("marker", str)  ("tokens", {id}, negate)  ("special", x without refs)
    ("members", [x], [mode], separator, ordered, low, high)
    ("limited", x, max_tokens), which only `token_limits` reads

`scoped` and `distinct` are references of their own, for slots and for distinct values.
"""
