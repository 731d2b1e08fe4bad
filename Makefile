PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench setup

demo: .venv/core
	$(BIN)/qurious learn breast-cancer --out demo --force

test: setup
	$(BIN)/pytest -q -n auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

setup: .venv/installed

.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed: .venv/core
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
