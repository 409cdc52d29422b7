PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/.karar
	mkdir -p build
	$(BIN)/karar compare examples/german_credit.csv --target risk --cost 5 \
		-o build/best.json --report build/report.html
	$(BIN)/karar predict build/best.json examples/german_credit.csv --reasons 3 -o build/scored.csv

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.benchmark
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/run.py $(ONLY)

$(VENV)/.karar: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade 'pip>=25.1'
	$(BIN)/pip install --quiet --editable .
	touch $@

# One stamp for each dependency group of pyproject.toml.
$(VENV)/.test $(VENV)/.lint $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.karar
	$(BIN)/pip install --quiet --editable '.[dask]' --group $*
	touch $@
