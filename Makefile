PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install

# With worksteal, a worker that runs out of tests takes some from the others.
PYTEST = $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo quick test lint lint-js format

demo: $(VENV)/.installed
	$(BIN)/benchsite demo

quick: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow" $(TESTS)

test: $(VENV)/.installed-dev
	$(PYTEST) $(TESTS)

lint: $(VENV)/.installed-dev lint-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

lint-js: node_modules/.installed
	node_modules/.bin/tsc
	node_modules/.bin/eslint benchsite/site/assets/script

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.installed

node_modules/.installed: package.json
	npm install --include=dev --ignore-scripts --no-audit --no-fund
	@touch $@
