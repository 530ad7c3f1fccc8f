#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/difference/refit_noise.hpp"
#include "lib/logic/program_file.hpp"
#include "lib/support/status.hpp"

/// Two programs compared on traces, which tells a real change from the noise of refitting.
namespace lpcheck {

struct NeuronChange {
  enum class Kind : std::uint8_t { kWithinNoise, kChanged, kAdded, kRemoved };

  std::string name;
  Kind kind = Kind::kWithinNoise;
  /// On the old program's trace.
  std::optional<RuleChange> rules;
  /// If each program has a trace.
  std::optional<MeasuredChange> response;
};

struct RefitDiff {
  /// Passes when no neuron has changed by more than noise, been added or been removed.
  Status status = Status::kPass;
  ProgramFile before;
  ProgramFile after;
  /// One, or the old program's and the new one's.
  std::vector<std::string> traces;
  bool same_states = false;
  std::vector<NeuronChange> neurons;
  std::vector<std::string> notes;
};

/// What a comparison reads of a trace. Neurons are matched by name.
struct RefitColumns {
  std::vector<std::string> states;
  std::vector<std::string> neurons;
};

/// It is an InputError if the programs cannot be compared by refitting.
RefitColumns refit_columns(const ProgramFile& before, const ProgramFile& after);
/// `new_data`, the new program's own steps, may be null.
RefitDiff compare_by_refits(const ProgramFile& before, const ProgramFile& after, const Dataset& data,
                            const Dataset* new_data);

}  // namespace lpcheck
