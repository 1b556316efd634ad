PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test soak test-agents lint docs bench

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --editable . --requirements pyproject.toml --all-extras --group dev
	touch $@

demo: install
	@$(BIN)/alice demo

test: install
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

# The promises of docs/safety.md, over 100,000 moves with fresh seeds.
soak: install
	SOAK_MOVES=$${SOAK_MOVES:-100000} $(BIN)/pytest --quiet -rP --numprocesses auto tests/alice_uta/promises/test_promises.py

# opencode, Pi and Gemini CLI as well as the two that CI runs. Pi needs Node 22.
test-agents: install
	npm install --silent --no-save --no-package-lock --prefix .ci/clients $$(cat .ci/agents .ci/more-agents)
	ALICE_TEST_ALL_AGENTS=1 $(BIN)/pytest --quiet tests/alice_workspace/test_real_agents.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites docs/commands.md and the snapshots of the schemas.
docs: install
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest --quiet tests/contract/test_reference.py tests/contract/test_contract.py

bench: install
	$(BIN)/uv pip install --quiet --python .venv --group bench
	$(BIN)/python -m benchmarks
