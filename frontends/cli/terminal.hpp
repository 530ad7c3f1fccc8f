#pragma once

#include <string>
#include <string_view>

#include "frontends/commands/declaration/job.hpp"

namespace lpcheck::cli {

/// Results go to standard output. A failure to write them is an InputError, so that it cannot end in a pass.
void emit(std::string_view text);
/// Lets an emit() that is under way finish, unless its reader has stalled, and holds back all later ones. For a process
/// that is about to end.
void stop_emitting();
/// To standard error.
void tell(std::string_view text);
/// Whether standard output and standard error lead to the same place, such as one terminal.
bool streams_are_one();
/// Prints to the process's own streams.
Console terminal_console(const std::string& format);

}  // namespace lpcheck::cli
