import os
import sys

from tests.serving.hosts import RELEASES, isolate
from tests.serving.hosts.llama import llama_folder

if __name__ == "__main__":
    llama_folder()
    isolate(RELEASES)
    tests = ["-o", f"testpaths={os.path.dirname(__file__)}"]
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *tests, *sys.argv[1:]])
