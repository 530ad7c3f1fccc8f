#pragma once

#include "lib/train/simulator.hpp"
#include "lpcheck/environment.hpp"

namespace lpcheck::api {

/// The environment must outlive it.
Simulator simulator_of(const Environment& environment);

}  // namespace lpcheck::api
