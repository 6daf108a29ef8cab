PYTHON ?= python3
BIN := .venv/bin
MODEL ?= HuggingFaceTB/SmolVLM2-256M-Video-Instruct

.PHONY: env demo check test lowest lint bench example

env: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: env
	$(BIN)/papermill notebooks/fitaqa.ipynb out.ipynb --no-progress-bar -p model $(MODEL) -p data demo -p limit 36

# One thread each: two workers whose numerical libraries each take every core would only wait for one another.
# A file stays with one worker, so that its tests share their fixtures. tests/conftest.py puts the slow files first.
test: env
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder --durations 20

# The notebooks' tests, and those that import PyTorch, are slow even to collect.
SLOW_FILES := tests/notebooks tests/runs/test_identity.py $(patsubst %,tests/models/test_%.py,checkpoints families local)

check: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 -q -m "not slow" $(addprefix --ignore=,$(SLOW_FILES))

# The tests on the oldest version of each library that pyproject.toml allows. The tools for testing are the newest.
lowest:
	uv venv --clear --python $(PYTHON) .venv-lowest
	uv pip install --python .venv-lowest --resolution lowest-direct --editable ".[local,cluster,inspect]"
	uv pip install --python .venv-lowest --editable ".[dev]"
	OMP_NUM_THREADS=1 .venv-lowest/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: env
	$(BIN)/python -m tests.speed $(ONLY)

example: env
	PATH="$(CURDIR)/$(BIN):$$PATH" sh reports/example/remake.sh "$(LOGS)"
