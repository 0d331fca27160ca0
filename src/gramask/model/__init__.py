"""The short way: load a local model, prompt it, and get a typed value back."""

from gramask.model.local import Model, load
from gramask.model.result import Result

__all__ = ["Model", "Result", "load"]
