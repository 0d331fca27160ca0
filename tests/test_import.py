import subprocess
import sys
from pathlib import Path

import gramask as gm


def test_importing_loads_no_heavy_library():
    script = "import sys, gramask; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"pydantic", "regex", "rich", "tokenizers", "torch", "transformers", "typer", "ruamel"}
    assert not heavy.intersection(loaded)


def test_every_public_name_is_there():
    assert [name for name in gm.__all__ if not hasattr(gm, name)] == []
    assert set(gm.__all__) <= set(dir(gm))


def test_the_version_is_that_of_the_project():
    project = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    assert f'\nversion = "{gm.__version__}"\n' in project
