# For .github/workflows/ of a private repository: an artifact holds the plan, and a plan holds secrets.
# The runner needs benchctl, OpenTofu, gh, an address in VULTR_API_ALLOWED_CIDRS, and a disk that
# lasts, for the audit log. The module needs a backend, since each run has a fresh checkout.
# Limit the environment `provision` to the protected default branch.
#
# 1. request: writes the request and its plan. A plan that destroys nothing is applied at once.
# 2. approve: each approver, on their own machine, and then here with the signature:
#      gh run download REQUEST_RUN --name request --dir new
#      benchctl provision approve new/request.json --as NAME --key SSH_KEY --dir provisioning/terraform
#      gh workflow run provision.yml -f step=approve -f signature="$(base64 -w0 new/*.sig)"
# 3. apply: the same command, with the three runs.
name: provision

on:
  workflow_dispatch:
    inputs:
      step:
        type: choice
        options: [request, approve, apply]
      command:
        type: choice
        options: [apply, rotate-runner, destroy]
      runner:
        description: For rotate-runner, its name
      signature:
        description: For approve, in Base64
      runs:
        description: For apply, the ids of the request's run and of both approvals' runs

permissions:
  actions: read
  contents: read

jobs:
  approve:
    if: inputs.step == 'approve'
    runs-on: ubuntu-latest
    steps:
      # The signature is checked when the plan is applied, under this login's name in `approvers`.
      - run: base64 --decode <<<"$SIGNATURE" >"request.json.$GITHUB_ACTOR.sig"
        env:
          SIGNATURE: ${{ inputs.signature }}
      - uses: actions/upload-artifact@v7
        with:
          name: request
          path: request.json.*.sig
          retention-days: 7

  provision:
    if: inputs.step != 'approve'
    runs-on: [self-hosted, linux]
    environment: provision
    concurrency: provision
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Require a backend, and a lasting audit log
        run: |
          grep -qE '^ *backend "' provisioning/terraform/*.tf
          test -n "$AUDIT_LOG"
        env:
          AUDIT_LOG: ${{ vars.DELTA_BENCH_AUDIT_LOG }}
      - name: Fetch the request and its approvals
        if: inputs.step == 'apply'
        run: |
          read -ra runs <<<"$RUNS"
          for run in "${runs[@]}"; do
            # A plan carries its own module, so it must come from the protected branch.
            test "$(gh run view --json headBranch --jq .headBranch -- "$run")" = "$GITHUB_REF_NAME"
            gh run download --name request --dir evidence -- "$run"
          done
        env:
          GH_TOKEN: ${{ github.token }}
          RUNS: ${{ inputs.runs }}
      - name: Provision
        run: |
          flags=(--evidence evidence/request.json)
          [ "$COMMAND" != rotate-runner ] || flags+=("--runner=$NAME" "--out=$HOME/runners/$NAME")
          status=0
          benchctl provision "$COMMAND" "${flags[@]}" || status=$?
          # A request ends with status 3.
          if [ "$STEP $status" = "request 3" ] && [ -s evidence/request.json ]; then status=0; fi
          exit "$status"
        env:
          STEP: ${{ inputs.step }}
          COMMAND: ${{ inputs.command }}
          NAME: ${{ inputs.runner }}
          VULTR_API_KEY: ${{ secrets.VULTR_API_KEY }}
          VULTR_API_ALLOWED_CIDRS: ${{ vars.VULTR_API_ALLOWED_CIDRS }}
          DELTA_BENCH_AUDIT_LOG: ${{ vars.DELTA_BENCH_AUDIT_LOG }}
          DELTA_BENCH_CONFIG: ${{ vars.DELTA_BENCH_CONFIG }}
      - uses: actions/upload-artifact@v7
        if: inputs.step == 'request'
        with:
          name: request
          path: evidence/
          if-no-files-found: ignore
          retention-days: 7
