# The command, the library with its CMake package, and a .deb of those and the manual.
include(CMakePackageConfigHelpers)

# A shared library, so that a user's project needs none of lpcheck's own dependencies to build.
add_library(lpcheck_shared SHARED)
target_link_libraries(lpcheck_shared PRIVATE lpcheck_cpp)
target_link_options(lpcheck_shared PRIVATE ${LPCHECK_HIDE_ARCHIVES})
target_compile_features(lpcheck_shared INTERFACE cxx_std_20)
target_include_directories(lpcheck_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/frontends/cpp/include>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Options grow by fields, which keeps sources compiling but moves their layout, so each minor version has its own soname.
set_target_properties(lpcheck_shared PROPERTIES OUTPUT_NAME lpcheck EXPORT_NAME lpcheck VERSION ${PROJECT_VERSION}
                                                SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(lpcheck PROPERTIES EXPORT_NAME command)
add_library(lpcheck::lpcheck ALIAS lpcheck_shared)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lpcheck)
install(TARGETS lpcheck lpcheck_shared EXPORT lpcheck)
install(EXPORT lpcheck NAMESPACE lpcheck:: FILE lpcheckConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(lpcheckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/lpcheckConfigVersion.cmake DESTINATION ${package_dir})
install(DIRECTORY frontends/cpp/include/ TYPE INCLUDE)
if(LPCHECK_MUJOCO AND LPCHECK_MUJOCO_ROOT)
  install(DIRECTORY ${LPCHECK_MUJOCO_ROOT}/lib/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/lpcheck)
  install(DIRECTORY ${LPCHECK_MUJOCO_ROOT}/licenses TYPE DOC OPTIONAL)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${LPCHECK_MUJOCO_ROOT}/lib)
endif()

if(NOT CMAKE_CROSSCOMPILING AND NOT LPCHECK_SANITIZE)
  add_custom_command(OUTPUT lpcheck.bash lpcheck.fish DEPENDS lpcheck
    COMMAND lpcheck completion bash > lpcheck.bash
    COMMAND lpcheck completion fish > lpcheck.fish)
  add_custom_target(completions ALL DEPENDS lpcheck.bash lpcheck.fish)
  install(FILES ${PROJECT_BINARY_DIR}/lpcheck.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME lpcheck)
  install(FILES ${PROJECT_BINARY_DIR}/lpcheck.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "lpcheck maintainers")
set(CPACK_PACKAGE_DESCRIPTION "lpcheck extracts rules over a robot's state from each neuron of a policy, and checks them
with Z3. This package has the command, the C++ library and the manual.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
