#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/inputs/network_problem.hpp"
#include "lib/policy/silencing.hpp"

/// What the jobs share that feed a trace's states through a policy again.
namespace lpcheck {

/// Throws an InputError unless a trace's states can drive the policy, and a recurrent one would see every step.
void require_replayable(const PolicyFile& file, const TraceSource& source);

/// The states that feed the policy, in order, if a flag, its task or the program's `state` lines say which they are.
/// With `--observation` alone it is an empty list. The trace, if there is one, resolves globs.
std::optional<std::vector<std::string>> stated_inputs(const NetworkRequest& network, const Program& program,
                                                      const Trace* trace);

/// By neuron of the program, its position in the layer. z3 is neuron 3 and an action such as a0 has none. Other names
/// are taken in order, if there are as many as the layer has.
std::vector<std::optional<std::size_t>> layer_positions(const ProgramFile& file, const Binding& binding);

/// Whether the action is the index of a choice, so that all other choices are equally far from it.
bool makes_choices(const Policy& policy);

/// The action as `record` writes it: clipped or chosen if the policy's task is known. `task` may be null.
std::vector<double> action_of(const Task* task, std::vector<double> output);

/// Keeps each episode's memory while a trace moves between episodes.
class EpisodeMemories {
 public:
  /// With `has_step`, the last column of each batch is the step's number.
  explicit EpisodeMemories(bool has_step) : has_step_(has_step) {}

  /// Puts the memory of the row's episode in place. It does nothing for a feed-forward policy.
  void recall(SilencedCopies& copies, const Batch& batch, std::size_t row, std::size_t episode);

 private:
  struct Course {
    std::vector<double> memory;
    std::optional<double> last_step;
  };

  void leave(std::size_t episode, std::span<const double> memory);

  bool has_step_;
  std::optional<std::size_t> current_;
  std::map<std::size_t, Course> courses_;
  /// The episodes whose memory is kept, the one left longest ago first.
  std::deque<std::size_t> kept_;
};

/// Counts the steps at which a trace's responses are not the network's.
class ResponseMismatches {
 public:
  /// `columns` says where each of the neurons stands in the batch.
  void compare(SilencedCopies& copies, const std::vector<NamedOutput>& neurons, const std::vector<std::size_t>& columns,
               const Batch& batch, std::size_t row);
  void merge(const ResponseMismatches& later);
  /// Adds a caution if there are any.
  void report_to(Binding& binding) const;

 private:
  std::uint64_t steps_ = 0;
  std::string first_;
};

}  // namespace lpcheck
