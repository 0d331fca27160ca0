#!/usr/bin/env bash
# Runs tests against a core built with sanitizers: sanitize.sh PYTHON SANITIZERS PYTEST_ARGUMENTS...
# For Linux and GCC.
set -euo pipefail
python=$1 sanitizers=$2
shift 2
target=$PWD/build/sanitized/${sanitizers//,/-}

rm -rf "$target/site"
"$python" -m pip install --quiet --no-deps --no-compile --target "$target/site" . \
  --config-settings "build-dir=$target/cmake" --config-settings install.strip=false \
  --config-settings "cmake.define.GRAMASK_SANITIZE=$sanitizers"

case $sanitizers in
  *address*) runtime=libasan.so ;;
  *thread*) runtime=libtsan.so ;;
  *) runtime=libubsan.so ;;
esac
# Python is not linked with the C++ runtime, whose exceptions the sanitizer must see from the start.
preload="$(c++ -print-file-name=$runtime) $(c++ -print-file-name=libstdc++.so)"
packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")

# -S keeps the editable install out. Python frees little at exit, so leaks are not counted. The
# thread sanitizer cannot place its tables in some randomised address spaces.
exec setarch --addr-no-randomize env LD_PRELOAD="$preload" PYTHONPATH="$target/site:$packages" \
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONMALLOC=malloc \
  ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS="halt_on_error=1 die_after_fork=0" \
  "$python" -S -m pytest --quiet --capture=sys "$@"
