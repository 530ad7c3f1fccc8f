cmake_minimum_required(VERSION 3.20)
project(control_loop CXX)

find_package(lpcheck 0.1 REQUIRED)
add_executable(control_loop control_loop.cpp)
target_link_libraries(control_loop PRIVATE lpcheck::lpcheck)
