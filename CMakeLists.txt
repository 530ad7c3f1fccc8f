cmake_minimum_required(VERSION 3.20)
project(lpcheck VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Verification of the logic inside neural control policies")

find_package(rapidcheck QUIET)
option(LPCHECK_TESTS "Build the tests (the default where RapidCheck is installed)" ${rapidcheck_FOUND})
option(LPCHECK_SANITIZE "Build with ASan and UBSan, and build the fuzz targets (needs Clang)" OFF)
option(LPCHECK_PYTHON_MODULE "Build the Python package, in python/ of the build directory" OFF)
option(LPCHECK_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 doubles the time to compile; only the folders with hot loops get it, below.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths relative to the build directory, a wheel's build finds the objects of the plain one.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_BINARY_DIR} ${CCACHE})
endif()

# An active conda environment would otherwise lend its own Protobuf and fmt, which do not match the system's ONNX.
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmpxx)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED) # after Protobuf, which it needs
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
unset(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH)

if(LPCHECK_SANITIZE)
  add_compile_options(-g1 -O1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,fuzzer-no-link
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
include(cmake/Components.cmake)

lpcheck_component(lib/support PUBLIC fmt::fmt PRIVATE PkgConfig::UTF8PROC TBB::tbb)
lpcheck_component(lib/logic PUBLIC lpcheck_support PRIVATE PkgConfig::GMP)
lpcheck_component(lib/trace PUBLIC lpcheck_logic PRIVATE TBB::tbb)
lpcheck_component(lib/tree PUBLIC lpcheck_support)
lpcheck_component(lib/interpret PUBLIC lpcheck_trace lpcheck_tree)
lpcheck_component(lib/metrics PUBLIC lpcheck_interpret PRIVATE Eigen3::Eigen)
lpcheck_component(lib/network PUBLIC lpcheck_support PRIVATE Eigen3::Eigen)
lpcheck_component(lib/policy PUBLIC lpcheck_network)
lpcheck_component(lib/bounds PUBLIC lpcheck_network lpcheck_logic)
lpcheck_component(lib/search PUBLIC lpcheck_bounds lpcheck_interpret)
lpcheck_component(lib/env PUBLIC lpcheck_support)
lpcheck_component(lib/train PUBLIC lpcheck_policy lpcheck_env)
lpcheck_component(grammar PUBLIC lpcheck_logic lpcheck_policy
                  PRIVATE Boost::headers nlohmann_json::nlohmann_json ZLIB::ZLIB)
lpcheck_schemas(lpcheck_grammar grammar/program.proto grammar/policy.proto)
lpcheck_component(solver/z3 NAME solver_z3 PUBLIC lpcheck_interpret PRIVATE PkgConfig::Z3)
lpcheck_component(solver/rules NAME solver_rules PUBLIC lpcheck_solver_z3)
lpcheck_component(solver/network NAME solver_network PUBLIC lpcheck_solver_rules lpcheck_search)
lpcheck_component(frontends/io PUBLIC lpcheck_support PRIVATE ZLIB::ZLIB)
lpcheck_component(frontends/formats PUBLIC lpcheck_io lpcheck_trace lpcheck_metrics lpcheck_grammar
                  PRIVATE nlohmann_json::nlohmann_json onnx_proto PkgConfig::LIBZIP
                          tomlplusplus::tomlplusplus ZLIB::ZLIB)
lpcheck_component(frontends/inputs PUBLIC lpcheck_formats lpcheck_solver_rules lpcheck_solver_network lpcheck_train
                  PRIVATE nlohmann_json::nlohmann_json)
lpcheck_component(frontends/render PUBLIC lpcheck_inputs nlohmann_json::nlohmann_json)
lpcheck_embed(lpcheck_render page_assets.hpp frontends/render/assets/report.css frontends/render/assets/plots.js)
lpcheck_component(frontends/jobs PUBLIC lpcheck_render PRIVATE ZLIB::ZLIB)
lpcheck_embed(lpcheck_jobs report_script.hpp frontends/jobs/report/page.js)
lpcheck_component(frontends/cli PUBLIC lpcheck_jobs PRIVATE CLI11::CLI11)
target_compile_definitions(lpcheck_inputs PUBLIC LPCHECK_VERSION="${PROJECT_VERSION}")
lpcheck_component(frontends/cpp OBJECTS PUBLIC lpcheck_jobs)
target_include_directories(lpcheck_cpp PUBLIC frontends/cpp/include)

include(cmake/Tasks.cmake)

foreach(hot trace tree metrics network bounds search train)
  target_compile_options(lpcheck_${hot} PRIVATE $<$<CONFIG:Release>:-O3>)
endforeach()
foreach(cold inputs render jobs cli cpp)
  target_compile_options(lpcheck_${cold} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_executable(lpcheck frontends/main.cpp)
target_link_libraries(lpcheck PRIVATE lpcheck_cli lpcheck_warnings)

include(cmake/Python.cmake)
if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(LPCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
