#pragma once

#include <optional>

#include "lib/scenario/scenario.hpp"

namespace lpcheck {

/// The largest part of the space that a few bounds with short numbers give, and in which at most `rate` of the runs
/// failed. The runs are uniform over the whole. It fits them, so its own rate must be measured on others.
std::optional<ScenarioSpace> fit_envelope(const ScenarioSpace& space, std::span<const JudgedRun> runs, double rate);

/// As a share of the whole.
double volume_of(const ScenarioSpace& part, const ScenarioSpace& whole);

/// The positions of the parameters that vary, by how much of the margin's variance each explains.
std::vector<std::size_t> by_influence(const ScenarioSpace& space, std::span<const JudgedRun> runs);

}  // namespace lpcheck
