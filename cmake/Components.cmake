# lpcheck_component(DIR [NAME name] [HOT|COLD] [OBJECTS] [PUBLIC dep...] [PRIVATE dep...]) makes the library
# lpcheck_<name>. The name is by default the last part of DIR.
#
# Its include directory holds a link to DIR and nothing else, so a header of a component that is not among
# its dependencies cannot be found: the compiler enforces the direction of dependencies.
# HOT code is compiled with -O3, and COLD code, where a job spends next to no time, with -O1.
# With OBJECTS, all of it goes into whatever links it, used there or not.
function(lpcheck_component directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOT;COLD;OBJECTS" NAME "PUBLIC;PRIVATE")
  get_filename_component(name ${directory} NAME)
  if(arg_NAME)
    set(name ${arg_NAME})
  endif()
  get_filename_component(parent ${directory} DIRECTORY)
  set(view ${PROJECT_BINARY_DIR}/views/${name})
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${view}/${directory} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/*.cpp)
  if(arg_OBJECTS)
    add_library(lpcheck_${name} OBJECT ${sources})
  else()
    add_library(lpcheck_${name} STATIC ${sources})
  endif()
  target_include_directories(lpcheck_${name} PUBLIC ${view})
  target_link_libraries(lpcheck_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE} lpcheck_warnings)
  if(arg_HOT AND LPCHECK_SANITIZE)
    # These checks of every pointer multiply the time to compile Eigen's templates. ASan still sees each bad access.
    target_compile_options(lpcheck_${name} PRIVATE -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
  elseif((LPCHECK_SANITIZE AND NOT LPCHECK_FUZZ AND directory MATCHES "^(frontends|grammar|solver)")
         OR (arg_COLD AND (LPCHECK_SANITIZE OR LPCHECK_SANITIZE_THREADS)))
    # Under the sanitizers, optimising these takes longer than their tests do.
    target_compile_options(lpcheck_${name} PRIVATE -O0)
  elseif(arg_HOT AND NOT LPCHECK_SANITIZE_THREADS)
    target_compile_options(lpcheck_${name} PRIVATE $<$<CONFIG:Release>:-O3>)
  elseif(arg_COLD)
    target_compile_options(lpcheck_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  foreach(source ${sources})
    file(STRINGS ${source} includes_itself REGEX "^#include <hwy/foreach_target")
    if(includes_itself)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  foreach(edited ${LPCHECK_EDITED})
    set_source_files_properties(${PROJECT_SOURCE_DIR}/${edited} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
  set_property(GLOBAL PROPERTY LPCHECK_LIBRARY_OF_${directory} lpcheck_${name})
endfunction()

# The generated headers, which clang-tidy needs.
add_custom_target(lpcheck_generated)

# lpcheck_schemas(TARGET PROTO...) compiles Protocol Buffers schemas for TARGET's own use.
function(lpcheck_schemas target)
  set(output ${PROJECT_BINARY_DIR}/schemas)
  file(MAKE_DIRECTORY ${output})
  add_library(${target}_schemas STATIC)
  set_target_properties(${target}_schemas PROPERTIES UNITY_BUILD OFF) # generated files reuse their names
  foreach(schema ${ARGN})
    string(REGEX REPLACE "\\.proto$" ".pb" stem ${output}/${schema})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc --cpp_out=${output} -I ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/${schema}
      DEPENDS ${PROJECT_SOURCE_DIR}/${schema})
    target_sources(${target}_schemas PRIVATE ${stem}.cc)
  endforeach()
  target_compile_options(${target}_schemas PRIVATE $<$<CONFIG:Release>:-O1>)
  target_include_directories(${target}_schemas SYSTEM PUBLIC ${output})
  target_link_libraries(${target}_schemas PUBLIC protobuf::libprotobuf)
  target_link_libraries(${target} PRIVATE ${target}_schemas)
  add_dependencies(lpcheck_generated ${target}_schemas)
endfunction()

# lpcheck_embed(TARGET HEADER FILE...) writes HEADER, in which each text file is a string: a/b.js is assets::b_js.
function(lpcheck_embed target header)
  set(text "#pragma once\n\nnamespace lpcheck::assets {\n")
  foreach(path ${ARGN})
    get_filename_component(name ${path} NAME)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${PROJECT_SOURCE_DIR}/${path} content)
    string(APPEND text "inline constexpr const char* ${name} = R\"asset(${content})asset\";\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  endforeach()
  set(output ${PROJECT_BINARY_DIR}/embedded)
  file(WRITE ${output}/${header}.new "${text}}\n")
  configure_file(${output}/${header}.new ${output}/${header} COPYONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${output})
endfunction()
