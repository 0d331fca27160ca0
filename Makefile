PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := $(shell find core -name '*.h' -o -name '*.cpp')
SOURCES := pyproject.toml CMakeLists.txt $(NATIVE)
INSTALL := $(BIN)/python -m pip install --quiet --no-compile
TORCH := torch==2.13.0
FUZZ_SECONDS ?= 600
MODEL := HuggingFaceTB/SmolLM2-135M-Instruct

.PHONY: demo test lint format test-long test-serving asan ubsan tsan fuzz check-package bench

demo: $(VENV)/demo.stamp
	$(BIN)/gramask generate --model $(MODEL) --schema examples/person.schema.json \
	  --prompt "Maria Okafor, 34, is a nurse in Lisbon. Describe her in JSON."

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto

lint: $(VENV)/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

format: $(VENV)/dev.stamp
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(NATIVE)

# The property tests on many more random grammars.
test-long: $(VENV)/dev.stamp
	GRAMASK_TEST_SEEDS=1000 $(BIN)/pytest --quiet --numprocesses auto tests/core tests/runtime

# Installs and starts the real vLLM and SGLang on this machine's CPU.
test-serving: $(VENV)/dev.stamp
	$(BIN)/python -m tests.serving

SANITIZED := tests/core tests/runtime tests/scope tests/syntax tests/schema tests/saved
THREADED := $(addprefix tests/runtime/,test_engine.py test_batch.py test_prefetch.py)

asan: $(VENV)/dev.stamp
	tests/sanitize.sh $(BIN)/python address $(SANITIZED)

ubsan: $(VENV)/dev.stamp
	tests/sanitize.sh $(BIN)/python undefined $(SANITIZED)

tsan: $(VENV)/dev.stamp
	tests/sanitize.sh $(BIN)/python thread $(THREADED)

fuzz: $(VENV)/fuzz.stamp
	$(BIN)/python -m tests.fuzz --seconds $(FUZZ_SECONDS) $(FUZZ_TARGETS)

check-package: $(VENV)/dev.stamp
	tests/package/package.sh $(BIN)/python $(TORCH)

bench: $(VENV)/bench.stamp
	$(if $(CORPORA),,$(error name the corpus folder: make bench CORPORA=folder))
	$(BIN)/python -m benchmarks latency "$(CORPORA)" --plot docs/latency.png $(OPTIONS)

$(VENV)/torch.stamp:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) $(TORCH)
	touch $@

$(VENV)/demo.stamp: $(VENV)/torch.stamp $(SOURCES)
	$(INSTALL) --editable '.[transformers]'
	touch $@

# The tests read only the Qwen vocabulary file from dashscope, so its dependencies are left out.
$(VENV)/dev.stamp: $(VENV)/torch.stamp $(SOURCES)
	$(INSTALL) --editable '.[dev]' --config-settings cmake.define.GRAMASK_WERROR=ON
	$(INSTALL) --no-deps dashscope
	touch $@

$(VENV)/fuzz.stamp: $(VENV)/torch.stamp $(SOURCES)
	$(INSTALL) --editable '.[fuzz]'
	touch $@

$(VENV)/bench.stamp: $(VENV)/torch.stamp $(SOURCES)
	$(INSTALL) --editable '.[bench]'
	touch $@
