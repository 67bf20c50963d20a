PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
BIOME := .venv/node_modules/.bin/biome
CORE_TESTS := $(addprefix tests/,cli generation inputs server verifiers/critic runs/test_resuming.py \
	benchmarks/test_comparing.py analysis/test_audit.py release/test_interface.py test_filter.py test_selection.py \
	test_votes_on_answers.py trajectories/test_checker.py)

.PHONY: demo docs quick test test-long test-lowest lint

demo: .venv/.base
	$(BIN)/misstep check examples/solutions.jsonl

docs: .venv/.docs
	$(BIN)/python tools/write_reference.py
	$(BIN)/zensical build --strict --clean
	@echo "To read the manual, run: $(BIN)/zensical serve"

quick: .venv/.dev
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile -m "not slow"

test: .venv/.dev
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not long"

test-long: .venv/.dev
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile -m long

test-lowest: .venv/lowest/.ready
	.venv/lowest/bin/pytest --quiet --numprocesses 2 --dist loadfile -m "not slow" $(CORE_TESTS) \
		--ignore tests/inputs/test_sources.py # It needs datasets, which needs a later pyarrow.

lint: .venv/.dev $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIOME) ci --error-on-warnings --colors=off

$(BIOME): | $(BIN)/python
	npm install --silent --no-save --prefix .venv @biomejs/biome@2.6.11

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.docs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[docs]'
	touch $@ .venv/.base

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.base .venv/.docs

.venv/lowest/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON) .ci/lowest.py > $(@D)/pins.txt
	$(@D)/bin/pip install --quiet --no-compile --requirement $(@D)/pins.txt --editable . \
		httpx hypothesis pandas ppi-python pytest pytest-xdist
	touch $@
