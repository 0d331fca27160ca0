"""The short way: load a local model, prompt it, and get a typed value back."""

from gramask.model.loading import load
from gramask.model.local import Model
from gramask.model.result import Classification, Result, Step
from gramask.model.stream import Stream

__all__ = ["Classification", "Model", "Result", "Step", "Stream", "load"]
