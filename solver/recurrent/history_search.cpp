#include "solver/recurrent/history_search.hpp"

#include "solver/network/network_question.hpp"
#include "solver/recurrent/forgetting.hpp"
#include "solver/recurrent/history_attack.hpp"
#include "solver/recurrent/step_bounds.hpp"

namespace lpcheck::recurrent {
namespace {

/// Without the comparisons that the ranges of the outputs settle. The search over boxes would not find those ranges for
/// a gated cell.
Formula settled_by_ranges(const MemoryRange& memory, const Formula& formula) {
  const Network& network = memory.problem.network;
  const std::optional<StateBox> box = memory.problem.box.narrowed_by(formula);
  if (!box) return constant(false);
  std::vector<std::string> names = variables(formula);
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(box->names(), name) > 0; });
  if (names.empty()) return formula;
  std::vector<Slot> slots;
  for (const std::string& name : names) slots.push_back(network.graph.slot_of(network.names.at(name)));
  const IntervalBox ranges = StepBounds(network.graph, slots).over(box->enclosure(), memory.bounded_sides());
  Box known;
  std::vector<std::string> bounded;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (ranges[i].is_bounded()) known.intersect(bounded.emplace_back(names[i]), exactly(ranges[i]));
  }
  return StateBox(bounded, known).simplified(formula);
}

NetworkAnswer ask(const Window& window, const Formula& formula, const Deadline& deadline) {
  return answer_about_network(window.problem(), {formula}, nullptr, deadline);
}

}  // namespace

/// Asks about ever longer windows, and can go on where a time limit stopped it.
class HistorySearch::Induction {
 public:
  Induction(const HistorySearch& search, const Formula& formula)
      : search_(search),
        formula_(formula),
        weaker_(settled_by_ranges(search.memory_, weakened(formula, search.memory_.problem.network))),
        longest_(std::clamp<std::size_t>(kMostValues / search.problem_.network.graph.value_count(), 1,
                                         std::min(search.most_steps_.value_or(kLongestWindow), kLongestWindow))) {
    if (weaker_.kind == Formula::Kind::kFalse) found_.verdict = Verdict::kUnsat;
    if (weaker_.kind == Formula::Kind::kTrue) window_ = longest_ + 1;
  }

  [[nodiscard]] const HistoryFinding& found() const { return found_; }

  /// False if more would not help.
  bool advance(const Deadline& turn) {
    bool step_is_slow = false;
    while (found_.verdict == Verdict::kUnknown && !turn.passed()) {
      if (!step_is_slow && window_ <= std::min(found_.steps_cleared + 1, longest_)) {
        step_is_slow = !try_step(turn.share(0.5));
      } else if (found_.steps_cleared == longest_ || is_too_tight_) {
        return step_is_slow;
      } else if (!clear_next(turn) && !is_too_tight_) {
        break;
      }
    }
    return true;
  }

 private:
  static constexpr std::size_t kMostValues = 50'000;
  static constexpr std::size_t kLongestWindow = 64;

  /// From any memory. False if time ran out.
  bool try_step(const Deadline& deadline) {
    const MemoryRange& memory = search_.memory_;
    const NetworkAnswer answer = ask({memory.problem, window_, memory.bounded_sides()}, weaker_, deadline);
    if (answer.outcome == QueryOutcome::kUnsat) found_.verdict = Verdict::kUnsat;
    if (answer.stop == Stop::kTimeout) return false;
    ++window_;
    return true;
  }

  /// From a reset. False if it is left unknown.
  bool clear_next(const Deadline& deadline) {
    const Window window(search_.problem_, found_.steps_cleared + 1, std::nullopt);
    const NetworkAnswer answer = ask(window, formula_, deadline);
    if (answer.outcome == QueryOutcome::kSat) found_ = {Verdict::kSat, window.steps_of(answer.witnesses.at(0))};
    if (answer.outcome == QueryOutcome::kUnsat && ++found_.steps_cleared == search_.most_steps_)
      found_.verdict = Verdict::kUnsat;
    is_too_tight_ = answer.stop == Stop::kExhausted || answer.stop == Stop::kRealOnly;
    return answer.outcome != QueryOutcome::kUnknown;
  }

  const HistorySearch& search_;
  const Formula& formula_;
  Formula weaker_;
  std::size_t longest_;
  std::size_t window_ = 1;
  /// Rounding, and not time, keeps the next step from being cleared.
  bool is_too_tight_ = false;
  HistoryFinding found_;
};

HistorySearch::HistorySearch(NetworkProblem problem, std::optional<std::size_t> most_steps, const Deadline& deadline)
    : problem_(std::move(problem)),
      most_steps_(most_steps),
      memory_(prove_memory_range(problem_, most_steps, deadline)) {}

HistoryFinding HistorySearch::find(const Formula& formula, const Deadline& deadline) const {
  constexpr double kFirstTurn = 0.5;
  const std::optional<StateBox> last = problem_.box.narrowed_by(formula);
  if (!last) return {Verdict::kUnsat};
  Induction induction(*this, formula);
  HistoryAttack attack(problem_, *last, formula, most_steps_);
  bool may_be_settled = true;
  for (int round = 0; induction.found().verdict == Verdict::kUnknown && !deadline.passed(); ++round) {
    if (attack.is_exhausted() && !may_be_settled) break;
    if (!attack.is_exhausted()) {
      if (std::optional<History> history = attack.next_round(deadline.share(may_be_settled ? 0.5 : 1)))
        return {Verdict::kSat, std::move(*history)};
    }
    // The last turn takes all the time that is left, since a search that is cut short starts again.
    const double turn = std::ldexp(kFirstTurn, round);
    const double seconds = 3 * turn > deadline.seconds_left() ? deadline.seconds_left() : turn;
    may_be_settled = may_be_settled && induction.advance(Deadline(seconds));
  }
  HistoryFinding found = induction.found();
  found.stop = may_be_settled || !attack.is_exhausted() ? Stop::kTimeout : Stop::kExhausted;
  return found;
}

HistoryFinding HistorySearch::find_and_explain(const Formula& formula, const Deadline& deadline) const {
  if (!problem_.network.graph.rounds()) return find(formula, deadline);
  HistoryFinding found = find(formula, deadline.share(kShareForRuntime));
  if (found.verdict != Verdict::kUnknown) return found;
  NetworkProblem exact = problem_;
  exact.network.graph.make_exact();
  HistoryFinding real = HistorySearch(std::move(exact), most_steps_, deadline.share(0.5)).find(formula, deadline);
  if (real.verdict == Verdict::kUnsat) found.stop = Stop::kRealOnly;
  return real.verdict == Verdict::kSat ? real : found;
}

HistoryAnswer HistorySearch::answer(const Question& question, const History& known, const Deadline& deadline) const {
  HistoryFinding sought;
  const Decided decided = decide(question, [&](const Formula& formula, Seeking seeking) -> Searched {
    const bool is_known = seeking == Seeking::kWitness && !known.empty();
    const HistoryFinding found = is_known ? HistoryFinding{Verdict::kSat, known} : find_and_explain(formula, deadline);
    if (seeking == Seeking::kWitness) sought = found;
    return {found.verdict, found.stop};
  });
  return {decided, sought};
}

}  // namespace lpcheck::recurrent
