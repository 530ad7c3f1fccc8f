#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// What a calibrated program promises of new episodes.
struct AlarmPromise {
  /// One less the coverage: the mean, over episodes, of the share of steps that alarm.
  double rate = 0;
  std::optional<double> calibration_episodes;
  /// The steps in a block, if blocks stood in for episodes.
  std::optional<std::uint64_t> block_steps;
};

/// Nothing for a program that is not calibrated. Meta out of range is an InputError that names `file`.
std::optional<AlarmPromise> alarm_promise(const Program& program, std::string_view file);

/// How often a robot that has not changed may reach the limit.
inline constexpr double kFalseFailureChance = 0.05;

/// The least mean share of alarms that chance does not explain in this many episodes; nothing if it explains any.
std::optional<double> alarm_limit(const AlarmPromise& promise, std::uint64_t episodes);

}  // namespace lpcheck
