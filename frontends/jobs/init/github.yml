# It expects lpcheck's source in third_party/lpcheck, as a submodule say.
name: lpcheck
on: [push, pull_request]

jobs:
  lpcheck:
    runs-on: ubuntu-latest
    container: debian:12
    permissions:
      contents: read
    steps:
      - run: apt-get update && apt-get install -y git git-lfs ca-certificates
      - uses: actions/checkout@v6
        with:
          lfs: true
          submodules: true
      - name: Build lpcheck
        run: third_party/lpcheck/dev build && echo "$PWD/third_party/lpcheck/build/bin" >> "$GITHUB_PATH"
      - id: check
        run: lpcheck run --output results --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: lpcheck
          path: results
