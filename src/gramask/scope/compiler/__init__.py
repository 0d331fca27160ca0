"""From a language's rules and one Γ to nodes with no dead end.

`paths` turns the forms that read types into hooks, or `open_form` drops both. `normal_form` then
rewrites the rules. `kinds` and `view` reduce Γ to finitely many facts, and `conditions` is the
logic of those. `preconditions` finds what must hold before each part, `lookahead` does so for
hooks, and `lowering` places the guards. The other modules run later, while a text is decoded.
"""
