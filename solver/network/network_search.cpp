#include "solver/network/network_search.hpp"

#include "lib/search/branch_and_bound.hpp"
#include "lib/search/case_search.hpp"
#include "lib/search/lattice.hpp"
#include "lib/search/replay.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "solver/decide/decide.hpp"
#include "solver/network/network_encoding.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck {
namespace {

std::uint64_t boxes_for(NetworkSearch::Effort effort) {
  if (effort == NetworkSearch::Effort::kUnlimited) return std::numeric_limits<std::uint64_t>::max();
  return effort == NetworkSearch::Effort::kBrief ? 4096 : 1U << 20U;
}

/// The state with the fewest digits near a suggested one that the replay confirms.
std::optional<Point> shortest_confirmed(const StateBox& box, const IntervalBox& suggested,
                                        const std::function<bool(const Point&)>& replay) {
  for (const int digits : {2, 3, 4, 6, 9, 12, 15, 20, 40}) {
    std::optional<Point> state = box.rounded(suggested, digits);
    if (state && replay(*state)) return state;
  }
  return std::nullopt;
}

/// Goes on with a CaseSearch or a BranchAndBound until it has an answer, or `is_enough` says to stop.
template <typename Search, typename Condition>
Answer refine(Search& search, const StateBox& box, const std::function<bool(const Point&)>& replay, Condition is_enough,
              const Deadline& deadline) {
  for (;; search.refine(deadline)) {
    for (const IntervalBox& suggested : search.take_states()) {
      if (std::optional<Point> state = shortest_confirmed(box, suggested, replay)) return {Verdict::kSat, *state};
    }
    if (search.nowhere()) return {Verdict::kUnsat};
    if (search.exhausted() || is_enough() || deadline.passed()) return {};
  }
}

/// Moved into the box, which may be narrower than the one that they were chosen for.
std::vector<Candidate> starts_within(const IntervalBox& box, std::vector<Candidate> starts) {
  for (Candidate& start : starts) {
    for (std::size_t i = 0; i < box.size(); ++i) start.state[i] = std::clamp(start.state[i], box[i].low, box[i].high);
  }
  return starts;
}

}  // namespace

bool has_many_boxes(const Formula& flat, const Network& network) {
  constexpr std::size_t kManyAlternatives = 32;
  const auto bounds_state = [&](const Formula& part) {
    const std::optional<Threshold> threshold =
        part.kind == Formula::Kind::kAtom ? as_threshold(part.atom) : std::nullopt;
    return threshold && network.is_state(threshold->variable);
  };
  const auto has_box = [&](const Formula& each) {
    return each.kind == Formula::Kind::kAnd && std::ranges::any_of(each.operands, bounds_state);
  };
  return flat.kind == Formula::Kind::kOr && flat.operands.size() >= kManyAlternatives &&
         std::ranges::all_of(flat.operands, has_box);
}

bool NetworkSearch::replays(const Formula& formula, const Point& state) const {
  const Formula about_network = map_atoms(formula, [&](Atom atom) {
    for (const Term& term : atom.difference().terms) {
      if (state.contains(term.variable)) atom = atom.given(term.variable, state.at(term.variable));
    }
    return comparison(atom);
  });
  const FormulaEvent event(network_, about_network);
  Bounder bounder(network_.graph, event.watched());
  if (!replays(event, state, bounder)) return false;
  check_against_formula(network_, bounder, about_network);
  return true;
}

bool NetworkSearch::replays(const Event& event, const Point& state) const {
  Bounder bounder(network_.graph, event.watched());
  return replays(event, state, bounder);
}

bool NetworkSearch::replays(const Event& event, const Point& state, Bounder& bounder) const {
  bounder.bound_state(box_.enclosure_of(state));
  if (!holds(box_.exact().to_formula(box_.names()), state) || !event.holds_throughout(bounder)) return false;
  check_against_evaluator(network_.graph, bounder, event.watched());
  return true;
}

double NetworkSearch::value_at(const std::string& name, const Point& state) const {
  const ValueId value = network_.names.at(name);
  Bounder bounder(network_.graph, {&value, 1});
  bounder.bound_state(box_.enclosure_of(state));
  return bounder.range(value).middle();
}

