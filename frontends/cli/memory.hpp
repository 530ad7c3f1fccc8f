#pragma once

#include <exception>
#include <string_view>

/// How the command, which has its process to itself, manages memory and runs out of it.
namespace lpcheck::cli {

inline constexpr std::string_view kOutOfMemory = "lpcheck: error: out of memory; no file is left half written\n";

/// Also makes the failures that cannot be thrown, as in GMP or a destructor, end with that message and this code.
void take_over_memory(int exit_code);

/// Whether a thread could not be started, which is mostly for want of memory for its stack.
bool is_refused_thread(const std::exception& error);

}  // namespace lpcheck::cli
