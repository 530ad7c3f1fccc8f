#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/interpret/dataset.hpp"

namespace lpcheck {

/// A few behaviours that sum up a wide layer. They describe its trace, and prove nothing.
struct Modes {
  /// A column, and how far its mean in the mode is from its mean overall, in standard deviations.
  struct Shift {
    std::string name;
    double deviations = 0;
  };
  struct Mode {
    /// At most four bounds. Every state satisfies the rule of exactly one mode.
    Formula rule;
    double share = 0;
    /// Those that are shifted most.
    std::vector<Shift> neurons;
    std::vector<Shift> actions;
    /// The other mode that most often follows it.
    std::optional<std::size_t> next;
  };

  /// The commonest first.
  std::vector<Mode> all;
  /// How often the responses alone tell the mode, on steps that the discriminant was not fitted on.
  double accuracy = 0;
};

/// Nothing if there are too few steps, or if no cut of the states tells the responses apart.
std::optional<Modes> find_modes(const Dataset& data);
void add_driven_actions(const Trace& trace, const std::vector<std::string>& actions, Modes& modes);

}  // namespace lpcheck
