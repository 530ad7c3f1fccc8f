#pragma once

#include <string>
#include <vector>

#include "grammar/parser.hpp"
#include "lib/interpret/modes.hpp"

/// A program keeps its modes as text in `meta` lines, which no verdict reads.
namespace lpcheck {

/// As `mode[2]`.
std::string mode_name(std::size_t mode);

void store_modes(const Modes& modes, Program& program);
/// A row for each: its name, share, rule, neurons, actions and follower. None if the program has no modes.
std::vector<std::vector<std::string>> stored_mode_rows(const Program& program);
struct StoredMode {
  Formula rule;
  /// Of the steps that it was found in.
  double share = 0;
};
std::vector<StoredMode> stored_modes(const Program& program);
/// As parse_query(), where `mode[2]` also stands for the rule of a mode.
Query parse_with_modes(std::string_view text, const Program& program, std::string_view origin,
                       std::span<const std::string> extra_variables);

}  // namespace lpcheck
