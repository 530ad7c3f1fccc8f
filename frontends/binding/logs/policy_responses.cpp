#include "frontends/binding/logs/policy_responses.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "frontends/binding/logs/computed_columns.hpp"
#include "frontends/binding/state_mapping.hpp"
#include "lib/model/runner.hpp"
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
ComputedColumns::Columns feed_forward_responses(const Runner& runner, const Chunk& chunk,
                                                const std::optional<TracePart>& part) {
  std::vector<std::size_t> rows;
  std::vector<double> unwanted(chunk.places.size());
  Columns states(chunk.columns.size());
  for (std::size_t row = 0; row < chunk.places.size(); ++row) {
    if (lacks_a_value(chunk, row)) {
      unwanted[row] = NAN;
    } else if (!part || chunk.columns.back()[row] == part->value) {
      rows.push_back(row);
      for (std::size_t s = 0; s < states.size(); ++s) states[s].push_back(chunk.columns[s][row]);
    }
  }
  ComputedColumns::Columns responses;
  for (const std::vector<double>& values : runner.at(states, rows.size())) {
    std::vector<double>& column = responses.emplace_back(unwanted);
    for (std::size_t i = 0; i < rows.size(); ++i) column[rows[i]] = as_recorded(values[i]);
  }
  return responses;
}

struct Responder {
  explicit Responder(const BoundPolicy& policy)
      : network(policy.graph_over(policy.states)), runner(network.graph, network.responses) {}

  PolicyGraph network;
  Runner runner;
};

/// One pass. The chunks have the states, and then `step` if the table has it.
class RecurrentResponses {
 public:
  RecurrentResponses(std::shared_ptr<const Responder> responder, const Table& table)
      : responder_(std::move(responder)), table_(table), episodes_(responder_->runner) {}

  Columns compute(const Chunk& chunk, std::uint64_t first_place) {
    const auto where = [&](std::size_t row) { return table_.where(first_place + chunk.places[row]); };
    if (!chunk.damaged_rows.empty()) first_damage_ = std::min(first_damage_, first_place + chunk.damaged_rows[0].place);
    for (std::size_t row = 0; row < chunk.places.size(); ++row) {
      if (lacks_a_value(chunk, row)) refuse_gap(where(row), "a value is missing");
      if (first_damage_ < first_place + chunk.places[row])
        refuse_gap(table_.where(first_damage_), "this line is damaged");
    }
    std::vector<EpisodeRun> runs;
    for_each_episode_run(chunk, [&](const std::string& name, std::size_t begin, std::size_t end) {
      runs.push_back({begin, end, numbers_.try_emplace(name, numbers_.size()).first->second});
    });
    const bool has_steps = chunk.columns.size() > responder_->network.graph.inputs();
    Columns responses = episodes_.follow(ColumnViews(chunk.columns.begin(), chunk.columns.end()), runs,
                                         has_steps ? chunk.columns.back() : std::span<const double>(), where);
    for (std::vector<double>& column : responses) std::ranges::transform(column, column.begin(), as_recorded);
    return responses;
  }

 private:
  [[noreturn]] static void refuse_gap(const std::string& place, std::string_view cause) {
    refuse("{}: {}, but the policy is recurrent, and must see every step in order", place, cause);
  }

  std::shared_ptr<const Responder> responder_;
  const Table& table_;
  Runner::Episodes episodes_;
  std::map<std::string, std::size_t> numbers_;
  std::uint64_t first_damage_ = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace

std::vector<std::shared_ptr<Table>> with_responses(const Trace& trace, const BoundPolicy& policy,
                                                   const std::optional<TracePart>& part) {
  const auto responder = std::make_shared<const Responder>(policy);
  const bool is_recurrent = policy.is_recurrent();
  const std::vector<std::string> neurons = numbered_names("z", responder->network.responses.size());
  for (const std::string& state : policy.states) {
    if (std::ranges::count(neurons, state) > 0) refuse("a state is named {}, as a neuron is; rename it", quote(state));
  }
  std::vector<std::shared_ptr<Table>> tables;
  for (const std::shared_ptr<Table>& table : trace.tables()) {
    std::vector<std::string> needs = policy.states;
    if (is_recurrent && !table->positions_of(kStepColumn).empty()) needs.push_back(kStepColumn);
    if (!is_recurrent && part) needs.push_back(part->column);
    const auto start = [responder, part, table, is_recurrent]() -> ComputedColumns::Compute {
      if (!is_recurrent) {
        return [responder, part](const Chunk& chunk, std::uint64_t /*place*/) {
          return feed_forward_responses(responder->runner, chunk, part);
        };
      }
      return [pass = std::make_shared<RecurrentResponses>(responder, *table)](const Chunk& chunk, std::uint64_t place) {
        return pass->compute(chunk, place);
      };
    };
    tables.push_back(with_computed_columns(table, {neurons, locate_columns(*table, needs), is_recurrent, start}));
  }
  return tables;
}

}  // namespace lpcheck
