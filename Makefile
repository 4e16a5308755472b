PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --no-compile --constraint constraints.txt --editable
# pip compiles on one core. Some packages hold files that are not meant to compile, hence the `-`.
COMPILE := -@$(BIN)/python -m compileall -qq -j 0 -x '/tests/' rag_eval_pipeline
LIGHT := .venv/.light
INSTALLED := .venv/.installed

.PHONY: install demo ui test test-services lint docs

install: $(INSTALLED)

# Enough to gate on the embedded judge: no PyTorch, and no tools for development.
$(LIGHT): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) .
	$(COMPILE) .venv/lib
	touch $@

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) ".[local,dev]"
	$(COMPILE) .venv/lib
	touch $@ $(LIGHT)

demo: $(LIGHT)
	@$(BIN)/rag-eval demo demo
	@echo "First put rag-eval on your path: source .venv/bin/activate"

ui: $(LIGHT)
	@test -d demo || $(BIN)/rag-eval demo demo
	$(BIN)/rag-eval ui --project demo

# Three workers keep two cores busy, since many tests wait for a server, a browser or the disk.
test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder -q -ra

# The tests that need other programs. These come from conda-forge, through micromamba, mamba or conda.
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
SERVICES := .venv/services
MODEL := $(SERVICES).gguf

test-services: $(INSTALLED) $(SERVICES)/bin/actionlint $(MODEL)
	PATH="$$PWD/$(SERVICES)/bin:$$PATH" RAG_EVAL_LLAMA_SERVER=llama-server RAG_EVAL_LLAMA_MODEL="$(MODEL)" \
		$(BIN)/pytest -m services -q -ra

$(SERVICES)/bin/actionlint: | $(INSTALLED)
	$(if $(CONDA),,$(error Install micromamba, mamba or conda first, or name one with CONDA=PATH))
	"$(CONDA)" create --yes --prefix "$$PWD/$(SERVICES)" --override-channels --channel conda-forge \
		redis-server postgresql actionlint "llama.cpp=*=cpu*"

$(MODEL): | $(INSTALLED)
	$(BIN)/python -m testbed.gguf_model HuggingFaceTB/SmolLM2-360M-Instruct "$@.part"
	mv "$@.part" "$@"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py
