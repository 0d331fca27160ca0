"""Induces a language without the time that cross-validation takes, and tries texts on it."""

from support import accepts

import gramask as gm
from gramask.induce.bind.listed import read_listed
from gramask.induce.drafts.statements import StatementDrafter
from gramask.induce.examples import read_examples


def check(examples, good, bad, environment=None, **options):
    result = draft(examples, **options)
    grammar = result.grammar(environment)
    assert [text for text in good if not accepts(grammar, text)] == []
    assert [text for text in bad if accepts(grammar, text)] == []
    return result


def draft(examples, **options):
    result = gm.scope.language(draft_text(examples, **options))
    for example in read_examples(examples, "example"):
        assert result.grammar(example.environment).accepts(example.text)
    return result


def draft_text(examples, names=(), modules=()):
    examples = read_examples(examples, "example")
    listed = read_listed(names, modules, [example.text for example in examples])
    drafter = StatementDrafter(examples, listed, None)
    return drafter.write(drafter.levels, {})
