name: Benchmarks

on: pull_request

permissions:
  contents: read

jobs:
  track:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install -e ".[test]"
      - name: Carry on the history of this pull request
        uses: actions/cache@v4
        with:
          path: benchmark-results/history.jsonl
          key: history-${{ github.run_id }}
          restore-keys: history-
      - name: Time the base and the pull request alternately
        shell: bash # with pipefail
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: python -m benchmarks.track "$BASE" | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Time the peers
        if: ${{ !cancelled() }}
        run: python -m benchmarks.run
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: benchmark-results
          path: benchmark-results/
          retention-days: 90
