#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/logic/program.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// A bounded, uniform sample of a trace: the steps with the least keys. A key is a hash of a step's state and its place
/// in its episode, so the sample does not depend on how the trace is cut into batches or shards, or on what its
/// episodes are called. A step that several episodes repeat exactly is sampled with its copies, which errs towards a
/// higher joint share.
struct SampledSteps {
  struct Step {
    std::uint64_t key = 0;
    std::vector<double> values;

    bool operator<(const Step& other) const { return key != other.key ? key < other.key : values < other.values; }
  };

  /// The neurons, and then the states.
  std::vector<std::string> columns;
  /// In order once settle() has been called. Until then it may hold more than the sample.
  std::vector<Step> steps;
  /// No step with a greater key can be in the sample.
  std::uint64_t greatest_key = UINT64_MAX;

  /// Offers a batch's rows from `begin` up to `end`. They follow `earlier` steps of their episode.
  void offer(const Batch& batch, const std::vector<std::uint64_t>& state_hashes, const EpisodeRun& rows,
             std::uint64_t earlier);
  void settle();
  /// It is settled afterwards.
  void merge(SampledSteps other);
};

/// For each row of the batch, a hash of its columns from `first_state` on.
std::vector<std::uint64_t> hash_states(const Batch& batch, std::size_t first_state);

/// Over all pairs of different sampled steps, how often the joint program of one holds the state of the other.
std::optional<double> joint_share(const Program& program, const SampledSteps& sample);

/// The standard deviation of a sum of states; nothing without a sample.
std::optional<double> spread_of(const Linear& sum, const SampledSteps& sample);

}  // namespace lpcheck
