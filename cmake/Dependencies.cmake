# An active conda environment would otherwise lend its own Protobuf and fmt, which do not match the system's ONNX. To
# build against one, name it in CMAKE_PREFIX_PATH.
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)

# Everything is looked for before anything is reported, so that one message lists all that is missing.
set(missing_debian "")
set(missing_conda "")
macro(lpcheck_needs found debian conda)
  if(NOT ${found})
    list(APPEND missing_debian ${debian})
    list(APPEND missing_conda ${conda})
  endif()
endmacro()
macro(lpcheck_needs_package package debian conda)
  find_package(${package} ${ARGN} QUIET)
  lpcheck_needs(${package}_FOUND ${debian} ${conda})
endmacro()
macro(lpcheck_needs_module name module debian conda)
  if(PkgConfig_FOUND)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
  endif()
  lpcheck_needs(${name}_FOUND ${debian} ${conda})
endmacro()

lpcheck_needs_package(PkgConfig pkg-config pkg-config)
lpcheck_needs_module(Z3 z3 libz3-dev libz3)
lpcheck_needs_module(GMP gmpxx libgmp-dev gmp)
lpcheck_needs_module(ISAL libisal libisal-dev isa-l)
lpcheck_needs_module(LIBZIP libzip libzip-dev libzip)
lpcheck_needs_module(UTF8PROC libutf8proc libutf8proc-dev libutf8proc)
lpcheck_needs_module(HIGHWAY libhwy libhwy-dev libhwy)
lpcheck_needs_package(Boost libboost-dev libboost-devel 1.74 CONFIG)
lpcheck_needs_package(CLI11 libcli11-dev cli11)
lpcheck_needs_package(Eigen3 libeigen3-dev eigen CONFIG)
lpcheck_needs_package(fmt libfmt-dev fmt)
lpcheck_needs_package(Iconv libc6-dev libiconv)
lpcheck_needs_package(nlohmann_json nlohmann-json3-dev nlohmann_json)
lpcheck_needs_package(TBB libtbb-dev tbb-devel)
lpcheck_needs_package(tomlplusplus libtomlplusplus-dev tomlplusplus)
lpcheck_needs_package(ZLIB zlib1g-dev zlib)

# From release 22, Protobuf needs Abseil, which only its own CMake package knows. Debian 12 does not install that.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  lpcheck_needs_package(Protobuf libprotobuf-dev libprotobuf)
endif()
if(NOT TARGET protobuf::protoc)
  lpcheck_needs(FALSE protobuf-compiler libprotobuf)
endif()
if(Protobuf_FOUND)
  find_package(ONNX QUIET)
endif()
lpcheck_needs(ONNX_FOUND libonnx-dev libonnx)
unset(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH)

if(missing_debian)
  list(REMOVE_DUPLICATES missing_conda)
  list(JOIN missing_debian " " missing_debian)
  list(JOIN missing_conda " " missing_conda)
  message(FATAL_ERROR "lpcheck cannot be built, since libraries are missing. On Debian:\n"
                      "  sudo apt install ${missing_debian}\n"
                      "Or take them from conda-forge, and set CMAKE_PREFIX_PATH to that environment:\n"
                      "  ${missing_conda}\n")
endif()

# Newer releases of ONNX put their targets in a namespace.
if(NOT TARGET onnx_proto)
  add_library(onnx_proto ALIAS ONNX::onnx_proto)
endif()
# From release 12, fmt/core.h declares fmt::format only when asked to.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()

# Debian's CMake package for MuJoCo names a directory that does not exist, so the library is found by itself.
if(LPCHECK_MUJOCO_ROOT)
  set(MUJOCO_LIBRARY ${LPCHECK_MUJOCO_ROOT}/lib/libmujoco.so)
  set(MUJOCO_INCLUDE_DIR ${LPCHECK_MUJOCO_ROOT}/include)
  # A wheel's is where auditwheel finds the libraries to take in. An installed copy has them in a folder of its own.
  if(SKBUILD)
    set(CMAKE_INSTALL_RPATH ${LPCHECK_MUJOCO_ROOT}/lib)
  else()
    file(RELATIVE_PATH from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set(CMAKE_INSTALL_RPATH $ORIGIN/${from_command}/lpcheck $ORIGIN/lpcheck)
  endif()
else()
  find_library(MUJOCO_LIBRARY mujoco)
  find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
endif()
