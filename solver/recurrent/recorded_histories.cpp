#include "solver/recurrent/recorded_histories.hpp"

#include "lib/network/tape.hpp"
#include "lib/trace/predicates.hpp"
#include "solver/recurrent/replay.hpp"

namespace lpcheck::recurrent {
namespace {

class EpisodeFollower {
 public:
  EpisodeFollower(const HistorySearch& search, const Question& question)
      : search_(search),
        states_(search.problem().box.names()),
        sought_(question.sought()),
        columns_(with_outputs(states_, sought_)),
        slots_(slots_of(search.problem().network, columns_)),
        tape_(search.problem().network.graph, nodes_of(slots_), 1),
        predicates_(columns_) {
    const NetworkProblem& problem = search.problem();
    premise_bits_ = predicates_.add(question.premise);
    sought_bits_ = predicates_.add(sought_);
    domain_bits_ = predicates_.add(conjunction({problem.box.exact().to_formula(states_), problem.assumed}));
  }

  void add(const Batch& batch) {
    const std::vector<EpisodeRun> runs = batch.runs.empty() ? std::vector{EpisodeRun{0, batch.rows}} : batch.runs;
    values_.assign(columns_.size(), std::vector<double>(batch.rows));
    Bits is_number(batch.rows);
    for (const EpisodeRun& run : runs) evaluate(batch, run, is_number);
    const std::vector<Bits> truth = predicates_.evaluate(values_, batch.rows);
    for (const EpisodeRun& run : runs) {
      Course& course = courses_[run.episode];
      if (course.steps == 0) keep_only(run.episode);
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if (++course.steps > search_.most_steps().value_or(SIZE_MAX)) continue;
        course.has_left = course.has_left || !truth[domain_bits_].test(row);
        if (run.episode == kept_episode_ && !course.has_left) keep(row);
        if (!is_number.test(row)) continue;
        found_.meeting += truth[premise_bits_].test(row) ? 1 : 0;
        if (truth[sought_bits_].test(row)) note(batch, row, course, run.episode);
      }
    }
  }

  RecordedHistories result() && { return std::move(found_); }

 private:
  struct Course {
    std::vector<double> memory;
    std::size_t steps = 0;
    bool has_left = false;
  };

  static std::vector<std::string> with_outputs(std::vector<std::string> names, const Formula& formula) {
    add_variables(formula, names);
    return names;
  }
  static std::vector<Slot> slots_of(const Network& network, const std::vector<std::string>& names) {
    std::vector<Slot> slots;
    for (const std::string& name : names) slots.push_back(network.graph.slot_of(network.names.at(name)));
    return slots;
  }
  static std::vector<NodeId> nodes_of(const std::vector<Slot>& slots) {
    std::vector<NodeId> nodes;
    for (const Slot slot : slots) nodes.push_back(slot.node);
    return nodes;
  }

  void evaluate(const Batch& batch, const EpisodeRun& run, Bits& is_number) {
    const std::span<double> memory = tape_.values(Graph::kMemoryNode);
    std::vector<double>& remembered = courses_[run.episode].memory;
    remembered.resize(memory.size());
    std::ranges::copy(remembered, memory.begin());
    for (std::size_t row = run.begin; row < run.end; ++row) {
      for (std::size_t s = 0; s < states_.size(); ++s) tape_.values(Graph::kInputNode)[s] = batch.columns[s][row];
      tape_.forward();
      bool are_numbers = true;
      for (std::size_t c = 0; c < slots_.size(); ++c) {
        const double value = tape_.values(slots_[c].node)[slots_[c].index];
        are_numbers = are_numbers && std::isfinite(value);
        if (are_numbers) values_[c][row] = value;
      }
      if (are_numbers) is_number.set(row);
      tape_.advance();
    }
    std::ranges::copy(memory, remembered.begin());
  }

  /// The states of the newest episode alone are kept, so that memory does not grow with the trace.
  void keep_only(std::size_t episode) {
    kept_episode_ = episode;
    kept_.clear();
  }

  void keep(std::size_t row) {
    constexpr std::size_t kMostKeptNumbers = 200'000;
    for (std::size_t s = 0; kept_.size() < kMostKeptNumbers && s < states_.size(); ++s)
      kept_.push_back(values_[s][row]);
  }

  void note(const Batch& batch, std::size_t row, const Course& course, std::size_t episode) {
    constexpr int kMostReplays = 8;
    found_.sought_outside += course.has_left ? 1 : 0;
    if (found_.sought++ == 0) {
      found_.first_place = batch.where(row);
      for (std::size_t c = 0; c < columns_.size(); ++c) found_.first_values[columns_[c]] = values_[c][row];
    }
    const bool is_kept = episode == kept_episode_ && kept_.size() == course.steps * states_.size();
    if (!is_kept || !found_.witness.empty() || ++replays_ > kMostReplays) return;
    History history(course.steps);
    for (std::size_t at = 0; at < kept_.size(); ++at)
      history[at / states_.size()][states_[at % states_.size()]] = Rational::of_decimal(kept_[at]);
    if (!replays(search_.problem(), history, sought_)) return;
    found_.witness = std::move(history);
    found_.witness_place = batch.where(row);
  }

  const HistorySearch& search_;
  const std::vector<std::string>& states_;
  Formula sought_;
  /// The states, and then the outputs that are named.
  std::vector<std::string> columns_;
  std::vector<Slot> slots_;
  Tape<double> tape_;
  Predicates predicates_;
  std::size_t premise_bits_ = 0;
  std::size_t sought_bits_ = 0;
  std::size_t domain_bits_ = 0;
  std::vector<std::vector<double>> values_;
  std::map<std::size_t, Course> courses_;
  std::size_t kept_episode_ = 0;
  std::vector<double> kept_;
  int replays_ = 0;
  RecordedHistories found_;
};

}  // namespace

RecordedHistories follow_episodes(const HistorySearch& search, const Question& question, const Trace& trace) {
  EpisodeFollower follower(search, question);
  trace.scan({search.problem().box.names()}, [&](const Batch& batch) { return [&] { follower.add(batch); }; });
  return std::move(follower).result();
}

}  // namespace lpcheck::recurrent
