# The manual and its examples. The tutorial finds them from the command's own folder, at ../share/doc/lpcheck, so every
# kind of package and the build directory have them there.
set(manual_dir ${CMAKE_INSTALL_DOCDIR})
if(SKBUILD)
  set(manual_dir ${SKBUILD_DATA_DIR}/share/doc/lpcheck)
endif()
install(DIRECTORY docs examples DESTINATION ${manual_dir} PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION ${manual_dir})

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/doc/lpcheck)
foreach(folder docs examples)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/doc/lpcheck/${folder} SYMBOLIC)
endforeach()
