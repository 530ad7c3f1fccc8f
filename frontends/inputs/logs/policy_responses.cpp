#include "frontends/inputs/logs/policy_responses.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "frontends/inputs/logs/computed_columns.hpp"
#include "frontends/inputs/state_evaluator.hpp"
#include "lib/support/error.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

double as_recorded(double response) {
  return std::abs(response) <= std::numeric_limits<float>::max() ? widen_by_decimal(static_cast<float>(response)) : NAN;
}

bool lacks_a_value(const Chunk& chunk, std::size_t row) {
  return chunk.has_missing &&
         std::ranges::any_of(chunk.columns, [&](const std::vector<double>& column) { return std::isnan(column[row]); });
}

/// The chunk has the states, and then the column of any part.
ComputedColumns::Columns feed_forward_responses(const StateEvaluator& evaluator, const Chunk& chunk,
                                                const std::optional<TracePart>& part) {
  std::vector<std::size_t> rows;
  std::vector<double> unwanted(chunk.places.size());
  StateEvaluator::Columns states(chunk.columns.size());
  for (std::size_t row = 0; row < chunk.places.size(); ++row) {
    if (lacks_a_value(chunk, row)) {
      unwanted[row] = NAN;
    } else if (!part || chunk.columns.back()[row] == part->value) {
      rows.push_back(row);
      for (std::size_t s = 0; s < states.size(); ++s) states[s].push_back(chunk.columns[s][row]);
    }
  }
  ComputedColumns::Columns responses;
  for (const std::vector<double>& values : evaluator.evaluate(states, rows.size()).responses) {
    std::vector<double>& column = responses.emplace_back(unwanted);
    for (std::size_t i = 0; i < rows.size(); ++i) column[rows[i]] = as_recorded(values[i]);
  }
  return responses;
}

/// One pass. The chunks have the states, and then `step` if the table has it.
class RecurrentResponses {
 public:
  RecurrentResponses(const PolicyFile& file, ObservationMap map, const Table& table)
      : file_(file),
        table_(table),
        map_(std::move(map)),
        observer_(map_.graph, {&map_.observation, 1}, 1),
        actor_(file.policy, 1) {}

  ComputedColumns::Columns compute(const Chunk& chunk, std::uint64_t first_place) {
    ComputedColumns::Columns responses(file_.policy.layer().neurons.size());
    if (!chunk.damaged_rows.empty()) first_damage_ = std::min(first_damage_, first_place + chunk.damaged_rows[0].place);
    for_each_episode_run(chunk, [&](const std::string& name, std::size_t begin, std::size_t end) {
      Course& course = courses_[name];
      for (std::size_t row = begin; row < end; ++row) {
        const std::uint64_t place = first_place + chunk.places[row];
        if (lacks_a_value(chunk, row)) refuse_gap(place, "a value is missing");
        if (first_damage_ < place) refuse_gap(first_damage_, "this line is damaged");
        if (chunk.columns.size() > map_.states.size()) follow_step(chunk.columns.back()[row], place, course);
        const std::vector<double> values = step(chunk, row, course.memory);
        for (std::size_t n = 0; n < values.size(); ++n) responses[n].push_back(as_recorded(values[n]));
      }
    });
    return responses;
  }

 private:
  struct Course {
    std::vector<double> memory;
    std::optional<double> last_step;
  };

  [[noreturn]] void refuse_gap(std::uint64_t place, std::string_view cause) const {
    refuse("{}: {}, but {} is recurrent, and must see every step in order", table_.where(place), cause, file_.name);
  }

  /// Steps that are not whole numbers are times, of which only the order can be judged.
  void follow_step(double step, std::uint64_t place, Course& course) const {
    const std::optional<double> last = std::exchange(course.last_step, step);
    const bool counts = last && step == std::floor(step) && *last == std::floor(*last);
    if (last >= step || (counts && step != *last + 1)) refuse_gap(place, "the step does not follow the last");
  }

  std::vector<double> step(const Chunk& chunk, std::size_t row, std::vector<double>& memory) {
    for (std::size_t s = 0; s < map_.states.size(); ++s) observer_.values(Graph::kInputNode)[s] = chunk.columns[s][row];
    observer_.forward();
    actor_.observe(0, observer_.values(map_.observation));
    actor_.start_episode(0);
    actor_.recall(0, memory);
    actor_.step();
    memory = actor_.memory(0);
    return actor_.responses(0);
  }

  const PolicyFile& file_;
  const Table& table_;
  ObservationMap map_;
  Tape<double> observer_;
  Actor actor_;
  std::map<std::string, Course> courses_;
  std::uint64_t first_damage_ = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace

std::vector<std::shared_ptr<Table>> with_responses(const Trace& trace, const PolicyFile& file,
                                                   const ObservationMap& map, const std::optional<TracePart>& part) {
  if (sees_images(file.policy)) refuse("{} sees through a camera, so a log of states cannot drive it", file.name);
  const bool is_recurrent = file.policy.graph.is_recurrent();
  const std::vector<std::string> neurons = numbered_names("z", file.policy.layer().neurons.size());
  for (const std::string& state : map.states) {
    if (std::ranges::count(neurons, state) > 0) refuse("a state is named {}, as a neuron is; rename it", quote(state));
  }
  std::vector<std::shared_ptr<Table>> tables;
  for (const std::shared_ptr<Table>& table : trace.tables()) {
    std::vector<std::string> needs = map.states;
    if (is_recurrent && !table->positions_of(kStepColumn).empty()) needs.push_back(kStepColumn);
    if (!is_recurrent && part) needs.push_back(part->column);
    const auto start = [&file, map, part, table, is_recurrent]() -> ComputedColumns::Compute {
      if (!is_recurrent) {
        return [evaluator = StateEvaluator(file.policy, map), part](const Chunk& chunk, std::uint64_t /*place*/) {
          return feed_forward_responses(evaluator, chunk, part);
        };
      }
      return [pass = std::make_shared<RecurrentResponses>(file, map, *table)](const Chunk& chunk, std::uint64_t place) {
        return pass->compute(chunk, place);
      };
    };
    tables.push_back(with_computed_columns(table, {neurons, locate_columns(*table, needs), is_recurrent, start}));
  }
  return tables;
}

}  // namespace lpcheck
