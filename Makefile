# Each target sets up what it needs in .venv. See docs/contributing.md.
PYTHON ?= python3
BIN := .venv/bin
LOWEST := build/lowest

.PHONY: demo test lint bench check-install test-lowest

demo: .venv/has-demo
	$(BIN)/python examples/demo.py

test: .venv/has-test
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(DATA) $(ARGS)

check-install: .venv/has-demo
	$(BIN)/python .ci/check_install.py $(ARGS)

test-lowest: .venv/has-lowest
	$(BIN)/uv venv --clear --python 3.11 $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct \
		--requirement pyproject.toml --extra test --editable .
	$(LOWEST)/bin/python -m pytest $(ARGS)

# The project with the extra that the stem names, installed again when pyproject.toml changes.
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'facemend needs Python 3.11 or later: add PYTHON=python3.11, say' >&2; exit 1; }
	$(PYTHON) -m venv .venv
