"""Lets SGLang import on a CPU build of torch, without its compiled package `sgl_kernel`."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import torch
import tree_kernels

# torchvision registers fakes for these on import, but defines them only in its CUDA library.
_vision = torch.library.Library("torchvision", "FRAGMENT")
_vision.define("nms(Tensor boxes, Tensor scores, float threshold) -> Tensor")
_vision.define("qnms(Tensor boxes, Tensor scores, float threshold) -> Tensor")


class _Kernels(ModuleType):
    """Has every name. A kernel that `tree_kernels` does not supply raises if it is called."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)

        def absent(*_, **__):
            raise NotImplementedError(f"{self.__name__}.{name} has no stand-in")

        return getattr(tree_kernels, name, absent)


class _Importer:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        parts = name.split(".")
        # SGLang has a fallback of its own for scalar_type, whose values it reads on import.
        is_ours = parts[0] == "sgl_kernel" and parts[-1] != "scalar_type"
        return ModuleSpec(name, cls, is_package=True) if is_ours else None

    @staticmethod
    def create_module(spec):
        return _Kernels(spec.name)

    @staticmethod
    def exec_module(module):
        pass


sys.meta_path.append(_Importer)
