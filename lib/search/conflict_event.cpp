#include "lib/search/conflict_event.hpp"

namespace lpcheck {
namespace {

/// Where more neurons than this are undecided, no single one settles anything.
constexpr std::size_t kMostPivots = 6;
/// The partial joint programs tried in one box, beyond one for each neuron, before it is left undecided.
constexpr std::size_t kMostTries = 64;

using ResponseParts = std::vector<std::pair<Interval, RuleNumber>>;

/// If a response is a ReLU, gives its operand, and changes the parts to that one's values. No relaxation then blurs a
/// threshold near zero, where rules often have one.
ValueId before_relu(const Graph& graph, ValueId response, ResponseParts& parts) {
  const Slot slot = graph.slot_of(response);
  const GraphNode& node = graph.nodes()[slot.node];
  if (node.op != Operator::kRelu) return response;
  const Interval possible = Interval::where(Relation::kGreaterEqual, 0);
  std::erase_if(parts, [&](const auto& part) { return !part.first.meets(possible); });
  parts.front().first.low.reset();
  return graph.value_of({node.operands[0], slot.index});
}

}  // namespace

std::vector<Interval> uncovered_responses(const Neuron& neuron) {
  std::vector<Interval> covered;
  for (const When& when : neuron.whens) covered.push_back(when.response);
  std::ranges::sort(covered, starts_before);
  const auto other_side = [](const Bound& end) { return Bound{end.value, !end.closed}; };
  std::vector<Interval> gaps;
  Interval rest;
  for (const Interval& interval : covered) {
    if (interval.low) gaps.push_back({rest.low, other_side(*interval.low)});
    if (interval.high) rest.low = other_side(*interval.high);
  }
  if (covered.empty() || covered.back().high) gaps.push_back(rest);
  std::erase_if(gaps, [](const Interval& gap) { return gap.empty(); });
  return gaps;
}

ConflictEvent::ConflictEvent(const Network& network, const Program& program, const Formula& domain,
                             ConflictJudge& judge)
    : domain_(network, domain),
      judge_(judge),
      pairs_suffice_(judge.joint_checks() == ConflictJudge::JointChecks::kNone),
      rules_(judge.pairs().alone.size()),
      pairs_(rules_ * rules_, Verdict::kSat) {
  const PairVerdicts& verdicts = judge.pairs();
  for (std::size_t rule = 0; rule < rules_; ++rule) pairs_[rule * rules_ + rule] = verdicts.alone[rule];
  for (const auto& [a, b] : verdicts.conflicting) pairs_[a * rules_ + b] = pairs_[b * rules_ + a] = Verdict::kUnsat;
  for (const auto& [a, b] : verdicts.unknown) pairs_[a * rules_ + b] = pairs_[b * rules_ + a] = Verdict::kUnknown;

  const Interpreter numbering(program);
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    ResponseParts parts;
    for (const When& when : neuron.whens) parts.emplace_back(when.response, numbering.first_rule(n) + when.rule);
    for (const Interval& gap : uncovered_responses(neuron)) parts.emplace_back(gap, kNoRule);
    std::ranges::sort(parts, starts_before, [](const auto& part) { return part.first; });
    const ValueId response = before_relu(network.graph, network.names.at(neuron.name), parts);
    std::vector<Inference>& inferences = inferences_.emplace_back();
    for (const auto& [responses, rule] : parts) inferences.push_back({Window(responses), rule});
    watched_.push_back(responses_.emplace_back(Weighted{response}).value);
  }
  watched_.insert(watched_.end(), domain_.watched().begin(), domain_.watched().end());
}

bool ConflictEvent::may_clash(const Options& options, std::size_t neuron) const {
  for (const Inference& own : options[neuron]) {
    if (together(own.rule, own.rule) != Verdict::kSat) return true;
    for (std::size_t other = 0; other < options.size(); ++other) {
      const auto clashes = [&](const Inference& theirs) { return together(own.rule, theirs.rule) != Verdict::kSat; };
      if (other != neuron && std::ranges::any_of(options[other], clashes)) return true;
    }
  }
  return false;
}

struct ConflictEvent::Search {
  RuleSet chosen;
  std::size_t tries_left = 0;
  bool may_conflict = false;
  bool may_agree = false;
};

/// Tries the joint programs until some have been seen of both kinds.
void ConflictEvent::search(const Options& options, std::size_t neuron, Search& state) const {
  if (neuron == options.size()) {
    Verdict verdict = Verdict::kSat;
    if (!pairs_suffice_) {
      RuleSet rules = state.chosen;
      std::erase(rules, kNoRule);
      const std::scoped_lock lock(judge_in_use_);
      verdict = judge_.decide(rules);
    }
    state.may_conflict = state.may_conflict || verdict != Verdict::kSat;
    state.may_agree = state.may_agree || verdict != Verdict::kUnsat;
    return;
  }
  for (const Inference& inference : options[neuron]) {
    if (state.tries_left == 0) state.may_conflict = state.may_agree = true;
    if (state.may_agree && (state.may_conflict || pairs_suffice_)) return;
    --state.tries_left;
    state.chosen.push_back(inference.rule);
    const auto excludes = [&](RuleNumber rule) { return together(rule, inference.rule) == Verdict::kUnsat; };
    if (std::ranges::none_of(state.chosen, excludes)) search(options, neuron + 1, state);
    state.chosen.pop_back();
  }
}

