"""What the servers' backends share. See docs/serving.md."""

from gramask.integrations.serving.advice import message_for
from gramask.integrations.serving.compiler import Compiler, Kind
from gramask.integrations.serving.cursor import Cursor, fill_batch
from gramask.integrations.serving.settings import Settings
from gramask.integrations.serving.tokenizer_hooks import read_vocabulary

__all__ = ["Compiler", "Cursor", "Kind", "Settings", "fill_batch", "message_for", "read_vocabulary"]
