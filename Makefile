VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(shell command -v python$(VERSION)),python$(VERSION),python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(VERSION)".split("."))))'
VENV := .venv/.python$(VERSION)

.PHONY: demo test lint docs bench

demo: .venv/.product
	$(BIN)/hinrec demo

test: .venv/.test
	$(BIN)/python -m tests.install_chromium
	PATH="$$PATH:$(CURDIR)/$(BIN)" $(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# The API reference, from the docstrings.
docs: .venv/.test
	$(BIN)/pdoc hinrec --output-directory build/reference

# DATA holds the crawl folders yelp and movielens-1m: see docs/speed.md.
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(DATA)

# A .venv of an older Python is replaced. uv installs several times faster than pip does.
$(VENV):
	@$(BIN)/python $(IS_RECENT) 2>/dev/null || { \
	  $(PYTHON) $(IS_RECENT) || { echo "hinrec needs Python $(VERSION). Run: make PYTHON=/path/to/it"; exit 1; }; \
	  echo "Making .venv with $(PYTHON)"; $(PYTHON) -m venv --clear .venv; }
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	touch $@

.venv/.product: pyproject.toml $(VENV)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml $(VENV)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[$*]'
	touch $@
