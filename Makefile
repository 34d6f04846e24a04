# A front end to CMake: tests/README.md lists the targets.

BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON ?= python3
BUILD_TYPE ?= Release

export WHYGPU := $(abspath $(BUILD))/whygpu
export WHYGPU_BUILD := $(abspath $(BUILD))

CONFIGURE = cmake -S . -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
SOURCES = $(shell find include src tests tools examples bench web -name '*.h' -o -name '*.cpp' -o -name '*.c' 2>/dev/null)

.PHONY: all configure run test judges renew-outputs tables test-sanitized test-apart test-real test-gpu bench lint lint-tools packages clean

all: configure
	cmake --build $(BUILD) -j $(JOBS) --target programs

configure: packages
	@test -f $(BUILD)/build.ninja || $(CONFIGURE) -B $(BUILD) -DCMAKE_BUILD_TYPE=$(BUILD_TYPE) \
	  -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG"

packages:
	@tools/install-packages $$(cat tools/debian-packages.txt)

# Exit codes 1 and 3 are answers about this machine, not failures of the build.
run: all
	@echo; $(WHYGPU) $(ARGS); test $$? -le 3

test: configure
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

# Programs that some tests are judged by, and are skipped without.
judges:
	$(PYTHON) -m venv $(BUILD)/judges/installer
	$(BUILD)/judges/installer/bin/pip install -q --upgrade --target $(BUILD)/judges 'packaging>=26' uv
	$(BUILD)/judges/installer/bin/pip install -q 'poetry>=2.1'
	@tools/install-packages zsh fish

# After a change of what whygpu prints. Read the difference before you commit it.
renew-outputs: configure
	cmake --build $(BUILD) -j $(JOBS) --target whygpu
	$(PYTHON) -B tests/e2e/test_stored_outputs.py --renew
	$(WHYGPU) causes --markdown >docs/causes.md

# Holds data/published.toml against pip's index. ARGS=--write takes over what differs.
tables:
	@$(PYTHON) -B tools/update_tables.py $(ARGS)

# clang builds with the sanitizers in half of GCC's time.
test-sanitized: packages
	@tools/install-packages clang libclang-rt-dev
	$(CONFIGURE) -B $(BUILD)/sanitized -DCMAKE_CXX_COMPILER=clang++ -DWHYGPU_SANITIZE=ON -DWHYGPU_UNIT_TESTS=ON
	cmake --build $(BUILD)/sanitized -j $(JOBS) --target unit_tests
	ctest --test-dir $(BUILD)/sanitized -j $(JOBS) --output-on-failure -R '^unit\.'

# The usual build joins each target's files, which hides a missing #include and a name that is not defined where it is used.
test-apart: packages
	$(CONFIGURE) -B $(BUILD)/apart -DWHYGPU_UNITY=OFF -DCMAKE_BUILD_TYPE=None
	cmake --build $(BUILD)/apart -j $(JOBS)

test-real: all windows dist-arm
	@tools/install-packages bubblewrap ffmpeg wine wine64 qemu-user libstdc++6-arm64-cross
	@status=0; for script in tests/real/run*.py; do $(PYTHON) -B $$script || status=1; done; exit $$status

# It builds nothing where whygpu is already built, since a machine with a GPU may have no compiler and no network.
test-gpu:
	@test -x $(WHYGPU) || $(MAKE) all
	@$(PYTHON) -B tests/gpu/run.py --build $(BUILD) $(ARGS)

bench: all
	@tools/install-packages libtree valgrind
	cmake --build $(BUILD) --target toml_alone
	@status=0; for script in bench/*.py; do $(PYTHON) -B $$script || status=1; done; exit $$status

lint-tools:
	@tools/install-packages clang-format clang-tidy python3-venv
	@test -x $(BUILD)/lint/bin/mypy || { $(PYTHON) -m venv $(BUILD)/lint && \
	  $(BUILD)/lint/bin/pip install -q -r tools/lint-requirements.txt; }

lint: configure lint-tools
	@clang-format --dry-run --Werror $(SOURCES)
	$(BUILD)/lint/bin/ruff check .
	$(BUILD)/lint/bin/ruff format --check .
	$(BUILD)/lint/bin/mypy --cache-dir $(BUILD)/lint/cache
	$(MAKE) lint-web
	cmake --build $(BUILD) --target whygpu_table_headers
	tools/tidy $(BUILD) $(JOBS)

clean:
	rm -rf $(BUILD)

-include windows.mk dist.mk fuzz.mk web.mk
