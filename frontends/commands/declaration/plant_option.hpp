#pragma once

#include "frontends/binding/loop/reachability.hpp"
#include "frontends/commands/declaration/shared_options.hpp"

namespace lpcheck {

/// `--env`, `--plant` and `--horizon`, which limit a job to the states that a policy can reach.
class PlantOption {
 public:
  void declare(Options& options) {
    options.add("env", "ENV", request_.environment, "Only the states that can be reached in pendulum or cartpole");
    file_.declare(options, "plant", "PLANT.lp",
                  "The same for this file's plant and start; either replaces that of --env");
    options.add("horizon", "TIME", request_.horizon,
                "How long trajectories go, in seconds or steps (default: for ever)");
  }

  [[nodiscard]] PlantRequest load() const {
    PlantRequest request = request_;
    if (file_.given()) request.file = file_.load_with_or_without_neurons();
    return request;
  }

 private:
  PlantRequest request_;
  ProgramOption file_;
};

}  // namespace lpcheck
