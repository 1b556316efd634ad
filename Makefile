PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --editable . --requirements pyproject.toml --all-extras --group dev
	touch $@

demo: install
	@$(BIN)/alice demo

test: install
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/uv pip install --quiet --python .venv --group bench
	$(BIN)/python -m benchmarks
