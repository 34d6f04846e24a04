# The page: the program's C++ as WebAssembly, in a static site. See docs/web.md.
.PHONY: web serve test-web test-web-untimed lint-web web-pictures

SITE ?= build/web
WASM_BUILD ?= build/wasm
WEB_TOOLS ?= build/web-tools
PORT ?= 8000
# The address of docs/install.md, for the site to link to.
INSTALL_PAGE ?=

EMSCRIPTEN = $(abspath $(WEB_TOOLS))/emscripten
WITH_EMSCRIPTEN = env PATH="$(EMSCRIPTEN)/bin:$$PATH" EM_BINARYEN_ROOT=$(abspath $(WEB_TOOLS))/binaryen
IN_BROWSER = WHYGPU_SITE=$(abspath $(SITE)) $(WEB_TOOLS)/tests/bin/python -B

web: packages build/re2-source $(WINDOWS_BUILD)/make_tables $(WEB_TOOLS)/emscripten/installed $(WEB_TOOLS)/binaryen/installed
	@$(WITH_EMSCRIPTEN) emcmake $(CONFIGURE) -B $(WASM_BUILD) -DWHYGPU_TESTS=OFF \
	  -DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_CXX_FLAGS_MINSIZEREL="-Oz -flto -DNDEBUG" -DCMAKE_CXX_FLAGS="-fwasm-exceptions -msimd128" \
	  -DWHYGPU_RE2_SOURCE=$(abspath build/re2-source) -DWHYGPU_TABLE_MAKER=$(abspath $(WINDOWS_BUILD)/make_tables)
	@$(WITH_EMSCRIPTEN) cmake --build $(WASM_BUILD) -j $(JOBS) --target engine
	$(PYTHON) -B web/write_site.py $(WASM_BUILD)/web-engine $(SITE) --install-page "$(INSTALL_PAGE)"

serve: web
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory $(SITE) $(PORT)

test-web: test-web-untimed
	$(IN_BROWSER) tests/web/speed.py

test-web-untimed: all web $(WEB_TOOLS)/tests/installed
	$(IN_BROWSER) -m unittest discover -s tests/web $(ARGS)

# Renews the README's picture, and leaves one of each view in build/web-pictures.
web-pictures: all web $(WEB_TOOLS)/tests/installed
	$(IN_BROWSER) tests/web/pictures.py build/web-pictures docs/report.png

lint-web:
	@tools/install-packages node-typescript
	clang-format --dry-run --Werror web/site/*.js src/report/html/*.js
	tsc -p web/page.tsconfig.json
	tsc -p web/worker.tsconfig.json

$(WEB_TOOLS)/emscripten/installed $(WEB_TOOLS)/binaryen/installed: | $(DIST_BUILD)/tools/installed
	$(DIST_PYTHON) -B tools/dist/fetch_toolchain.py $(notdir $(@D)) $(@D)
	touch $@

$(WEB_TOOLS)/tests/installed: tests/web/requirements.txt
	@tools/install-packages chromium fonts-dejavu-core fonts-liberation python3-venv
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install -q -r $<
	touch $@
