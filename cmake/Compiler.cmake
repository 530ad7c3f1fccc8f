# How everything is compiled.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 doubles the time to compile; only the components marked HOT get it.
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

# Most of a source's compile time goes on headers and templates that its neighbours share, so each component is
# compiled as one file. Names in anonymous namespaces must therefore be unique within a component.
option(CMAKE_UNITY_BUILD "Compile each component as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(LPCHECK_EDITED "" CACHE STRING "Sources to compile by themselves, so that editing them again is quick")

# A shared library should not export what it takes from static ones, such as ONNX's messages. Not every linker can help.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--exclude-libs,ALL LPCHECK_LINKER_HIDES_ARCHIVES)
if(LPCHECK_LINKER_HIDES_ARCHIVES)
  set(LPCHECK_HIDE_ARCHIVES LINKER:--exclude-libs,ALL)
endif()

if(LPCHECK_SANITIZE)
  add_compile_options(-g1 -O1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all
                      $<$<BOOL:${LPCHECK_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
elseif(LPCHECK_SANITIZE_THREADS)
  add_compile_options(-g1 -O1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

# -pedantic-errors also rejects `z3_expr <= 0.75`, which would otherwise round the bound to an integer.
# -ffp-contract=off keeps results the same on processors with and without fused multiply-add.
add_library(lpcheck_warnings INTERFACE)
target_compile_options(lpcheck_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -pedantic-errors -ffp-contract=off
  # GCC 12 reports false overlaps inside std::string concatenation, and false uninitialised reads inside std::optional.
  # In a unity build it also takes each source for a header, in which a member's type should not be anonymous.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized -Wno-subobject-linkage>
  $<$<BOOL:${LPCHECK_WERROR}>:-Werror>)
