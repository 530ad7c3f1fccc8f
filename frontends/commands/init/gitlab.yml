# It expects lpcheck's source in third_party/lpcheck, as a submodule say, and builds each version of it once.
lpcheck:
  stage: test
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_SUBMODULE_STRATEGY: normal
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
    - lpcheck run --output results --format junit > lpcheck.xml
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: lpcheck.xml
