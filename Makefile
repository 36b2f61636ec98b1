PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lab mutants generated lint bench bugs drills suite

demo: .venv/.installed
	$(BIN)/stormgpu run contention

test: lint
	$(BIN)/pytest -m 'not lab' --numprocesses auto

test-lab: .venv/.installed-dev
	$(BIN)/pytest -m lab

mutants: .venv/.installed-dev
	$(BIN)/python -m tests.mutants.run

generated: .venv/.installed-dev
	$(BIN)/pytest -v tests/generated

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/pytest -s tests/bench

bugs: .venv/.installed-dev
	$(BIN)/pytest -v tests/bugs

drills: .venv/.installed-dev
	$(BIN)/pytest tests/drills --ignore tests/drills/test_matrix.py

suite: .venv/.installed-dev
	$(BIN)/pytest -s tests/drills/test_matrix.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
