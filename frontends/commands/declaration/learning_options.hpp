#pragma once

#include <optional>
#include <string>

#include "frontends/commands/declaration/shared_options.hpp"

namespace lpcheck {

/// A policy to learn from as the first argument, and where its steps come from.
class LearningOptions {
 public:
  void declare(Options& options, std::string policy_help);
  /// That of `env`, or else the policy's own task. Nothing if a trace is given in its place.
  [[nodiscard]] std::optional<Simulator> simulator_for(const PolicyFile& file) const;

  PolicyOption policy;
  TraceSource trace;
  std::optional<std::size_t> episodes;
  std::uint64_t seed = 0;

 private:
  std::optional<Argument> environment_;
  std::optional<std::string> model_;
};

}  // namespace lpcheck
