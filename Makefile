PYTHON ?= python3
BIN := .venv/bin
MODEL ?= HuggingFaceTB/SmolVLM2-256M-Video-Instruct

.PHONY: env demo test lint bench example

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

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: env
	$(BIN)/python -m tests.speed $(ONLY)

example: env
	PATH="$(CURDIR)/$(BIN):$$PATH" sh reports/example/remake.sh "$(LOGS)"
