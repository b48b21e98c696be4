PYTHON ?= python3
BIN := .venv/bin

.PHONY: site serve test test-slow test-harnesses test-floors test-llama test-codex \
	test-coding-agents environments lint

site: .venv/site.stamp
	$(BIN)/physim site build

serve: site
	$(BIN)/physim site serve

test: .venv/dev.stamp node_modules/stamp
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: .venv/dev.stamp node_modules/stamp
	$(BIN)/pytest -n 3 --dist worksteal -m slow --durations 20

# These harnesses cannot share an environment, so each gets its own.
HARNESSES := verifiers-legacy verifiers inspect
.PRECIOUS: .venv-%/stamp

test-harnesses: $(HARNESSES:%=test-harness-%)

test-harness-%: .venv-%/stamp
	.venv-$*/bin/pytest --quiet tests/adapters/harnesses/test_$(subst -,_,$*).py

.venv-%/stamp: pyproject.toml tests/adapters/harnesses/constraints/%.txt | .venv/dev.stamp
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --constraint $(word 2,$^) --editable '.[$*]' pytest
	touch $@

# The lowest version of each dependency that pyproject.toml allows. Extras raise some of those
# floors, so the package is tried without them first.
FLOORS := $(BIN)/uv pip install --quiet --python .venv-floors --resolution lowest-direct --editable

test-floors: .venv/dev.stamp
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-floors
	$(FLOORS) . 'pytest>=9'
	.venv-floors/bin/pytest --quiet --noconftest tests/floors/test_commands.py
	$(FLOORS) '.[dask,gymnasium,llm,mcp,notebook]'
	.venv-floors/bin/pytest --quiet --noconftest tests/floors/test_extras.py

# Needs llama.cpp's llama-server on PATH. The default model is downloaded from Hugging Face.
export GGUF ?= .venv-llama/smollm2.gguf

test-llama: .venv/dev.stamp $(GGUF)
	$(BIN)/pytest tests/llama

.venv-llama/smollm2.gguf: tests/llama/smollm2.py | .venv/dev.stamp
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) gguf huggingface-hub ml-dtypes safetensors
	$(@D)/bin/python $< $@

# The recipes of docs/guides/coding-agents.md, with the versions that it names.
AGENTS := .venv-agents
RECIPES := PATH="$(CURDIR)/$(AGENTS)/node_modules/.bin:$(CURDIR)/$(AGENTS)/mini/bin:$$PATH" \
	$(BIN)/pytest --quiet tests/coding_agents/test_recipes.py
NPM_INSTALL := npm install --silent --no-audit --no-fund --save-exact --prefix $(AGENTS)

test-codex: .venv/dev.stamp $(AGENTS)/codex.stamp
	$(RECIPES) -k codex

test-coding-agents: .venv/dev.stamp $(AGENTS)/codex.stamp $(AGENTS)/others.stamp
	$(RECIPES)

$(AGENTS)/codex.stamp:
	$(NPM_INSTALL) @openai/codex@0.177.4
	touch $@

$(AGENTS)/others.stamp: | $(AGENTS)/codex.stamp .venv/dev.stamp
	$(NPM_INSTALL) @anthropic-ai/claude-code@2.1.358
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(AGENTS)/mini
	$(BIN)/uv pip install --quiet --python $(AGENTS)/mini mini-swe-agent==2.4.6 litellm==1.115.1
	touch $@

environments: $(HARNESSES:%=.venv-%/stamp)

lint: .venv/dev.stamp node_modules/stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome check --error-on-warnings

# Without Debian's python3-venv, this fails after it has made bin/python, so pip is the target.
$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The pins have no wheels for some Pythons and machines, and building numba takes an LLVM.
PIP_INSTALL := $(BIN)/pip install --quiet --editable
UNPINNED := Note: the versions in constraints.txt cannot be installed here. Trying the ranges in \
	pyproject.toml instead, with which results may differ slightly from the published ones.
install = $(PIP_INSTALL) $(1) --constraint constraints.txt --only-binary :all: \
	|| { echo "$(UNPINNED)" >&2; $(PIP_INSTALL) $(1) --prefer-binary; }

.venv/site.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@$(call install,.)
	touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@$(call install,'.[dev]')
	touch $@ .venv/site.stamp

# The JavaScript linter and axe-core. Without npm, the accessibility tests say that they skipped.
node_modules/stamp: package.json
	if command -v npm >/dev/null; then npm install --no-package-lock --no-audit --no-fund && touch $@; fi
