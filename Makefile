PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := $(shell find core -name '*.h' -o -name '*.cpp')
SOURCES := pyproject.toml CMakeLists.txt $(NATIVE)
INSTALL := $(BIN)/python -m pip install --quiet --no-compile
TORCH := torch==2.13.0
# The tests read only a vocabulary file from this package, so its dependencies are left out.
QWEN_VOCABULARY := --no-deps dashscope
# CI turns this on. Elsewhere, a newer compiler's warning should not stop the build.
WERROR ?= OFF
FUZZ_SECONDS ?= 600
DATABASES := postgresql mariadb-server-core mariadb-client
APT := $(if $(filter 0,$(shell id -u)),,sudo) apt-get
MODEL := HuggingFaceTB/SmolLM2-135M-Instruct

.PHONY: demo test lint format test-long test-serving test-databases fuzz check-package bench
.PHONY: sanitize sanitize-address sanitize-thread asan ubsan tsan

demo: $(VENV)/transformers.stamp
	@echo "Running $(MODEL); the first run downloads about 270 MB."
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

# Installs Debian's PostgreSQL and MariaDB, and runs scratch servers of both on loopback.
test-databases: $(VENV)/databases.stamp
	dpkg --status $(DATABASES) >/dev/null 2>&1 || { $(APT) update && $(APT) install --yes $(DATABASES); }
	$(BIN)/pytest --quiet tests/databases

SANITIZED := tests/core tests/runtime tests/scope tests/syntax tests/schema tests/saved
THREADED := $(addprefix tests/runtime/,test_engine.py test_batch.py test_prefetch.py test_isolation.py)

# A short run under two sanitizers, for CI. The three targets after it run more.
sanitize: sanitize-address sanitize-thread

sanitize-address: $(VENV)/dev.stamp
	GRAMASK_TEST_SEEDS=3 tests/sanitize.sh $(BIN)/python address tests/core \
	  $(addprefix tests/runtime/,test_matcher.py test_distinct_budget.py test_isolation.py) \
	  -k 'not (limit_on_work or miss_the_same or huge_automaton or torch_tensor)'

sanitize-thread: $(VENV)/dev.stamp
	GRAMASK_TEST_SEEDS=3 tests/sanitize.sh $(BIN)/python thread $(THREADED) \
	  -k 'not (memory or work_limit_fails or limit_on_work or spares_later_misses)'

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

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/torch.stamp: | $(VENV)/core.stamp
	@echo "Installing PyTorch, a large download that can take some minutes."
	$(INSTALL) $(TORCH)
	@touch $@

$(VENV)/core.stamp: $(SOURCES) | $(VENV)/pyvenv.cfg
	@echo "Compiling the C++ core, which takes a minute or two."
	$(INSTALL) --editable . --config-settings cmake.define.GRAMASK_WERROR=$(WERROR)
	@touch $@

# gramask is installed by now, so naming it with an extra adds packages and compiles nothing.
$(patsubst %,$(VENV)/%.stamp,transformers dev databases fuzz bench): \
$(VENV)/%.stamp: pyproject.toml | $(VENV)/core.stamp $(VENV)/torch.stamp
	@echo "Installing the packages of gramask[$*]."
	$(INSTALL) 'gramask[$*]'
	$(if $(filter dev bench,$*),$(INSTALL) $(QWEN_VOCABULARY))
	@touch $@