std::optional<Point> NetworkSearch::confirmed_start(const Event& event, const Replay& replay) const {
  if (starts_.empty()) return std::nullopt;
  // One bounder rules out most states far more cheaply than a replay of each would.
  Bounder bounder(network_.graph, event.watched());
  for (const Point& state : starts_) {
    bounder.bound_state(box_.enclosure_of(state));
    std::vector<Objective> open;
    if (event.assess(bounder, open).truth != Truth::kNowhere && replay(state)) return state;
  }
  return std::nullopt;
}

std::vector<Point> NetworkSearch::confirmed(const Bits& suggested, const Replay& replay, std::size_t count,
                                            const Deadline& deadline) const {
  constexpr std::size_t kMostFailures = 8;
  std::vector<Point> states;
  std::size_t failures = 0;
  suggested.for_each([&](std::size_t sample) {
    if (states.size() == count || failures == kMostFailures || deadline.passed()) return;
    const auto is_new = [&](const Point& state) { return std::ranges::count(states, state) == 0 && replay(state); };
    std::optional<Point> state = shortest_confirmed(box_, samples_->state(sample), is_new);
    if (state) {
      states.push_back(std::move(*state));
    } else {
      ++failures;
    }
  });
  return states;
}

std::vector<Point> NetworkSearch::sampled_witnesses(const Formula& formula, std::size_t count,
                                                    const Deadline& deadline) const {
  if (samples_ == nullptr) return {};
  return confirmed(
      samples_->satisfying(formula, deadline), [&](const Point& state) { return replays(formula, state); }, count,
      deadline);
}

std::optional<Point> NetworkSearch::witness_near(const Formula& formula, std::size_t sample) const {
  return shortest_confirmed(box_, samples_->state(sample), [&](const Point& state) { return replays(formula, state); });
}

Point NetworkSearch::well_inside(const Formula& formula, const Point& witness, const Deadline& deadline) const {
  const std::optional<StateBox> box = box_.narrowed_by(formula);
  const std::optional<Cases> cases =
      box ? Cases::of(network_, box->enclosure(), box->simplified(formula)) : std::nullopt;
  if (!box || !cases) return witness;
  Attack attack(network_.graph, *cases, box->enclosure());
  const auto candidate_at = [&](const Point& state) {
    Candidate candidate;
    for (const std::string& name : box->names()) candidate.state.push_back(state.at(name).to_double());
    return candidate;
  };
  const Candidate deep = attack.deepened(candidate_at(witness), deadline);
  if (!(deep.margin > 0)) return witness;
  const auto is_still_deep = [&](const Point& state) {
    Candidate rounded = candidate_at(state);
    attack.measure({&rounded, 1});
    return rounded.margin >= 0.8 * deep.margin && replays(formula, state);
  };
  return shortest_confirmed(*box, box_at(deep.state), is_still_deep).value_or(witness);
}

/// Halving cannot separate two sets that touch, such as z <= 0 and z > 0. Exact arithmetic can.
Answer NetworkSearch::ask_z3(const StateBox& box, const Formula& formula, double seconds) const {
  const std::optional<Formula> encoded = seconds > 0 ? encode_network(network_, box, formula) : std::nullopt;
  if (!encoded) return {};
  Solver solver(seconds);
  Answer answer;
  try {
    const bool states_alone = variables(*encoded).size() == box.names().size();
    answer = states_alone ? solve_readably(solver, *encoded, box.names()) : solver.solve(*encoded);
  } catch (const InputError&) {
    return {};  // a solution with more digits than a number may have
  }
  if (answer.verdict != Verdict::kSat) return answer;
  Point state;
  for (const std::string& name : box.names()) state[name] = answer.witness.at(name);
  const bool is_confirmed =
      replays(formula, state) ||
      (!network_.graph.rounds() &&
       std::ranges::all_of(box.names(), [&](const std::string& name) { return network_.is_state(name); }) &&
       holds_exactly(network_, formula, state));
  return is_confirmed ? Answer{Verdict::kSat, state} : Answer{};
}

