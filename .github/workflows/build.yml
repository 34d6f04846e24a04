# Checked with actionlint. It has not run on GitHub yet.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: .ci/run

  msvc:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build
      - run: cmake --build build --config Release --parallel --target whygpu unit_tests
      - run: ctest --test-dir build --build-config Release --output-on-failure -R "^unit[.]"
      - run: build/Release/whygpu.exe devices

  dist:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make g++
      - uses: actions/checkout@v4
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  wheels:
    needs: dist
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2022]
        python: ["3.8", "3.x"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: python -m pip install --no-index --find-links dist --only-binary whygpu whygpu
      - name: A machine without a GPU gets a plain answer
        run: |
          whygpu
          python -m whygpu
          python -c "import whygpu; report = whygpu.check(); assert report.findings[0].cause == 'no-gpu', report"
      - name: A log is explained
        run: |
          python -c "import whygpu; report = whygpu.explain('CUDA error: out of memory')
          assert report.findings[0].cause == 'out-of-memory', report"

  web:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make g++
      - uses: actions/checkout@v4
      # A shared runner is too noisy for the benchmark of `make test-web`.
      - run: make test-web-untimed INSTALL_PAGE="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/main/docs/install.md"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/web

  pages:
    if: github.event_name == 'push' && github.ref == 'refs/heads/main'
    needs: [linux, web]
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

  # whygpu.exe in a release is MinGW's build, so a release does not wait for `msvc`.
  release:
    if: github.ref_type == 'tag'
    needs: [linux, wheels]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: The tag is the version in CMakeLists.txt
        run: test -f "dist/whygpu-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
