#pragma once

#include "lib/reach/condition.hpp"
#include "lib/reach/evaluation.hpp"

namespace lpcheck::reach {

/// Tells which parts of the box of starts satisfy the further condition on them.
class StartFilter {
 public:
  explicit StartFilter(const ClosedLoop& loop)
      : bare_(with_states_only(loop)),
        condition_(loop.start_condition, bare_, bare_.plant.expressions),
        evaluator_(bare_.plant.expressions, condition_.quantities()) {}

  [[nodiscard]] Truth over(std::span<const Enclosure> states) {
    evaluator_.evaluate(states);
    std::vector<Enclosure> ranges;
    for (const Expr quantity : condition_.quantities()) ranges.push_back(evaluator_.range(quantity));
    return condition_.over(ranges);
  }

 private:
  /// A start is as it was written, even that of an angle.
  static ClosedLoop with_states_only(const ClosedLoop& loop) {
    Plant plant;
    for (const std::string& name : loop.start.names())
      plant.names.emplace(name, plant.expressions.variable(plant.names.size()));
    return {std::move(plant), {}, loop.start};
  }

  ClosedLoop bare_;
  Condition condition_;
  Evaluator evaluator_;
};

}  // namespace lpcheck::reach
