cmake_minimum_required(VERSION 3.20)
project(lpcheck VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Verification of the logic inside neural control policies")

find_package(rapidcheck QUIET)
option(LPCHECK_TESTS "Build the tests (the default where RapidCheck is installed)" ${rapidcheck_FOUND})
option(LPCHECK_SANITIZE "Build with ASan and UBSan, and build the fuzz targets (needs Clang)" OFF)
option(LPCHECK_FUZZ "With LPCHECK_SANITIZE, trace coverage in all the code, for libFuzzer" OFF)
option(LPCHECK_PYTHON_MODULE "Build the Python package, in python/ of the build directory" OFF)
option(LPCHECK_WERROR "Treat compiler warnings as errors" OFF)
option(LPCHECK_MUJOCO "Build the HalfCheetah task where MuJoCo is installed" ON)

include(GNUInstallDirs)
include(.cmake/Compiler.cmake)
include(.cmake/Dependencies.cmake)
include(.cmake/Components.cmake)

add_subdirectory(lib)
add_subdirectory(grammar)
add_subdirectory(solver)
add_subdirectory(frontends)

if(NOT SKBUILD)
  include(.cmake/Install.cmake)
endif()
if(LPCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
