#include "lib/search/case_bounder.hpp"

#include "lib/search/through_limits.hpp"

namespace lpcheck {

std::vector<OpenBox> OpenBox::roots(const IntervalBox& sides, const Cases& cases) {
  const auto is_same = [](Enclosure a, Enclosure b) { return a.low == b.low && a.high == b.high; };
  std::vector<OpenBox> boxes;
  for (std::uint32_t number = 0; number < cases.cases.size(); ++number) {
    const std::optional<IntervalBox> own = cases.box_of(number, sides);
    if (!own) continue;
    auto box =
        std::ranges::find_if(boxes, [&](const OpenBox& one) { return std::ranges::equal(one.sides, *own, is_same); });
    if (box == boxes.end()) box = boxes.insert(box, {.sides = *own});
    box->cases.push_back(number);
  }
  return boxes;
}

std::array<OpenBox, 2> OpenBox::halves() const {
  std::array<OpenBox, 2> parts{*this, *this};
  const std::size_t halved = side.value_or(0);
  parts[0].sides[halved].high = parts[1].sides[halved].low = sides[halved].middle();
  return parts;
}

CaseBounder::CaseBounder(std::shared_ptr<const Layers> layers, const Cases& cases, const IntervalBox& whole)
    : cases_(cases), bounder_(std::move(layers)), statuses_(cases.constraints.size()) {
  bounder_.set_whole(whole);
}

/// By their ranges, and then by planes for the cases that those leave open.
void CaseBounder::bound_constraints(const OpenBox& box) {
  std::vector<std::uint32_t> unsettled;
  for (const std::uint32_t number : box.cases) {
    const Cases::Case& members = cases_.cases[number];
    for (const std::uint32_t c : members) {
      const Enclosure range = bounder_.range(cases_.constraints[c].sum);
      statuses_[c] = {cases_.constraints[c].is_missed_by(range.high), range.low >= cases_.constraints[c].level};
    }
    if (std::ranges::none_of(members, [&](std::uint32_t c) { return statuses_[c].missed; }))
      std::ranges::copy_if(members, std::back_inserter(unsettled), [&](auto c) { return !statuses_[c].always_met; });
  }
  std::ranges::sort(unsettled);
  unsettled.erase(std::ranges::unique(unsettled).begin(), unsettled.end());
  std::vector<Objective> objectives;
  objectives.reserve(2 * unsettled.size());
  for (const std::uint32_t c : unsettled)
    objectives.insert(objectives.end(), {{cases_.constraints[c].sum, 1}, {cases_.constraints[c].sum, -1}});
  std::vector<std::optional<Plane>> planes = bounder_.linear_upper_bounds(objectives);
  for (std::size_t i = 0; i < unsettled.size(); ++i) {
    const std::optional<Plane>& negated_lower = planes[2 * i + 1];
    std::optional<Plane>& upper = planes[2 * i];
    if (!upper || !negated_lower) continue;
    Status& status = statuses_[unsettled[i]];
    const double least = -negated_lower->peak(box.sides);
    status.always_met = least >= cases_.constraints[unsettled[i]].level;
    status.width = std::max(upper->peak(box.sides) - least, 1 / kLargestValue);
    if (!status.always_met) status.plane = std::move(upper);
  }
}

std::optional<CaseBounder::OpenCase> CaseBounder::open_case(std::uint32_t number) const {
  OpenCase open{.number = number};
  for (const std::uint32_t c : cases_.cases[number]) {
    const Status& status = statuses_[c];
    if (status.missed) return std::nullopt;
    const double level = cases_.constraints[c].level;
    if (!status.plane || std::abs(level) > kLargestValue) continue;
    open.constraints.push_back(c);
    open.conditions.push_back({&*status.plane, level, status.width});
  }
  open.sides = bounder_.box();
  if (!clip(open.conditions, open.sides)) return std::nullopt;
  if (open.conditions.empty()) return open;

  const std::vector<double> weights = lowest_mix(open.conditions, open.sides);
  Enclosure level;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] == 0) continue;
    const Constraint& constraint = cases_.constraints[open.constraints[k]];
    for (const auto [value, weight] : constraint.sum) open.mix.sum.push_back({value, weights[k] * weight});
    level = level + weights[k] * Enclosure::at(constraint.level);
  }
  open.mix.level = level.low;
  return open;
}

