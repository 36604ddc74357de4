# Every target sets up what it needs. PYTHON=/path/to/python picks the interpreter.
BIN := .venv/bin
LOWEST := build/lowest
PACKAGES := comparisons displays inference models observers reports
CANDIDATES := python3.13 python3.12 python3 python $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/3.1[2-9]*/bin/python) python3.14

.PHONY: demo test test-lowest lint bench clean

demo: .venv/ready
	$(BIN)/gestaltzoo validate displays/example.csv --seed 1 --report demo.html
	@echo "Open demo.html for the figures."

test: .venv/ready
	$(BIN)/pytest -n 2 --dist loadgroup

# The oldest release of each dependency that pyproject.toml allows, in an environment of its own.
test-lowest: .venv/ready
	rm -rf $(LOWEST)
	$(BIN)/python -m venv $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--extra cluster pyproject.toml --output-file $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable '.[dev]'
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(LOWEST)/bin/pytest -n 2 --dist loadgroup

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# mypy cannot follow pyproject.toml's package-dir table, so lay the package out as it is installed.
	@rm -rf build/typed && mkdir -p build/typed/gestaltzoo
	@for path in gestaltzoo/*.py* gestaltzoo/batches gestaltzoo/calls gestaltzoo/commands $(PACKAGES); do ln -s ../../../$$path build/typed/gestaltzoo/; done
	cd build/typed && ../../$(BIN)/mypy --strict --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p gestaltzoo

bench: .venv/ready
	$(BIN)/python benchmarks/speed.py

clean:
	rm -rf .venv build .mypy_cache .pytest_cache .ruff_cache *.egg-info

.venv/ready: pyproject.toml constraints.txt
	@if [ ! -x $(BIN)/pip ]; then \
		for python in $(or $(PYTHON),$(CANDIDATES)) ""; do \
			[ -n "$$python" ] || { echo "gestaltzoo needs Python 3.12 or newer: install it, or set PYTHON=/path/to/python." >&2; exit 1; }; \
			"$$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && break; \
		done; \
		echo "Making .venv with $$python"; "$$python" -m venv .venv; \
	fi
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	@touch $@
