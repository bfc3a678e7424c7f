PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin
# The tests start hundreds of workers, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
# pip would take a minute to compile every module. Importing these compiles those that a search uses.
LIBRARIES = imblearn, lightgbm, matplotlib.figure, optuna, pandas, torch, xgboost

.PHONY: install demo test lint format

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
