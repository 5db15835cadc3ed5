PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: install repro test test-slow benchmark results weights lock

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

repro: install
	$(VENV)/bin/dvc repro

test: install
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
	OMP_NUM_THREADS=1 $(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-slow: install
	$(VENV)/bin/pytest -m slow

benchmark: install
	for script in benchmarks/[a-z]*.py; do $(VENV)/bin/python $$script || exit 1; done

# Export a finished run's aggregates, parameters and lock: make results TO=../main/docs/results/NAME
TO ?= docs/results/public
results: install
	$(VENV)/bin/dvc status --quiet || { echo "The run is not up to date. Run dvc repro."; exit 1; }
	mkdir -p $(TO)
	cp -R reports/metrics reports/results reports/tables reports/curves params.yaml $(TO)
	cp dvc.lock $(TO)/dvc-lock.yaml
	find $(TO) -name status.json -delete

# Ship a public run's finder, landmark network and grader: make weights PACKAGE=../main/src/kneeoa
PACKAGE ?= src/kneeoa
weights: install
	$(VENV)/bin/python -c "from pathlib import Path; from kneeoa.networks.stored import ship; \
		ship(Path('models'), Path('$(PACKAGE)/networks/weights'))"

# Pin what is installed now.
lock:
	$(VENV)/bin/python -m pip freeze --exclude-editable > constraints.txt
