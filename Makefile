PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs test test-lowest test-bridges test-vision lint bench digits setup

demo: .venv/core
	$(BIN)/qurious learn breast-cancer --out demo --force

# Builds the manual in site/. It runs the tutorials, and any warning is an error.
docs: .venv/docs
	PATH="$(CURDIR)/$(BIN):$$PATH" sphinx-build --quiet --fail-on-warning --fresh-env docs site

test: setup
	$(BIN)/pytest -q -n auto

# A few quick tests that between them use every dependency. Old Typer loads Rich for --help.
test-lowest: .venv/lowest/installed
	NUMBA_CACHE_DIR=$(<D)/numba $(<D)/bin/pytest -q -n auto -W ignore -k "not wait_for_no_library" \
		tests/data/test_*.py tests/data/images/test_open.py tests/engine/test_against_twin.py \
		tests/store tests/cli/test_commands.py tests/cli/test_label.py \
		tests/workflows/labelling/test_exchange.py tests/workflows/studies/test_harness.py

# The tests that need PyTorch or PennyLane.
test-bridges: .venv/bridges/installed
	$(<D)/bin/python -m pytest -q tests/bridges

# The tests of pretrained networks. They download dinov2-small (88 MB), so CI leaves them out.
test-vision: .venv/bridges/vision
	$(<D)/bin/python -m pytest -q tests/vision

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

# Rebuilds the model that `qurious ocr` ships. It downloads Debian's fonts, and installs none.
digits: setup
	$(BIN)/python -m tools.digits

setup: .venv/installed

.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed: .venv/core
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv/docs: .venv/core
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[docs]"
	touch $@

# Each dependency at the lower bound that pyproject.toml declares, and no extras.
.venv/lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	sed -n '/^dependencies/,/^]/s/.*"\(.*\)>=\(.*\)".*/\1==\2/p' $< > $(@D)/bounds.txt
	$(@D)/bin/pip install --quiet --no-compile --constraint $(@D)/bounds.txt --editable . \
		hypothesis openpyxl pytest pytest-xdist
	touch $@

# PyTorch is large, so it has an environment of its own, which also sees the packages in .venv.
SITE := -c "import site; print(site.getsitepackages()[0])"
.venv/bridges/installed: .venv/installed
	$(PYTHON) -m venv --clear $(@D)
	$(BIN)/python $(SITE) > "$$($(@D)/bin/python $(SITE))/shared.pth"
	$(@D)/bin/pip install --quiet --no-compile --constraint constraints.txt \
		--editable ".[pennylane,torch]"
	touch $@

.venv/bridges/vision: .venv/bridges/installed
	$(@D)/bin/pip install --quiet --constraint constraints.txt --editable ".[vision]"
	touch $@
