on: pull_request
permissions: {contents: read}
jobs:
  benchmark:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: OWNER/delta-bench@main
        with: {arguments: merge_dml --affected --budget 10m, fail: true}
