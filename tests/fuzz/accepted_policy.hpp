#pragma once

#include "lib/policy/policy.hpp"

namespace lpcheck::fuzz {

/// Whatever a reader accepts must be safe to run.
inline std::vector<double> run_accepted(const Policy& accepted) {
  Actor actor(accepted, 1);
  actor.observe(0, std::vector(accepted.graph.inputs(), 0.5));
  actor.step();
  actor.step();
  return actor.responses(0);
}

}  // namespace lpcheck::fuzz
