# It expects lpcheck's source in third_party/lpcheck, as a submodule say, and builds each version of it once.
name: lpcheck
on:
  pull_request:
  push:
    branches: [main, master]

jobs:
  lpcheck:
    runs-on: ubuntu-latest
    container: debian:12
    permissions:
      contents: read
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
      - id: check
        run: lpcheck run --output results --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: lpcheck
          path: results
