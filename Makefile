PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run paper test test-slow test-differential test-extras test-gpu test-install lint docs bench setup links

run: setup
	$(BIN)/python experiments/equivalence_queries.py

paper: setup
	@for script in lower_bounds gradient_flow max_margin_samples teaching_sets unlearning logic_traces; do \
		$(BIN)/python experiments/$$script.py || exit; done

test: lint docs
	$(BIN)/pytest -q -n 2 --dist worksteal

test-slow: setup
	$(BIN)/pytest -q -n 2 -m slow

test-gpu: setup
	$(BIN)/pytest -q -n auto --maxprocesses 6 -m gpu tests/gpu
	$(BIN)/python benchmarks/bench_gpu.py

test-differential: setup
	$(BIN)/pytest -q -n 2 -m differential

test-extras: setup
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[lm,onnx,torch,test-extras]"
	$(BIN)/pytest -q -n 2 -m extras

test-install: setup
	TEACHSIM_TEST_PYTHON=$(PYTHON) $(BIN)/pytest -q -m install

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd .linked && ../$(BIN)/lint-imports --no-cache --no-logo ../pyproject.toml
	$(BIN)/mypy

# Builds the manual into build/manual. A broken link, anchor or docstring fails it.
docs: setup
	$(BIN)/mkdocs build

bench: setup
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	@status=0; for script in benchmarks/bench_*.py; do $(BIN)/python $$script || status=1; done; exit $$status

setup: $(READY) links

# The source as it is installed, with agents/, envs/ and experiments/ inside teachsim/, for mypy, import-linter and MkDocs.
links:
	@rm -rf .linked && mkdir -p .linked/teachsim
	@cd .linked/teachsim && ln -s ../../teachsim/* ../../agents ../../envs ../../experiments .

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[cluster,dev,docs]"
	touch $@