/// Bounds each case's mix with optimised slopes, and clips by it. Lanes that would go spare do the same for the single
/// constraints.
void CaseBounder::optimise(std::vector<OpenCase>& open) {
  std::vector<Objective> objectives;
  std::vector<double> levels;
  std::vector<OpenCase*> owners;
  const auto add = [&](OpenCase& owner, const Constraint& constraint) {
    objectives.push_back({constraint.sum});
    levels.push_back(constraint.level);
    owners.push_back(&owner);
  };
  for (OpenCase& one : open) {
    if (!one.mix.sum.empty()) add(one, one.mix);
  }
  const std::size_t mixes = objectives.size();
  for (OpenCase& one : open) {
    for (const std::uint32_t c : one.constraints) {
      if (one.constraints.size() == 1 || objectives.size() % kLaneBlock == 0) break;
      add(one, cases_.constraints[c]);
    }
  }
  // Only the mixes keep the optimisation going.
  std::vector<double> goals = levels;
  std::fill(goals.begin() + static_cast<std::ptrdiff_t>(mixes), goals.end(), kInfinity);
  std::vector<std::optional<Plane>> planes = bounder_.optimised_upper_bounds(objectives, goals);
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const std::optional<Plane>& plane = i < mixes ? owners[i]->mix_plane = std::move(planes[i]) : planes[i];
    if (plane) owners[i]->conditions.push_back({&*plane, levels[i]});
  }
  for (OpenCase& one : open) {
    if (!clip(one.conditions, one.sides)) one.sides.clear();
    one.conditions.clear();
  }
  std::erase_if(open, [&](const OpenCase& one) { return one.sides.size() != bounder_.box().size(); });
}

void CaseBounder::plan_next_step(std::span<const OpenCase> open, OpenBox& box) {
  const auto promise = [](const OpenCase& one) {
    return one.mix_plane ? one.mix_plane->peak(one.sides) - one.mix.level : kLargestValue;
  };
  const OpenCase& likeliest = *std::ranges::max_element(open, {}, promise);
  box.promise = promise(likeliest);
  corner_.resize(box.sides.size());
  for (std::size_t i = 0; i < corner_.size(); ++i) {
    const double slope = likeliest.mix_plane ? likeliest.mix_plane->slopes[i] : 0;
    const Enclosure side = likeliest.sides[i];
    corner_[i] = slope == 0 ? side.middle() : slope > 0 ? side.high : side.low;
  }

  box.side.reset();
  if (likeliest.mix_plane) box.side = bounder_.side_to_split(std::array{Objective{likeliest.mix.sum}}, box.sides);
  if (box.side) return;
  // The mix is as narrow as it can be, or there is none, yet some other constraint may still be ruled out.
  std::vector<Objective> others;
  for (const OpenCase& one : open) {
    for (const std::uint32_t c : cases_.cases[one.number]) {
      if (!statuses_[c].always_met) others.push_back({cases_.constraints[c].sum});
    }
  }
  box.side = bounder_.side_to_split(others, box.sides);
}

bool CaseBounder::narrow(OpenBox& box) {
  bounder_.bound(box.sides, box.phases);
  bound_constraints(box);
  std::vector<OpenCase> open;
  for (const std::uint32_t number : box.cases) {
    if (std::optional<OpenCase> one = open_case(number)) open.push_back(std::move(*one));
  }
  if (!open.empty()) optimise(open);
  std::erase_if(open, [&](const OpenCase& one) { return is_missed_through_limits(bounder_, one.mix); });
  if (!open.empty() && box.tries_tighter_bounds) {
    tighter_.take_box();
    std::erase_if(open, [&](const OpenCase& one) {
      return one.mix_plane && tighter_.rules_out(one.mix, one.mix_plane->peak(one.sides));
    });
    box.tries_tighter_bounds = tighter_.have_paid();
  }
  if (open.empty()) return false;

  box.phases = bounder_.phases();
  box.cases.clear();
  box.sides = open.front().sides;
  for (const OpenCase& one : open) {
    box.cases.push_back(one.number);
    for (std::size_t i = 0; i < box.sides.size(); ++i) box.sides[i] = box.sides[i].hull(one.sides[i]);
  }
  plan_next_step(open, box);
  return true;
}

}  // namespace lpcheck
