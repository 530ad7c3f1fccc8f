#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lib/logic/program.hpp"

/// `observe EXPRESSION, ...`: the network's inputs in terms of the states.
namespace lpcheck {

struct ObserveLine {
  /// As parse_observation() takes them.
  std::string expressions;
  std::size_t inputs = 0;
  std::size_t line = 0;
};

/// Nothing if the program has no such line. `file` names it in errors.
std::optional<ObserveLine> read_observe(const Program& program, std::string_view file);
void check_observe(const Program& program, std::string_view file);

}  // namespace lpcheck
