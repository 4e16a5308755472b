PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo ui test lint docs

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[local,dev]"
	touch $@

demo: $(INSTALLED)
	@$(BIN)/rag-eval demo demo
	@echo "First put rag-eval on your path: source .venv/bin/activate"

ui: $(INSTALLED)
	@test -d demo || $(BIN)/rag-eval demo demo
	$(BIN)/rag-eval ui --project demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -q -ra

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py
