PYTHON ?= python3
BIN := .venv/bin

.PHONY: site serve test test-slow test-harnesses lint

site: .venv/site.stamp
	$(BIN)/physim site build

serve: site
	$(BIN)/physim site serve

test: .venv/dev.stamp node_modules/stamp
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: .venv/dev.stamp node_modules/stamp
	$(BIN)/pytest -n 2 --dist worksteal -m slow

# These harnesses cannot share an environment, so each gets its own.
HARNESSES := verifiers-legacy verifiers inspect
.PRECIOUS: .venv-%/stamp

test-harnesses: .venv/dev.stamp
	$(MAKE) -j 3 $(HARNESSES:%=test-harness-%)

test-harness-%: .venv-%/stamp
	.venv-$*/bin/pytest --quiet tests/adapters/harnesses/test_$(subst -,_,$*).py

.venv-%/stamp: pyproject.toml tests/adapters/harnesses/constraints/%.txt | .venv/dev.stamp
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --constraint $(word 2,$^) --editable '.[$*]' pytest
	touch $@

lint: .venv/dev.stamp node_modules/stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome check --error-on-warnings

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/site.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/site.stamp

# The JavaScript linter and axe-core. Without npm, the accessibility tests say that they skipped.
node_modules/stamp: package.json
	if command -v npm >/dev/null; then npm install --no-package-lock --no-audit --no-fund && touch $@; fi
