"""A language whose policy raises once the output has begun."""

from gramask import regex
from gramask.scope.nodes import slot


def _policy(_environment):
    raise RuntimeError("the policy broke")


GRAMMAR = regex("[0-9]{3}") + slot(_policy, like=regex("[a-z]"))
