PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint bench

demo: .venv/.product
	$(BIN)/hinrec demo

test: .venv/.test
	$(BIN)/python -m pytest

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# DATA holds the crawl folders yelp and movielens-1m: see docs/speed.md.
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(DATA)

# uv installs several times faster than pip does.
.venv/.tools:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	touch $@

.venv/.product: pyproject.toml .venv/.tools
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml .venv/.tools
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[$*]'
	touch $@
