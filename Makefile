PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
MYSQL ?= $(VENV)/mysql

.PHONY: app demo test test-app test-pmml test-engines windows test-windows test-wine lint benchmark simulate

app: $(VENV)/.karar
	$(BIN)/karar app

demo: $(VENV)/.karar
	mkdir -p build
	$(BIN)/karar compare examples/german_credit.csv --target risk --cost 5 \
		-o build/best.json --report build/report.html
	$(BIN)/karar predict build/best.json examples/german_credit.csv --reasons 3 -o build/scored.csv

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --dist worksteal --ignore tests/app

# The app's real server, driven through Chromium.
test-app: $(VENV)/.test
	$(BIN)/pytest -q -n auto --dist worksteal tests/app

# The PMML tests on the reference evaluator, which needs Java.
test-pmml: $(VENV)/.pmml
	PMML_ENGINES=jpmml $(BIN)/pytest -q tests/exports/test_pmml.py

# The SQL tests on MySQL and Spark, and the PMML tests on two evaluators. They need micromamba and Java 17.
test-engines: $(VENV)/.engines $(MYSQL)/bin/mysqld
	PATH="$(abspath $(MYSQL))/bin:$$PATH" SQL_ENGINES=mysql,databricks $(BIN)/pytest -q tests/sql
	PMML_ENGINES=jpmml,pypmml $(BIN)/pytest -q tests/exports/test_pmml.py

$(MYSQL)/bin/mysqld:
	micromamba create --quiet --yes --prefix $(abspath $(MYSQL)) -c conda-forge mysql-server mysql-client

# dist/karar-*-setup.exe and a portable zip. docs/reference/platforms.md lists the tools that they need.
windows: $(VENV)/.windows
	$(BIN)/python windows/build.py

# Install that file under Wine, use it, and uninstall it.
test-windows: $(VENV)/.windows
	$(BIN)/python windows/check.py

# The whole test suite on the Python that it installs. ONLY holds arguments for pytest.
test-wine: $(VENV)/.windows
	$(BIN)/python windows/suite.py $(ONLY)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m compileall -q src
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/run.py $(ONLY)

# ONLY is a pattern for the settings' names. Without it and TRIALS, this writes docs/guarantees.md.
simulate: $(VENV)/.karar
	$(BIN)/python simulations/run.py '$(ONLY)' $(if $(TRIALS),--trials $(TRIALS))

$(VENV)/.karar: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade 'pip>=25.1'
	$(BIN)/pip install --quiet --editable .
	touch $@

# One stamp for each dependency group of pyproject.toml.
$(VENV)/.test $(VENV)/.pmml $(VENV)/.engines $(VENV)/.lint $(VENV)/.benchmark $(VENV)/.windows: $(VENV)/.%: $(VENV)/.karar
	$(BIN)/pip install --quiet --editable '.[dask]' --group $*
	touch $@
