#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/recording.hpp"
#include "lib/metrics/bootstrap.hpp"

namespace lpcheck {

struct AblateRequest {
  EpisodePlan plan;
  /// Comma-separated sets of neurons to silence together. With none, each neuron is silenced in turn.
  std::vector<std::string> sets;
  /// Holds a neuron at its mean response in the intact policy's episodes, not at zero.
  bool at_mean = false;
  /// The rules to show. By default they are extracted from the intact policy's episodes.
  std::optional<ProgramFile> program;
  std::optional<double> timeout;
  /// Also keeps where the robot goes in the first episode. The task must have a route.
  bool paths = false;
};

struct AblateResult {
  struct Path {
    std::vector<Place> points;
    /// Whether it reached the end of the route.
    bool arrived = false;
  };
  struct Ablation {
    std::vector<std::string> neurons;
    std::vector<double> held_at;
    Estimate mean_return;
    /// From the intact policy, over the same starts.
    Estimate change;
    std::size_t failures = 0;
    Path path;
  };

  Binding binding;
  std::string task;
  std::size_t episodes = 0;
  bool at_mean = false;
  Estimate intact_return;
  std::vector<Ablation> ablations;
  /// With its rules reduced.
  Program program;
  Route route;
  Path intact_path;
  /// Nothing unless the task tells of failures.
  std::optional<std::size_t> intact_failures;
};

AblateResult ablate(const PolicyFile& file, const Task& task, const AblateRequest& request);

}  // namespace lpcheck
