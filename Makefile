# `make demo` and `make test` do all set-up, in a virtual environment beside this file.
PYTHON ?= python3
BIN := .venv/bin
PYTHON_HEADERS = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_path('include'))")
CAN_BUILD_PICAMERA2 = cc -E -I'$(PYTHON_HEADERS)' -include Python.h -include sys/capability.h - < /dev/null > /dev/null 2>&1

.PHONY: demo test lint lock

demo: .venv/installed
	$(BIN)/edge demo

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --system-certs --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock uv
	@: > .venv/left-out.txt; $(CAN_BUILD_PICAMERA2) || { echo picamera2 > .venv/left-out.txt; \
		echo "picamera2 is left out, and its tests skip: it needs apt's gcc, python3-dev and libcap-dev"; }
	$(BIN)/uv pip install --quiet --system-certs --python .venv --constraint requirements.lock \
		--excludes .venv/left-out.txt --editable '.[dev]'
	touch $@
