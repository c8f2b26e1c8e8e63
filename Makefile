PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: drive run test lint benchmark pictures catalogue

drive: $(VENV)/.view
	$(BIN)/fishtail drive

run: $(VENV)/.core
	$(BIN)/fishtail run muscle --level town

test: $(VENV)/.dev
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.bench $(VENV)/.formats $(VENV)/.net $(VENV)/.peers $(VENV)/.view
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/contacts.py
	$(BIN)/python benchmarks/joints.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/batch.py
	$(BIN)/python benchmarks/worlds.py
	$(BIN)/python benchmarks/sensors.py
	$(BIN)/python benchmarks/tuning.py
	$(BIN)/python benchmarks/envs.py
	$(BIN)/python benchmarks/city.py
	$(BIN)/python benchmarks/net.py
	$(BIN)/python benchmarks/view.py
	$(BIN)/python benchmarks/retro.py

pictures: $(VENV)/.bench $(VENV)/.view
	$(BIN)/python docs/images/render.py

catalogue: $(VENV)/.core
	$(BIN)/python docs/catalogue.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# Any other stamp stands for the extra of its name.
$(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
