"""From a language's rules and one Γ to nodes with no dead end.

`normal_form` rewrites the rules. `kinds` and `view` reduce Γ to finitely many facts, and
`conditions` is the logic of those. `preconditions` finds what must hold before each part, and
`lowering` places the guards. `slots`, `state` and `name_counts` run later, while a text is decoded.
"""
