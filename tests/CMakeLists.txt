find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_program(LPCHECK_PYTHON python3 HINTS /usr/bin DOC "A Python with pytest, scikit-learn, z3py, onnx and selenium")

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(unit_tests PRIVATE LPCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE lpcheck_reports lpcheck_warnings GTest::gmock_main rapidcheck
                      nlohmann_json::nlohmann_json Eigen3::Eigen)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h>)

include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
add_test(NAME readers_without_vector_instructions COMMAND unit_tests --gtest_filter=Csv*:Bits*:Predicates*)
set_tests_properties(readers_without_vector_instructions PROPERTIES ENVIRONMENT LPCHECK_PORTABLE=1)

file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(path ${command_tests})
  get_filename_component(name ${path} NAME_WE)
  add_test(NAME cli.${name} COMMAND ${LPCHECK_PYTHON} -B -m pytest -q -p no:cacheprovider ${path})
  set_tests_properties(cli.${name} PROPERTIES ENVIRONMENT LPCHECK=$<TARGET_FILE:lpcheck>)
endforeach()