/// Halving is by far the quicker where it works at all, so each method has a short turn before its long one.
template <typename Search>
Answer NetworkSearch::take_turns(Search& search, const StateBox& box, const Formula& rest, const Replay& replay,
                                 Effort effort, const Deadline& deadline) const {
  constexpr std::uint64_t kBoxesOfShortTurn = 1U << 18U;
  constexpr double kSecondsOfShortTurn = 1;
  const auto all_boxes_used = [&] { return search.boxes() >= boxes_for(effort); };
  if (effort == Effort::kBrief) return refine(search, box, replay, all_boxes_used, deadline);
  const auto short_turn_over = [&] {
    return search.boxes() >= kBoxesOfShortTurn || search.is_stuck() || search.is_blocked();
  };
  const auto unknown = [](const Answer& answer) { return answer.verdict == Verdict::kUnknown; };
  Answer answer = refine(search, box, replay, short_turn_over, deadline.share(0.25));
  if (unknown(answer)) answer = ask_z3(box, rest, std::min(kSecondsOfShortTurn, deadline.seconds_left() / 4));
  if (search.is_blocked()) return answer;
  const bool z3_may_help = unknown(answer) && !deadline.passed() && encode_network(network_, box, rest);
  const double share_for_halving = !z3_may_help ? 1 : search.is_stuck() ? 0.25 : 0.75;
  const auto long_turn_over = [&] { return all_boxes_used() || search.is_blocked(); };
  if (unknown(answer)) answer = refine(search, box, replay, long_turn_over, deadline.share(share_for_halving));
  if (search.is_blocked()) return answer;
  const double seconds =
      effort == Effort::kUnlimited ? deadline.seconds_left() : std::min(5.0, deadline.seconds_left());
  if (unknown(answer)) answer = ask_z3(box, rest, seconds);
  // Z3 may give up long before its time is over.
  return unknown(answer) && !search.is_stuck() ? refine(search, box, replay, long_turn_over, deadline) : answer;
}

SearchResult NetworkSearch::find_in_real_arithmetic(const Formula& formula, Effort effort,
                                                    const Deadline& deadline) const {
  Network exact = network_;
  exact.graph.make_exact();
  SearchResult found = NetworkSearch(exact, box_, attack_starts_).find(formula, effort, deadline);
  const Searched shown = Searched{found.verdict, found.stop}.for_runtime();
  return {{shown.verdict, std::move(found.witness)}, {}, shown.stop};
}

/// Where rounding rules out a proof by halving, there may still be a witness, and otherwise the user should know that
/// rounding is all that is in the way.
template <typename Search>
SearchResult NetworkSearch::conclude(Search& search, const StateBox& box, const Formula& formula, Effort effort,
                                     const Deadline& deadline) const {
  constexpr double kSecondsOfLastTurn = 5;
  const Formula rest = box.simplified(formula);
  const Replay replay = [&](const Point& state) { return replays(formula, state); };
  const Answer answer = take_turns(search, box, rest, replay, effort, deadline);
  const bool is_hopeless = (search.exhausted() || search.is_blocked()) && !deadline.passed();
  if (answer.verdict != Verdict::kUnknown || !is_hopeless) return {answer};
  if (!network_.graph.rounds() || effort == Effort::kBrief) return {answer, {}, Stop::kExhausted};
  SearchResult real = find_in_real_arithmetic(formula, effort, deadline);
  if (real.stop != Stop::kRealOnly) return real;
  const Answer last = ask_z3(box, rest, std::min(kSecondsOfLastTurn, deadline.seconds_left() / 4));
  return {last, {}, Stop::kRealOnly};
}

