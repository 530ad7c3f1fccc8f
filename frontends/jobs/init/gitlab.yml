# It expects lpcheck's source in third_party/lpcheck, as a submodule say.
lpcheck:
  image: debian:12
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  before_script:
    - third_party/lpcheck/dev build
    - export PATH="$PWD/third_party/lpcheck/build/bin:$PATH"
  script:
    - lpcheck run --output results --format junit > lpcheck.xml
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: lpcheck.xml
