#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/trace/trace.hpp"
#include "solver/network/rule_inference.hpp"
#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

/// What the recorded states within the box show of a network and its program. A replay has confirmed each.
struct RecordedFindings {
  std::optional<Point> conflict;
  std::string conflict_place;
  /// By neuron, a state at which no `when` line covers its response.
  std::map<std::string, Point> uncovered;
  std::set<RuleNumber> inferred;
};

/// The responses of a neuron that none of its `when` lines covers.
Formula is_uncovered(const Neuron& neuron);

/// Gives each clash that a recorded state infers that state as its witness. A robot's states fill next to none of a
/// large box, so a search would seldom find them.
RecordedFindings try_recorded_states(RuleJudge& judge, const NetworkProblem& problem, const NetworkSearch& search,
                                     const Trace& trace, const Deadline& deadline, std::vector<RuleInference>& clashes);

}  // namespace lpcheck
