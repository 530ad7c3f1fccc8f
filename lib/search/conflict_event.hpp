#pragma once

#include <mutex>
#include <vector>

#include "lib/interpret/judge.hpp"
#include "lib/search/event.hpp"

namespace lpcheck {

/// The responses that none of the neuron's `when` lines covers.
std::vector<Interval> uncovered_responses(const Neuron& neuron);

/// The states, among those that satisfy `domain`, at which the rules that the network's responses infer conflict. As on
/// a trace, an uncovered response infers nothing. The judge must outlive it, and be left alone while it is assessed.
class ConflictEvent : public Event {
 public:
  ConflictEvent(const Network& network, const Program& program, const Formula& domain, ConflictJudge& judge);

  [[nodiscard]] const std::vector<ValueId>& watched() const override { return watched_; }
  [[nodiscard]] Assessment assess(Bounder& bounder, std::vector<Objective>& open) const override;
  void partition(Bounder& bounder, const Polytope& part, const CellVisitor& visit) const override;

 private:
  struct Inference {
    Window responses;
    RuleNumber rule;
  };
  /// For each neuron, its inferences that a box's bounds leave possible.
  using Options = std::vector<std::span<const Inference>>;

  [[nodiscard]] Verdict together(RuleNumber a, RuleNumber b) const {
    return a == kNoRule || b == kNoRule ? Verdict::kSat : pairs_[a * rules_ + b];
  }
  [[nodiscard]] Truth conflicts(const Options& options) const;
  [[nodiscard]] bool may_clash(const Options& options, std::size_t neuron) const;
  struct Search;
  void search(const Options& options, std::size_t neuron, Search& state) const;
  /// The neurons that may infer more than one rule in a box, with what is known of their responses.
  struct Undecided {
    std::size_t neuron;
    SumBounds response;
  };
  [[nodiscard]] std::vector<Undecided> narrow_options(Bounder& bounder, Options& options) const;
  void cut_by(const Undecided& pivot, Options& options, Assessment& conflict) const;
  void cut_by_all(std::span<const Undecided> pivots, Options& options, const Polytope& part,
                  const CellVisitor& visit) const;

  FormulaEvent domain_;
  ConflictJudge& judge_;
  mutable std::mutex judge_in_use_;
  bool pairs_suffice_;
  std::size_t rules_;
  /// By two rule numbers; on the diagonal, each rule alone.
  std::vector<Verdict> pairs_;
  /// By neuron, in the order of the responses.
  std::vector<std::vector<Inference>> inferences_;
  std::vector<Weighted> responses_;
  std::vector<ValueId> watched_;
};

}  // namespace lpcheck
