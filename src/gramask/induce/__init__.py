"""Induces a scoped language from examples: the TemplateInductor of Decode-Time Grammars."""

from gramask.induce.emit.report import Fragment, Induction, Report
from gramask.induce.examples import Example
from gramask.induce.induction import induce
from gramask.induce.validate.judge import Judge

__all__ = ["Example", "Fragment", "Induction", "Judge", "Report", "induce"]
