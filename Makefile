PYTHON ?= python3
NEWEST_PYTHON ?= python3.13
VENV ?= .venv
BIN = $(VENV)/bin
# The tests start hundreds of workers, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
# pip would take a minute to compile every module. Importing these compiles those that a search uses.
LIBRARIES = imblearn, lightgbm, matplotlib.figure, optuna, pandas, torch, xgboost

.PHONY: install demo test lint format test-newest test-lowest

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -c 'import $(LIBRARIES)'
	touch $@

demo: install
	$(BIN)/automl search examples/hypothyroid.csv --target diagnosis --time 15

test: lint
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# The newest release of every dependency but torch, in an environment of its own.
test-newest:
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/python -m pip install --quiet --upgrade --upgrade-strategy eager \
		$$(grep '^torch==' constraints.txt) --editable '.[dev]'
	.venv-newest/bin/pytest --numprocesses auto --dist worksteal

# Each "name>=version" of pyproject.toml at exactly that version, in an environment of its own.
# But for torch, whose floor would bring several gigabytes of CUDA: add TORCH=torch==2.9.0 for it.
LOWEST ?= .venv-lowest
TORCH ?= $(shell grep '^torch==' constraints.txt)
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest --numprocesses auto --dist worksteal

$(LOWEST)/installed: pyproject.toml
	test -x $(LOWEST)/bin/python || $(PYTHON) -m venv $(LOWEST)
	grep -o '"[^" ]*>=[0-9.]*' pyproject.toml | sed -e 's/"//; s/\[.*\]//; s/>=/==/' \
		| grep -v -e '^==' -e '^torch==' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/floors.txt \
		$(TORCH) --editable '.[dev]'
	touch $@
