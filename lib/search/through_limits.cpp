#include "lib/search/through_limits.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace lpcheck {
namespace {

/// The limits, if the element is its operand between two of them.
std::optional<Enclosure> clamp_limits_of(const Element& element) {
  if (element.kind != Element::Kind::kActivation) return std::nullopt;
  std::span<const LinearPiece> pieces = element.activation->pieces_over(Enclosure::whole());
  Enclosure limits = Enclosure::whole();
  if (pieces.size() > 1 && pieces.front().line.slope == 0) {
    limits.low = pieces.front().line.offset;
    pieces = pieces.subspan(1);
  }
  if (pieces.size() > 1 && pieces.back().line.slope == 0) {
    limits.high = pieces.back().line.offset;
    pieces = pieces.first(pieces.size() - 1);
  }
  const bool is_clamp = pieces.size() == 1 && pieces.front().line.slope == 1 && pieces.front().line.offset == 0;
  return is_clamp ? std::optional(limits) : std::nullopt;
}

/// Null unless the value is always one of a few others.
const Element* limit_giving(const Bounder& bounder, ValueId value) {
  using enum Element::Kind;
  const auto element = std::ranges::lower_bound(bounder.elements(), value, {}, &Element::id);
  if (element == bounder.elements().end() || element->id != value) return nullptr;
  const bool chooses = element->kind == kMin || element->kind == kMax || element->kind == kSelect;
  return (chooses || clamp_limits_of(*element)) && bounder.range(value).is_bounded() ? &*element : nullptr;
}

/// Asks of one value after another whether the sum would stay below its level with that in the output's place.
class LimitWalk {
 public:
  LimitWalk(Bounder& bounder, std::vector<Weighted> inputs, double weight, double level)
      : bounder_(bounder), inputs_(std::move(inputs)), weight_(weight), level_(level) {}

  bool stays_below(ValueId value) {
    constexpr std::size_t kMostValues = 64;
    if (const auto known = answers_.find(value); known != answers_.end()) return known->second;
    answers_[value] = false;
    const Element* limit = answers_.size() < kMostValues ? limit_giving(bounder_, value) : nullptr;
    return answers_[value] = limit != nullptr ? limit_stays_below(*limit) : plane_stays_below(value);
  }

 private:
  bool limit_stays_below(const Element& limit) {
    const std::span<const ValueId> operands = limit.operands;
    if (const std::optional<Enclosure> ends = clamp_limits_of(limit)) {
      const auto [best, worst] = weight_ > 0 ? std::pair(ends->low, ends->high) : std::pair(ends->high, ends->low);
      return constant_stays_below(worst) ||
             ((std::isinf(best) || constant_stays_below(best)) && stays_below(operands[0]));
    }
    if (const std::optional<ValueId> taken = bounder_.taken_operand(limit.id)) return stays_below(*taken);
    if (limit.kind == Element::Kind::kSelect) return stays_below(operands[1]) && stays_below(operands[2]);
    const bool needs_both = (limit.kind == Element::Kind::kMax) == (weight_ > 0);
    return needs_both ? stays_below(operands[1]) && stays_below(operands[0])
                      : stays_below(operands[1]) || stays_below(operands[0]);
  }

  [[nodiscard]] bool constant_stays_below(double value) const {
    if (!Enclosure::at(value).is_bounded()) return false;
    const Enclosure sum = bounder_.range(inputs_) + Enclosure::at(weight_).widened(0) * Enclosure::at(value);
    return sum.is_bounded() && sum.high < level_;
  }

  bool plane_stays_below(ValueId value) {
    std::vector<Weighted> sum = inputs_;
    sum.push_back({value, weight_});
    const std::optional<Plane> plane = bounder_.linear_upper_bound(sum, 1);
    return plane && plane->peak(bounder_.box()) < level_;
  }

  Bounder& bounder_;
  std::vector<Weighted> inputs_;
  double weight_;
  double level_;
  std::map<ValueId, bool> answers_;
};

}  // namespace

bool is_missed_through_limits(Bounder& bounder, const Constraint& constraint) {
  const auto is_output = [&](const Weighted& term) { return term.value >= bounder.layers().inputs(); };
  // An output alone has its range, which knows of its limits already.
  if (constraint.sum.size() < 2 || std::ranges::count_if(constraint.sum, is_output) != 1) return false;
  const Weighted output = *std::ranges::find_if(constraint.sum, is_output);
  if (limit_giving(bounder, output.value) == nullptr) return false;
  std::vector<Weighted> inputs = constraint.sum;
  std::erase_if(inputs, is_output);
  return LimitWalk(bounder, std::move(inputs), output.weight, constraint.level).stays_below(output.value);
}

}  // namespace lpcheck
