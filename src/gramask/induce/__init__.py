"""Induces a scoped language from examples: the TemplateInductor of Decode-Time Grammars.

The stages, in order, are `parse`, `bind`, `generalize`, `emit` and `validate`. Each imports only
earlier ones. `corpus` runs the first two, and `induction` runs the whole.

Three terms are the paper's. A fragment is the rule for one kind of statement. A ghost is a name
that is used but not defined. The gate tests a draft, and tightens the fragments that accept too
much.
"""

from gramask.induce.emit.report import Fragment, Induction, Report
from gramask.induce.examples import Example
from gramask.induce.induction import induce
from gramask.induce.validate.judge import Judge

__all__ = ["Example", "Fragment", "Induction", "Judge", "Report", "induce"]
