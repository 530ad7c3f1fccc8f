#pragma once

#include <cstdint>
#include <vector>

#include "frontends/formats/stored/policy_file.hpp"
#include "frontends/formats/stored/program_file.hpp"
#include "lib/train/rollout.hpp"

namespace lpcheck {

/// What a policy's camera sees while each rule holds.
struct Gallery {
  /// Of the images, which are the camera's own unless those are too large for a page.
  CameraSize size;
  /// Each as levels, in the order of an observation.
  std::vector<std::vector<std::uint8_t>> images;
  /// By rule: the images of the steps, among those where it holds, at the quartiles of its neuron's response. A rule
  /// that never holds has none.
  std::vector<std::vector<std::size_t>> typical;
  std::size_t episodes = 0;
};

/// Runs the policy, since a trace holds no images. The task must have a camera; a program over other neurons or
/// states is an InputError.
Gallery typical_frames(const ProgramFile& program, const PolicyFile& file, const Task& task, std::uint64_t seed);

}  // namespace lpcheck
