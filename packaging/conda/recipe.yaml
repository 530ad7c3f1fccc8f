# For rattler-build. `./dev conda` builds and tests it.
package:
  name: lpcheck
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  script:
    env:
      CMAKE_GENERATOR: Ninja
    content: CMAKE_BUILD_PARALLEL_LEVEL=$CPU_COUNT python -m pip install . -v --no-deps --no-build-isolation -Cbuild-dir=build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - python
    - pip
    - scikit-build-core
    - pybind11
    - cli11
    - eigen
    - fmt
    - gmp
    - isa-l
    - libabseil
    - libboost-devel
    - libhwy
    - libiconv
    - libmujoco
    - libonnx
    - libprotobuf
    - libutf8proc
    - libz3
    - libzip
    - nlohmann_json
    - tbb-devel
    - tomlplusplus
    - zlib
  run:
    - python
    - numpy >=1.22
  ignore_run_exports:
    # Only its headers are used.
    from_package: [libboost-devel]

tests:
  - script:
      - lpcheck --version | grep -F "$PKG_VERSION"
      - python packaging/try_installed.py
    files:
      source: [packaging/try_installed.py]

about:
  summary: Verification of the logic inside neural control policies
