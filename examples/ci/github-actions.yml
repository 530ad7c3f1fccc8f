# Save as .github/workflows/logic.yml. It expects lpcheck's source in third_party/lpcheck, as a submodule say.
name: policy logic
on: [push, pull_request]

env:
  TRAIN: traces/train.csv
  TEST: traces/test.csv
  STATE: theta,theta_dot
  NEURONS: z*
  GATES: gates.toml

jobs:
  logic:
    runs-on: ubuntu-latest
    container: debian:12
    permissions:
      actions: read # upload-sarif needs it in a private repository
      contents: read
      security-events: write
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v6
        with:
          submodules: true
      - name: Build lpcheck
        run: third_party/lpcheck/dev build && echo "$PWD/third_party/lpcheck/build/bin" >> "$GITHUB_PATH"
      # Programs belong to their weights, so they are extracted afresh.
      - id: extract
        run: lpcheck extract "$TRAIN" --state "$STATE" --neurons "$NEURONS" -o policy.lp
      - id: check
        run: |
          lpcheck report policy.lp --trace "$TEST" --config "$GATES" -o report.html || true
          # GitHub shows alerts only on committed files, and policy.lp is not one. Piped in, its alerts go on $GATES.
          lpcheck check - --trace "$TEST" --config "$GATES" --format sarif < policy.lp > logic.sarif || true
          lpcheck check policy.lp --trace "$TEST" --config "$GATES" --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: logic.sarif
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: logic
          path: |
            policy.lp
            report.html
