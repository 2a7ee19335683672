# `make demo` and `make test` do all of their set-up on a fresh Debian machine.
PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL := $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq

# Modules are compiled as they are first imported, which is far less work than compiling all at installation.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint install python eprover solvers servers

demo: install
	@command -v vampire >/dev/null || { echo "Vampire is not on PATH; the demo needs E."; $(MAKE) -s eprover; }
	$(BIN)/slicewise demo

test: install eprover solvers servers
	PYTHONHASHSEED=0 $(BIN)/pytest -n 2 --dist worksteal  # SMAC iterates over sets

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt | python
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	@touch $@

python:
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || { echo "Installing Python from the system's packages."; $(APT_INSTALL) python3 python3-venv; }

eprover:
	@command -v eprover >/dev/null || { echo "Installing E from the system's packages."; $(APT_INSTALL) eprover; }

solvers:
	@for name in z3 cvc5 why3; do command -v $$name >/dev/null || { $(APT_INSTALL) --no-install-recommends z3 cvc5 why3; }; done

# The tests start their own PostgreSQL from these binaries, and drive the dashboard in Chromium.
servers:
	@ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null || { $(APT_INSTALL) postgresql; }
	@command -v chromium >/dev/null || { $(APT_INSTALL) chromium; }
