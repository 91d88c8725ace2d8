PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run setup test test-slow lint requirements

run: setup
	$(BIN)/synthscope

setup: $(INSTALLED)

# rpy2 builds against R, so it is added only where R is installed, and its failure stops nothing.
$(INSTALLED): pyproject.toml requirements.txt $(shell command -v R)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	if command -v R >/dev/null; then \
		$(BIN)/python -m pip install --quiet -c requirements.txt -e '.[r]' \
		|| echo "rpy2 did not build, so the synthpop generator is off. Everything else works."; \
	fi
	touch $@

test: setup
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: setup
	$(BIN)/pytest -m slow

lint: setup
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
