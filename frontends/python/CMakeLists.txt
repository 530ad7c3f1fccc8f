# The Python package. In a wheel it comes with the command; otherwise it is laid out in the build directory.
if(LPCHECK_PYTHON AND NOT SKBUILD)
  set(Python_EXECUTABLE ${LPCHECK_PYTHON})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

# NO_EXTRAS leaves out link-time optimisation, which would gain nothing in so thin a layer.
pybind11_add_module(_core NO_EXTRAS module.cpp)
target_link_libraries(_core PRIVATE lpcheck_cpp lpcheck_warnings)
target_compile_options(_core PRIVATE -O1)
target_link_options(_core PRIVATE ${LPCHECK_HIDE_ARCHIVES})

# The commands' signatures for type checkers, from the same declarations as the functions themselves.
set(declarations ${CMAKE_CURRENT_SOURCE_DIR}/lpcheck/_declarations.py)
add_custom_command(TARGET _core POST_BUILD
  COMMAND Python::Interpreter -B ${declarations} $<TARGET_FILE_DIR:_core> $<TARGET_FILE_DIR:_core>/commands.pyi)
set_property(TARGET _core APPEND PROPERTY LINK_DEPENDS ${declarations})

if(SKBUILD)
  install(FILES $<TARGET_FILE_DIR:_core>/commands.pyi DESTINATION lpcheck)
  install(TARGETS _core DESTINATION lpcheck)
  install(TARGETS lpcheck DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  set(package ${PROJECT_BINARY_DIR}/python/lpcheck)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS lpcheck/*.py lpcheck/*.pyi lpcheck/py.typed)
  foreach(path ${modules})
    get_filename_component(name ${path} NAME)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
