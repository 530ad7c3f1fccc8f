#include "solver/verify/proved_program.hpp"

#include <fmt/format.h>
#include <filesystem>

#include "lib/support/text.hpp"

namespace lpcheck {

Program proved_program(const Program& original, const Scope& scope, const std::vector<NeuronBounds>& bounds) {
  Program program{.assumptions = original.assumptions};
  program.heading.comments_above = {
      fmt::format("# Proved of layer {} of {}, in real arithmetic:", quote(scope.binding.layer),
                  quote(std::filesystem::path(scope.binding.policy).filename().string())),
      "# within the domain, a response in a \"when\" interval comes only from states that satisfy its rule.",
      "# Rules of one neuron may overlap. A response that no state gives has no \"when\" line."};
  if (scope.memory) {
    const std::optional<std::size_t> steps = scope.memory->history;
    program.heading.comments_above.push_back(
        fmt::format("# It needs every state since the reset to be in the domain{}.",
                    steps ? ", and at most " + counted(*steps, "step") : ""));
  }
  for (const std::string& name : scope.states) program.states.push_back({name, scope.box.side(name)});
  for (std::size_t n = 0; n < bounds.size(); ++n) {
    const Neuron& source = original.neurons[n];
    Neuron neuron{source.name};
    for (std::size_t w = 0; w < source.whens.size(); ++w) {
      const std::optional<Box>& preimage = bounds[n].preimages[w];
      if (!preimage) continue;
      neuron.whens.push_back({source.whens[w].response, neuron.rules.size()});
      neuron.rules.push_back({std::to_string(neuron.rules.size()),
                              preimage->to_formula(scope.states, scope.box),
                              {{"replaces", source.rules[source.whens[w].rule].label}}});
    }
    if (neuron.rules.empty()) neuron.rules.push_back({"0", constant(true)});
    program.neurons.push_back(std::move(neuron));
  }
  return program;
}

}  // namespace lpcheck
