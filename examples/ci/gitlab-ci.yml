# Add to .gitlab-ci.yml. It expects lpcheck's source in third_party/lpcheck, as a submodule say.
logic:
  image: debian:12
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    TRAIN: traces/train.csv
    TEST: traces/test.csv
    STATE: theta,theta_dot
    NEURONS: z*
    GATES: gates.toml
  before_script:
    - third_party/lpcheck/dev build
    - export PATH="$PWD/third_party/lpcheck/build/bin:$PATH"
  script:
    # Programs belong to their weights, so they are extracted afresh.
    - lpcheck extract "$TRAIN" --state "$STATE" --neurons "$NEURONS" -o policy.lp
    - lpcheck report policy.lp --trace "$TEST" --config "$GATES" -o report.html || true
    - lpcheck check policy.lp --trace "$TEST" --config "$GATES" --format junit > logic.xml
  artifacts:
    when: always
    paths: [policy.lp, report.html]
    reports:
      junit: logic.xml
