# cmake -P CommandsApart.cmake fails if one command includes another's header.
#
# A target for each command would do the same, but each would then parse the same slow headers again.
get_filename_component(root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
file(GLOB_RECURSE files RELATIVE ${root} ${root}/frontends/commands/*/*.?pp)
foreach(file ${files})
  string(REGEX MATCH "^frontends/commands/[^/]+/" own ${file})
  file(STRINGS ${root}/${file} lines REGEX "^#include [\"<](frontends/commands/|\\.\\./)")
  list(FILTER lines EXCLUDE REGEX "\"(${own}|frontends/commands/declaration/)[^.]+\\.hpp\"")
  if(lines)
    message(SEND_ERROR "${file}: ${lines}: a command may include only its own headers and those of declaration/. "
                       "Move what is shared to frontends/workflows or frontends/report.")
  endif()
endforeach()
