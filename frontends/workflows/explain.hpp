#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontends/binding/binder.hpp"
#include "lib/effects/drivers.hpp"
#include "solver/programs/analysis.hpp"
#include "solver/programs/explainer.hpp"

namespace lpcheck {

struct ExplainRequest {
  /// Both as `name=number,name=number`.
  std::optional<std::string> responses;
  std::optional<std::string> state;
  bool resolve = false;
  bool prove_best = false;
  SolverOptions solver;
  /// Also says which neurons drive its action. From a state, it gives the responses that are not given.
  std::optional<NetworkRequest> network;

  /// Nothing if conflicts are to stand.
  [[nodiscard]] std::optional<ResolveEffort> effort() const {
    if (!resolve) return std::nullopt;
    return prove_best ? ResolveEffort::kUntilProved : ResolveEffort::kBounded;
  }
};

struct ExplainResult {
  struct NeuronView {
    std::size_t neuron;
    std::optional<Rational> response;
    std::optional<std::size_t> inferred;  ///< nothing for an uncovered response
    std::vector<std::size_t> holding;     ///< the rules that the state satisfies
  };

  ProgramFile file;
  std::vector<std::optional<Formula>> reduced;  ///< by rule number
  std::optional<Point> state;
  bool in_domain = true;
  std::vector<NeuronView> neurons;
  /// Of the inferred rules; from a state alone, of the rules that hold.
  Explanation explanation;
  /// The rules of the conflict that the state breaks.
  RuleSet culprits;
  /// The inferred rules that the state breaks.
  RuleSet broken;
  bool weighted_by_precision = false;
  // With a network.
  std::optional<Binding> binding;
  std::optional<DrivenAction> driven;
};

ExplainResult explain(const ProgramFile& file, const ExplainRequest& request);

}  // namespace lpcheck
