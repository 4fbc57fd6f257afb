name: Delta Bench
description: Tells whether a pull request makes the code slower, hungrier or wrong.

inputs:
  arguments:
    description: >-
      More arguments for `benchctl compare`, with the quoting of a shell but none of its expansions,
      such as `merge_dml --budget 10m`. For a comment, they go to `benchctl answer`.
    default: ""
  base:
    description: The version to compare against. By default, the branch that the pull request is for.
    default: HEAD^1
  candidate:
    description: The version to judge. By default, the pull request merged into that branch.
    default: HEAD
  fail:
    description: Whether the step fails unless the outcome is clear, so also when it is incomplete.
    default: "false"
  margin:
    description: The slowdown or growth that a pass rules out, such as `3%`. By default 10%.
    default: ""
  max_unsettled:
    description: >-
      With `fail`, how many cases may be neither cleared nor regressed. By default none. It is not
      for comments.
    default: ""
  name:
    description: Names the artifact and the cache. Give each use in one workflow its own.
    default: delta-bench
  token:
    description: For a comment, what the action reads the pull request and answers with.
    default: ${{ github.token }}
  wheel:
    description: The path or URL of a wheel. Without one, the first run builds it, and caches it.
    default: ""

outputs:
  outcome:
    description: The report's outcome, which is `clear`, `regressed` or `incomplete`.
    value: ${{ steps.compare.outputs.outcome }}
  report:
    description: The path of the report as JSON.
    value: ${{ steps.compare.outputs.report }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" check'
    - id: wheel
      uses: actions/cache/restore@v6
      if: inputs.wheel == ''
      with:
        path: ${{ runner.temp }}/delta-bench/wheel
        key: delta-bench-wheel-${{ steps.check.outputs.version }}
    - shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
    # Before any code under test has run.
    - uses: actions/cache/save@v6
      if: inputs.wheel == '' && steps.wheel.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/delta-bench/wheel
        key: delta-bench-wheel-${{ steps.check.outputs.version }}
    - id: builds
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/delta-bench/home/cache
        key: ${{ inputs.name }}-builds-${{ runner.arch }}-${{ steps.check.outputs.era }}
        restore-keys: ${{ inputs.name }}-builds-${{ runner.arch }}-
    - id: compare
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        BASE: ${{ inputs.base }}
        CANDIDATE: ${{ inputs.candidate }}
        FAIL: ${{ inputs.fail }}
        MARGIN: ${{ inputs.margin }}
        MAX_UNSETTLED: ${{ inputs.max_unsettled }}
        TOKEN: ${{ inputs.token }}
      run: 'exec "$GITHUB_ACTION_PATH/scripts/action" compare'
    # Also after a regression has failed the step.
    - uses: actions/cache/save@v6
      if: ${{ !cancelled() && steps.compare.outputs.has_builds == 'true' && steps.builds.outputs.cache-hit != 'true' }}
      with:
        path: ${{ runner.temp }}/delta-bench/home/cache
        key: ${{ inputs.name }}-builds-${{ runner.arch }}-${{ steps.check.outputs.era }}
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() && steps.compare.outputs.report != '' }}
      with:
        name: ${{ inputs.name }}
        path: ${{ runner.temp }}/delta-bench/report
