PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The tested versions. Give `PINS=` for the newest that pyproject.toml allows.
PINS ?= -c constraints.txt

.PHONY: demo test lint install

demo: $(VENV)/product
	$(BIN)/python manage.py demo $(if $(PORT),--port $(PORT))

test: $(VENV)/tools
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/product

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/product: pyproject.toml constraints.txt package-lock.json | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PINS) --editable .
	touch $@

$(VENV)/tools: pyproject.toml constraints.txt package-lock.json | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PINS) --editable '.[dev]'
	touch $@ $(VENV)/product
