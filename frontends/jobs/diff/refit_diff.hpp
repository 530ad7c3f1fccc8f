#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/inputs/analysis.hpp"
#include "frontends/render/json.hpp"
#include "lib/difference/refit_noise.hpp"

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

/// Neurons are matched by name. `new_trace` need not be given.
RefitDiff diff_on_traces(const ProgramFile& before, const ProgramFile& after, const TraceSource& trace,
                         const TraceSource& new_trace);

std::string verdict_sentence(const RefitDiff& diff);
std::string to_text(const RefitDiff& diff);
Json to_json(const RefitDiff& diff);

}  // namespace lpcheck
