#pragma once

#include <string>
#include <vector>
#include "lib/interpret/modes.hpp"
#include "lib/logic/program.hpp"

/// A program keeps its modes as text in `meta` lines, which no verdict reads.
namespace lpcheck {

/// As `mode[2]`.
std::string mode_name(std::size_t mode);

void store_modes(const Modes& modes, Program& program);
/// A row for each: its name, share, rule, neurons, actions and follower. None if the program has no modes.
std::vector<std::vector<std::string>> stored_mode_rows(const Program& program);
/// With one more neuron, `mode`, whose rules are the modes, so that a formula can name them as it names any rule.
Program with_modes_as_rules(Program program);

}  // namespace lpcheck
