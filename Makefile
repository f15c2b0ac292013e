PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test test-all lint install

demo: install  ## Train a Pong student, and print its score
	@mkdir -p runs
	@run=$$(mktemp -d runs/demo-XXXX) && $(BIN)/teacher-student train pong-privileged --out $$run \
		&& $(BIN)/teacher-student eval $$run

test: install
	$(BIN)/pytest

test-all: install  ## With the tests that train for long
	$(BIN)/pytest -m ""

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[all,dev]'
	@touch $@
