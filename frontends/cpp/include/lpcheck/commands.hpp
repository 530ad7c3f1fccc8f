#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "lpcheck/environment.hpp"
#include "lpcheck/jobs.hpp"

namespace lpcheck::api {

/// One option of a command. A flag takes a bool, and a list is one string with commas. Where the command line takes the
/// path of a program, a trace or a policy, or the name of a task to learn in, the object will do too.
struct Argument {
  /// The flag without its dashes in front, as `max-depth` or `max_depth`; or an argument's name in lower case, as
  /// `program`. One that may repeat on the command line may repeat here.
  std::string name;
  std::variant<bool, std::int64_t, std::uint64_t, double, std::string, Program, Trace, Network, Environment> value;
};

/// Runs any command with any of its options, as in `run_command("reduce", {{"program", program}, {"digits", 2}})`.
/// The result has every format at once, so there is no `format` option. Bad input throws an Error.
LPCHECK_PUBLIC Result run_command(const std::string& command, const std::vector<Argument>& arguments);
/// The same, with `progress` told on the calling thread of each round of a long command, such as `repair`.
LPCHECK_PUBLIC Result run_command(const std::string& command, const std::vector<Argument>& arguments,
                                  const std::function<void(const std::string& line)>& progress);

}  // namespace lpcheck::api
