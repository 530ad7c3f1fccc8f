# Add to .gitlab-ci.yml. It expects lpcheck's source in third_party/lpcheck, as a submodule say.
logic:
  stage: test
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    TRAIN: traces/train.csv
    TEST: traces/test.csv
    STATE: theta,theta_dot
    NEURONS: z*
    GATES: gates.toml
  cache:
    key: lpcheck-debian12
    paths: [lpcheck-package]
    when: always
  before_script:
    - test -x third_party/lpcheck/dev || { echo "Add lpcheck's source as third_party/lpcheck." >&2; exit 2; }
    - version=$(find third_party/lpcheck -name .git -prune -o -type f -print0 | sort -z | xargs -0 cat | sha256sum | cut -c-16)
    - |
      if ! test -d "lpcheck-package/$version"; then
        third_party/lpcheck/dev deb
        rm -rf lpcheck-package && mkdir -p "lpcheck-package/$version"
        cp third_party/lpcheck/build/*.deb "lpcheck-package/$version"
      fi
    - apt-get update && apt-get install -y "./lpcheck-package/$version"/*.deb
  script:
    # Rules that are fitted afresh fit any network, so keep a min-return among the gates.
    - lpcheck extract "$TRAIN" --state "$STATE" --neurons "$NEURONS" -o policy.lp
    - lpcheck report policy.lp --trace "$TEST" --config "$GATES" -o report.html || true
    - lpcheck check policy.lp --trace "$TEST" --config "$GATES" --format junit > logic.xml
  artifacts:
    when: always
    paths: [policy.lp, report.html]
    reports:
      junit: logic.xml
