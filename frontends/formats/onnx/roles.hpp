#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/onnx/wiring.hpp"
#include "lib/policy/binding.hpp"

/// What a model's inputs and outputs are for. ONNX does not say, so it is worked out from names and wiring. Each
/// function notes in the binding what it had to guess.
namespace lpcheck {

struct MemoryPair {
  OnnxPort input;
  /// Feeds the input at the next step.
  std::string output;
  /// Why it is taken for memory, if that is a guess.
  std::string weak_evidence;
};

/// Those of `--memory`; or else those for which names or wiring give evidence. Equal shapes alone are none.
/// `observations` and `action` are what the user has named as such.
std::vector<MemoryPair> find_memory(const OnnxWiring& wiring, const BindingOptions& options,
                                    const std::vector<std::string>& observations,
                                    const std::optional<std::string>& action);

/// Whether the names are the same but for their direction, as h_in and h_out are.
bool names_match(const OnnxPort& input, const OnnxPort& output);

/// The output that an observation would take if it were memory after all, where there is a hint of that.
std::optional<std::string> possible_feedback(const OnnxWiring& wiring, const OnnxPort& input,
                                             const std::vector<OnnxPort>& spare_outputs, const std::string& action);

/// Among the outputs that are not memory. A critic, a standard deviation or a log-probability is never chosen.
std::string choose_action(const OnnxWiring& wiring, const std::vector<OnnxPort>& outputs, Binding& binding);

/// Whether the tensor is a tanh's output, or a part of one.
bool is_squashed(const OnnxWiring& wiring, const std::string& tensor);

}  // namespace lpcheck