/// Takes the alternatives of the last conjunct that has many, one at a time. The other such conjuncts mostly repeat
/// their boxes, and are slow to read, so they are added only where the rest can be met.
std::optional<SearchResult> NetworkSearch::find_in_each_box(const Formula& formula, Effort effort,
                                                            const Deadline& deadline) const {
  std::vector<Formula> long_parts;
  std::vector<Formula> short_parts;
  for (Formula& part : conjuncts(flattened(formula)))
    (has_many_boxes(part, network_) ? long_parts : short_parts).push_back(std::move(part));
  if (long_parts.empty()) return std::nullopt;
  const std::vector<Formula> alternatives = std::move(long_parts.back().operands);
  long_parts.pop_back();
  const Formula others = conjunction(std::move(long_parts));
  const Formula common = conjunction(std::move(short_parts));
  const auto find_in = [&](std::size_t i, Effort own) -> SearchResult {
    if (deadline.passed()) return {};
    SearchResult found = find(conjunction({alternatives[i], common}), own, deadline);
    if (found.verdict == Verdict::kUnsat || others.kind == Formula::Kind::kTrue) return found;
    if (found.verdict == Verdict::kSat ? replays(others, found.witness) : own == Effort::kBrief) return found;
    return find(conjunction({alternatives[i], common, others}), own, deadline);
  };

  // A brief look at them all comes first, so that a hard one cannot hide an easy witness.
  constexpr std::size_t kAlternativesInARound = 32;
  std::vector<SearchResult> results(alternatives.size());
  for (std::size_t first = 0; first < results.size();) {
    const std::size_t count = std::min({first + 1, kAlternativesInARound, results.size() - first});
    parallel_for(count, [&](std::size_t i) { results[first + i] = find_in(first + i, Effort::kBrief); });
    for (const std::size_t end = first + count; first < end; ++first) {
      if (results[first].verdict == Verdict::kSat) return results[first];
      results[first].undecided = {};
    }
  }
  SearchResult all{{Verdict::kUnsat}};
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].verdict == Verdict::kUnknown && effort != Effort::kBrief) results[i] = find_in(i, effort);
    if (results[i].verdict == Verdict::kSat) return results[i];
    const bool tells_more = all.verdict == Verdict::kUnsat || all.stop == Stop::kRealOnly;
    if (results[i].verdict == Verdict::kUnknown && tells_more) all = {{}, {box_.enclosure()}, results[i].stop};
  }
  return all;
}

SearchResult NetworkSearch::find(const Formula& formula, Effort effort, const Deadline& deadline) const {
  if (std::optional<SearchResult> found = find_in_each_box(formula, effort, deadline)) return std::move(*found);
  const std::optional<StateBox> box = box_.narrowed_by(formula);
  const Formula rest = box ? box->simplified(formula) : constant(false);
  if (!box || rest.kind == Formula::Kind::kFalse) return {{Verdict::kUnsat}};
  const IntervalBox& sides = box->enclosure();
  const FormulaEvent event(network_, rest);
  const Replay replay = [&](const Point& state) { return replays(formula, state); };
  if (std::optional<Point> start = confirmed_start(event, replay)) return {{Verdict::kSat, std::move(*start)}};
  if (deadline.passed()) return {{}, {sides}};
  if (const std::vector<Point> known = sampled_witnesses(formula, 1, deadline); !known.empty())
    return {{Verdict::kSat, known.front()}};

  if (const std::optional<Cases> cases = Cases::of(network_, sides, rest)) {
    const std::optional<RewrittenCases> lattice = as_lattice(network_.graph, *cases);
    CaseSearch search(lattice ? lattice->graph : network_.graph, lattice ? lattice->cases : *cases, sides,
                      starts_within(sides, attack_starts_), deadline);
    SearchResult result = conclude(search, *box, formula, effort, deadline);
    if (result.verdict == Verdict::kUnknown) result.undecided = std::move(search).undecided();
    return result;
  }
  BranchAndBound search(network_.graph, *box, event, {.find_states = true});
  SearchResult result = conclude(search, *box, formula, effort, deadline);
  result.undecided = {sides};
  return result;
}

Answer NetworkSearch::find(const Event& event, Effort effort, const Deadline& deadline) const {
  const Replay replay = [&](const Point& state) { return replays(event, state); };
  if (std::optional<Point> start = confirmed_start(event, replay)) return {Verdict::kSat, std::move(*start)};
  if (samples_ != nullptr) {
    const std::vector<Point> known = confirmed(samples_->happening(), replay, 1, deadline);
    if (!known.empty()) return {Verdict::kSat, known.front()};
  }
  if (deadline.passed()) return {};
  BranchAndBound search(network_.graph, box_, event, {.find_states = true});
  return refine(
      search, box_, replay, [&] { return search.boxes() >= boxes_for(effort); }, deadline);
}

}  // namespace lpcheck
