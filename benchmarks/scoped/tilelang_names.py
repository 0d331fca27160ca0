"""Writes the built-in list of TileLang's names, from the installed `tilelang`.

python -m benchmarks.scoped.tilelang_names > src/gramask/languages/tilelang/names.json
"""

from __future__ import annotations

import inspect
import json
import pkgutil
import re
from pathlib import Path

from gramask.languages.tilelang.library import describe, read_tree

_PACKAGE = """jit autotune autotuner compile cdiv next_power_of_2 math layout dtypes Fragment Layout
    DataType JITKernel PassConfigKey TensorSupplyType disable_cache enable_cache"""


def _attributes(*types: type) -> list[str]:
    names = {name for each in types for name in (*dir(each), *vars(each))}
    for each in (base for given in types for base in given.__mro__):
        if each.__module__.startswith("tilelang"):
            names.update(re.findall(r"self\.(\w+)(?:: \w+)? = ", inspect.getsource(each)))
    return sorted(name for name in names if not name.startswith("_"))


def main() -> None:
    import tilelang
    import tilelang.language as T
    from tilelang.carver.arch import driver
    from tilelang.rocm.intrinsics.mfma_macro_generator import MatrixCoreIntrinEmitter
    from tvm import tirx

    language = describe(T)
    others = {*dir(tilelang), *(each.name for each in pkgutil.iter_modules(tilelang.__path__))}
    package = dict.fromkeys(sorted(name for name in others if name[0] != "_"))
    package |= {name: describe(getattr(tilelang, name)) for name in _PACKAGE.split()}
    package["__version__"] = None
    objects = [getattr(T, name) for name in language if name.endswith(("Emitter", "Scheduler"))]
    objects += [MatrixCoreIntrinEmitter, T.GemmWarpPolicy, T.Fragment, T.dtype]
    listing = {
        "version": tilelang.__version__,
        "language": dict(sorted(language.items())),
        "tilelang": package | {"carver": {"arch": {"driver": describe(driver)}}},
        "from_tvm": sorted(language.keys() - read_tree(Path(tilelang.__file__).parent).keys()),
        "attributes": {
            "buffer": _attributes(tirx.Buffer),
            "scalar": _attributes(tirx.Var, int),
            "other": _attributes(*objects, tirx.IntImm, tirx.BufferLoad, list, dict, float),
        },
    }
    print(json.dumps(listing, indent=0))


if __name__ == "__main__":
    main()
