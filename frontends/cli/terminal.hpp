#pragma once

#include <string>
#include <string_view>

#include "frontends/jobs/declaration/job.hpp"

namespace lpcheck::cli {

/// Results go to standard output. A failure to write them is an InputError, so that it cannot end in a pass.
void emit(std::string_view text);
/// To standard error.
void tell(std::string_view text);
/// Prints to the process's own streams.
Console terminal_console(const std::string& format);

}  // namespace lpcheck::cli
