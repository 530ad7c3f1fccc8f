# What the bundled tasks need beyond the rest of lpcheck.

# Debian's CMake package for MuJoCo names a directory that does not exist, so the library is found by itself.
option(LPCHECK_MUJOCO "Build the HalfCheetah task where MuJoCo is installed" ON)
find_library(MUJOCO_LIBRARY mujoco)
find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
if(LPCHECK_MUJOCO AND MUJOCO_LIBRARY AND MUJOCO_INCLUDE_DIR)
  target_link_libraries(lpcheck_env PRIVATE ${MUJOCO_LIBRARY} ZLIB::ZLIB)
  target_include_directories(lpcheck_env SYSTEM PRIVATE ${MUJOCO_INCLUDE_DIR})
  target_compile_definitions(lpcheck_env PRIVATE LPCHECK_HAS_MUJOCO)
endif()
