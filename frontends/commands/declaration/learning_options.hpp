#pragma once

#include <optional>
#include <string>

#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/workflows/learning.hpp"

namespace lpcheck {

/// A policy to learn from as the first argument, and where its steps come from.
class LearningOptions {
 public:
  /// How many of a simulator and a trace a command takes.
  enum class Sources : std::uint8_t { kJustOne, kOneOrBoth, kAny };

  void declare(Options& options, std::string policy_help);
  /// The simulator is that of `env`, or else the policy's own task, unless a trace is given in its place.
  void fill(LearningRequest& request, Sources wanted = Sources::kJustOne) const;

  PolicyOption policy;

 private:
  EnvironmentRequest environment_;
  TraceSource trace_;
  std::optional<std::size_t> episodes_;
  std::uint64_t seed_ = 0;
};

}  // namespace lpcheck
