name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.13", steps: "" }
          - { os: ubuntu-24.04, python: "3.11", steps: oldest }
          - { os: ubuntu-24.04-arm, python: "3.12", steps: tests }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update && sudo apt-get install -y ffmpeg # for the tests of frames on standard input
      - run: .ci/run ${{ matrix.steps }}
