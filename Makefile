BIN := .venv/bin
# A working .venv brings its own Python, so `make setup PYTHON=python3.13` is needed only once.
PYTHON ?= $(shell test -f .venv/installed && $(BIN)/python -c "" 2>/dev/null \
	&& echo $(BIN)/python || echo python3)

.PHONY: run setup installed test test-slow lint requirements

run: installed
	$(BIN)/synthscope

setup:
	@$(PYTHON) -m engine.install

installed:
	@$(PYTHON) -m engine.install --no-retry

test: installed
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: installed
	$(BIN)/pytest -m slow

lint: installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch brings the GPU libraries that it needs by itself, so their lines are dropped.
requirements:
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 --extra dev \
		--extra cluster --no-header --no-annotate --quiet -o requirements.txt
	grep -vE '^(nvidia-|cuda-|triton)' requirements.txt > .venv/requirements.txt
	mv .venv/requirements.txt requirements.txt
