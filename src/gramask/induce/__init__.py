"""Induces a scoped language from examples: the TemplateInductor of Decode-Time Grammars.

It starts from the loosest grammar that fits the examples, and tightens what they confirm. The
stages, in order, are `parse`, `bind`, `emit`, `drafts` and `validate`. Each imports only earlier
ones, and `induction` runs the whole.

Three terms are the paper's. A fragment is the rule for one kind of statement. A ghost is a name
that is used but not defined. The gate tests a draft on texts that it was not made from.
"""

from gramask.induce.examples import Example
from gramask.induce.induction import induce
from gramask.induce.validate.judge import Judge
from gramask.induce.validate.report import Fragment, Induction, Report, Share

__all__ = ["Example", "Fragment", "Induction", "Judge", "Report", "Share", "induce"]
