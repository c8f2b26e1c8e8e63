name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install a virtual screen and software GL
        run: sudo apt-get update && sudo apt-get install -y xvfb xdotool libgl1 libegl1 libgl1-mesa-dri
      - run: .ci/run

  # The other tests need POSIX signals, X11 or Linux's limits on a process.
  portability:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2022, macos-14, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install --editable ".[bench,formats,gym,view]" pytest pytest-xdist
      - run: fishtail compile
      - run: python -m pytest -q -n auto tests/determinism tests/compatibility tests/engine tests/race