Truth ConflictEvent::conflicts(const Options& options) const {
  Search state{.tries_left = options.size() + kMostTries};
  for (std::size_t n = 0; n < options.size() && !state.may_conflict; ++n) state.may_conflict = may_clash(options, n);
  if (!state.may_conflict && pairs_suffice_) return Truth::kNowhere;
  for (std::size_t a = 0; a < options.size(); ++a) {
    for (std::size_t b = a; b < options.size() && options[a].size() == 1; ++b) {
      if (options[b].size() == 1 && together(options[a][0].rule, options[b][0].rule) == Verdict::kUnsat)
        return Truth::kEverywhere;
    }
  }
  state.chosen.reserve(options.size());
  search(options, 0, state);
  return !state.may_agree ? Truth::kEverywhere : state.may_conflict ? Truth::kUndecided : Truth::kNowhere;
}

/// Cuts the box by one neuron's response, and adds the parts in which that settles the matter to the assessment.
void ConflictEvent::cut_by(const Undecided& pivot, Options& options, Assessment& conflict) const {
  const std::span<const Inference> all = options[pivot.neuron];
  double conflicting = 0;
  double agreeing = 0;
  for (const Inference& inference : all) {
    options[pivot.neuron] = {&inference, 1};
    const Truth truth = conflicts(options);
    if (truth == Truth::kUndecided) continue;
    (truth == Truth::kEverywhere ? conflicting : agreeing) += pivot.response.share_in(inference.responses);
    if (std::optional<HalfSpace> states = pivot.response.half_space_in(inference.responses))
      conflict.settled.push_back({std::move(*states), truth == Truth::kEverywhere});
  }
  options[pivot.neuron] = all;
  conflict.share =
      conflict.share.within(Enclosure{conflicting, 1 - agreeing}.widened(kRounding * static_cast<double>(all.size())));
}

/// Cuts a part of the box by one response after another, until the matter is settled in each cell.
void ConflictEvent::cut_by_all(std::span<const Undecided> pivots, Options& options, const Polytope& part,
                               const CellVisitor& visit) const {
  if (const Truth truth = conflicts(options); truth != Truth::kUndecided)
    return visit(part, truth == Truth::kEverywhere);
  while (!pivots.empty() && pairs_suffice_ && !may_clash(options, pivots.front().neuron)) pivots = pivots.subspan(1);
  if (pivots.empty()) return;
  const auto& [neuron, response] = pivots.front();
  const std::span<const Inference> all = options[neuron];
  for (const Inference& inference : all) {
    const Polytope cell = response.part_in(inference.responses, part);
    options[neuron] = {&inference, 1};
    if (!cell.empty()) cut_by_all(pivots.subspan(1), options, cell, visit);
  }
  options[neuron] = all;
}

std::vector<ConflictEvent::Undecided> ConflictEvent::narrow_options(Bounder& bounder, Options& options) const {
  const auto possible = [](std::span<const Inference> all, Enclosure response) {
    while (all.size() > 1 && all.front().responses.misses(response)) all = all.subspan(1);
    while (all.size() > 1 && all.back().responses.misses(response)) all = all.first(all.size() - 1);
    return all;
  };
  options.resize(inferences_.size());
  std::vector<std::size_t> unsettled;
  std::vector<std::span<const Weighted>> sums;
  for (std::size_t n = 0; n < options.size(); ++n) {
    options[n] = possible(inferences_[n], bounder.range(responses_[n].value));
    if (options[n].size() == 1) continue;
    unsettled.push_back(n);
    sums.emplace_back(&responses_[n], 1);
  }
  std::vector<SumBounds> bounds = SumBounds::of(bounder, sums);
  std::vector<Undecided> undecided;
  for (std::size_t i = 0; i < unsettled.size(); ++i) {
    const std::size_t n = unsettled[i];
    options[n] = possible(options[n], bounds[i].range());
    if (options[n].size() > 1) undecided.push_back({n, std::move(bounds[i])});
  }
  return undecided;
}

Assessment ConflictEvent::assess(Bounder& bounder, std::vector<Objective>& open) const {
  const std::size_t already_open = open.size();
  Assessment in_domain = domain_.assess(bounder, open);
  if (in_domain.truth == Truth::kNowhere) return in_domain;

  Options options;
  std::vector<Undecided> undecided = narrow_options(bounder, options);
  Assessment conflict{conflicts(options)};
  if (conflict.truth != Truth::kUndecided) {
    if (conflict.truth == Truth::kNowhere) open.resize(already_open);
    return in_domain.along_with(Assessment::of(conflict.truth == Truth::kEverywhere));
  }
  if (pairs_suffice_) std::erase_if(undecided, [&](const Undecided& one) { return !may_clash(options, one.neuron); });
  for (const Undecided& one : undecided) {
    open.push_back({{&responses_[one.neuron], 1}});
    if (undecided.size() <= kMostPivots) cut_by(one, options, conflict);
  }
  return in_domain.along_with(conflict);
}

void ConflictEvent::partition(Bounder& bounder, const Polytope& part, const CellVisitor& visit) const {
  Options options;
  const std::vector<Undecided> undecided = narrow_options(bounder, options);
  domain_.partition(bounder, part, [&](const Polytope& cell, bool is_in_domain) {
    if (!is_in_domain) return visit(cell, false);
    cut_by_all(undecided, options, cell, visit);
  });
}

}  // namespace lpcheck
