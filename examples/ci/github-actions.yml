# Save as .github/workflows/logic.yml. It expects lpcheck's source in third_party/lpcheck, as a submodule say.
name: policy logic
on:
  pull_request:
  push:
    branches: [main, master]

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
      - run: apt-get update && apt-get install -y git git-lfs ca-certificates zstd
      - uses: actions/checkout@v6
        with:
          lfs: true
          submodules: true
      - name: Find lpcheck's source
        run: |
          test -x third_party/lpcheck/dev || { echo "Add lpcheck's source as third_party/lpcheck." >&2; exit 2; }
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: lpcheck-package
          key: lpcheck-debian12-${{ hashFiles('third_party/lpcheck/**') }}
      - name: Build lpcheck
        if: steps.cache.outputs.cache-hit != 'true'
        run: third_party/lpcheck/dev deb && mkdir lpcheck-package && cp third_party/lpcheck/build/*.deb lpcheck-package
      # Saved at once, so that a policy that fails the gate does not cost the next run a build.
      - uses: actions/cache/save@v4
        if: steps.cache.outputs.cache-hit != 'true'
        with:
          path: lpcheck-package
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - run: apt-get install -y ./lpcheck-package/*.deb
      # Rules that are fitted afresh fit any network, so keep a min-return among the gates.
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
