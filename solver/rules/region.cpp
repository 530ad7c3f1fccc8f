#include "solver/rules/region.hpp"

#include <algorithm>

#include "lib/logic/volume.hpp"
#include "solver/z3/ranges.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostBoxesShown = 64;

Formula union_of(const std::vector<Box>& boxes, const Domain& domain) {
  std::vector<Formula> parts;
  parts.reserve(boxes.size());
  for (const Box& box : boxes) parts.push_back(box.to_formula(domain.variables));
  return disjunction(std::move(parts));
}

Interval hull(const std::vector<Box>& boxes, const std::string& variable) {
  Interval range = boxes.front().side(variable);
  for (const Box& box : boxes) range.include(box.side(variable));
  return range;
}

}  // namespace

bool Region::undecided() const {
  return !formula || std::ranges::any_of(ranges, [](const auto& range) { return !range; });
}

Region describe_region(Solver& solver, const Domain& domain, const Formula& formula) {
  const Solver::Timer timer(solver);
  Region region{.formula = reduce_formula(solver, domain, formula)};
  const Formula whole = domain.with(formula);
  const auto equals_region = [&](const std::vector<Box>& boxes) {
    return solver.check(differ(whole, union_of(boxes, domain))) == Verdict::kUnsat;
  };

  // An assumption that the formula makes redundant must not keep the region from being seen as boxes.
  Domain ranges_only = domain;
  ranges_only.formula = domain.ranges.to_formula(domain.variables);
  ranges_only.is_box = true;
  const auto simplest = domain.is_box ? region.formula : reduce_formula(solver, ranges_only, whole);
  region.boxes = disjoint_boxes(simplest.value_or(whole), domain.ranges, solver.deadline());
  if (region.boxes && (region.boxes->size() > kMostBoxesShown || !equals_region(*region.boxes))) region.boxes.reset();

  Box bounds;
  for (const std::string& variable : domain.variables) {
    const auto range = region.boxes ? hull(*region.boxes, variable) : range_of(solver, whole, variable);
    if (range) bounds.intersect(variable, *range);
    region.ranges.push_back(range);
  }
  if (!region.boxes && equals_region({bounds})) region.boxes = {bounds};

  if (const auto box = Box::of(domain.formula)) {
    region.volume_share =
        volume_share(region.boxes ? union_of(*region.boxes, domain) : region.formula.value_or(formula), *box,
                     domain.variables, solver.deadline());
  }
  return region;
}

}  // namespace lpcheck
