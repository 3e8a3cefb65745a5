PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock

.PHONY: demo test lint lock

demo: .venv/runtime
	$(BIN)/chartline demo

test: lint
	$(BIN)/pytest

lint: .venv/everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

# Hospital networks often have their own certificate authority.
export UV_SYSTEM_CERTS ?= 1

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/runtime: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/everything: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[train,faust,test]'
	touch $@
