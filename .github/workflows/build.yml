name: Build

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Kernels are machine code for one system, so each zip is built on its own.
  with-kernels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04, python: "3.11\n3.13" }
          - { platform: windows-x64, os: windows-latest, python: "3.11\n3.13" }
          - { platform: windows-arm64, os: windows-11-arm, python: "3.13" }
          - { platform: macos-arm64, os: macos-15, python: "3.11\n3.13" }
          - { platform: macos-x64, os: macos-15-intel, python: "3.11" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          python -c "from devtools.environments import *; print(SYSTEM_PACKAGES)" | xargs sudo apt-get install -y
      - run: python dev.py build
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/*.zip
          if-no-files-found: error
      - if: runner.os == 'Linux'
        run: python dev.py build --all --no-kernels
      - if: runner.os == 'Linux'
        uses: actions/upload-artifact@v4
        with:
          name: no-kernels
          path: |
            dist/*-no-kernels.zip
            dist/*-uncompiled.zip
          if-no-files-found: error
