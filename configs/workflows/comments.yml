on:
  issue_comment: {types: [created]}
permissions: {actions: write, contents: read, pull-requests: write, statuses: write}
jobs:
  benchmark:
    if: github.event.issue.pull_request && contains(github.event.comment.body, 'bench')
    runs-on: ubuntu-24.04
    env:
      BENCH_STORAGE_BACKEND: ${{ vars.BENCH_STORAGE_BACKEND }}
      BENCH_STORAGE_OPTIONS: ${{ vars.BENCH_STORAGE_OPTIONS }}
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: OWNER/delta-bench@main
