import os
import sys

from tests.serving.hosts import SERVERS, isolate

if __name__ == "__main__":
    isolate(SERVERS)
    tests = ["-o", f"testpaths={os.path.dirname(__file__)}"]
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *tests, *sys.argv[1:]])
