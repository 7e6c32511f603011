# `make demo` and `make test` need only Python 3.11 or newer, and set up everything else.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs lock bench test-browser test-cluster test-model test-embeddings test-ci test-install test-floors

demo: .venv/core.stamp
	$(BIN)/python examples/support-assistant/demo.py

test: .venv/dev.stamp
	$(BIN)/pytest -n auto -q

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev.stamp
	$(BIN)/python scripts/reference.py

bench: .venv/dev.stamp  # about half an hour
	$(BIN)/python benchmarks/suite.py
	$(BIN)/python -m benchmarks.decide
	$(BIN)/python -m benchmarks.near_duplicates
	$(BIN)/python -m benchmarks.false_blocks

# Slow tests on real parts.

test-browser: .venv/dev.stamp  # needs chromium on PATH
	$(BIN)/pytest -m slow tests/report

test-cluster: .venv/dev.stamp
	$(BIN)/pytest -m slow tests/workflows/test_cluster.py

test-embeddings: .venv/dev.stamp  # downloads a small model
	$(BIN)/pytest -m slow tests/checks/test_similarity.py

test-model: .venv/dev.stamp  # needs llama-server or micromamba on PATH, and downloads a small model
	$(BIN)/python scripts/local_model.py setup
	$(BIN)/pytest -m slow -k "real_model or real_judge"

test-install: .venv/dev.stamp  # installs from the package index
	$(BIN)/pytest -m slow tests/hardening/test_install.py

# Overrides hold each dependency at its floor, also where a test tool asks for a later version.
FLOORS := .tools/floors
EXTRAS := anthropic bedrock dask embeddings encryption google intake openai s3 store

test-floors:  # needs uv on PATH, and installs from the package index
	uv venv --quiet --clear --python 3.11 $(FLOORS)
	$(COMPILE) --resolution lowest-direct --no-deps --no-strip-extras $(EXTRAS:%=--extra %) > $(FLOORS)/floors.txt
	uv pip install --quiet --python $(FLOORS) --override $(FLOORS)/floors.txt --editable . --requirement pyproject.toml --all-extras
	$(FLOORS)/bin/pytest -q $(TESTS)

test-ci: .venv/dev.stamp .tools/ci/bin/weed  # needs micromamba on PATH
	PATH="$(CURDIR)/.tools/ci/bin:$$PATH" $(BIN)/pytest -m "slow or not slow" tests/store tests/workflows/test_ci_setup.py

.tools/ci/bin/weed:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/ci --channel conda-forge actionlint seaweedfs

.venv/%.stamp: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-deps --requirement $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q src
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

lock:  # needs uv on PATH
	$(COMPILE) --all-extras --output-file requirements/dev.txt
	# It has no build for the newest Python, and only `make test-embeddings` needs it.
	sed -i "/^onnxruntime==/s/$$/ ; python_version < '3.15'/" requirements/dev.txt
	$(COMPILE) --constraint requirements/dev.txt --output-file requirements/core.txt
