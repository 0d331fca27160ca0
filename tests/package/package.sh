#!/usr/bin/env bash
# Installs the wheel, the sdist and the committed tree by its git URL, each into a new environment
# outside the checkout, and has each do the main job there. Then does the same for each extra that
# users install, alone beside the wheel: package.sh PYTHON [TORCH-REQUIREMENT]
set -euo pipefail
python=$(realpath --no-symlinks "$1") checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m build --outdir "$scratch/dist" . >"$scratch/build.log" || { cat "$scratch/build.log"; exit 1; }
cp tests/package/installed.py tests/package/extras.py examples/person.schema.json "$scratch"
cd "$scratch"

for source in dist/*.whl dist/*.tar.gz "git+file://$checkout"; do
  "$python" -m venv --clear environment
  environment/bin/python -m pip install --quiet --no-cache-dir "$source"
  environment/bin/python installed.py
  environment/bin/gramask check --schema person.schema.json output.json
  echo "ok: $source"
done

check_extra() {
  "$python" -m venv --clear environment
  environment/bin/python -m pip install --quiet --no-compile "$(echo dist/*.whl)[$1]" "${@:2}"
  environment/bin/python extras.py "$1"
  echo "ok: [$1]" "${@:2}"
}

check_extra hub
check_extra hub 'tokenizers<1'
check_extra transformers "${@:2}"
