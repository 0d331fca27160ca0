"""Learns from the examples, and writes drafts of the language for the gate to try."""

from gramask.induce.drafts.given import GivenDrafter
from gramask.induce.drafts.statements import StatementDrafter

# Each has a `binding`, the `unreadable` examples, and the `levels` and `sizes` of its fragments.
Drafter = GivenDrafter | StatementDrafter
