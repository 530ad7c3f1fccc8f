#include "lib/reach/controller_pass.hpp"

#include <numeric>

#include "lib/bounds/intervals.hpp"
#include "lib/reach/evaluation.hpp"

namespace lpcheck::reach {
namespace {

std::vector<ValueId> values_wanted_of(const Controller& controller) {
  std::vector<ValueId> values;
  for (const Slot slot : controller.outputs) values.push_back(controller.graph.value_of(slot));
  for (const Slot slot : controller.next_memory) values.push_back(controller.graph.value_of(slot));
  return values;
}

/// One layer down: the values that these are the same increasing function of, if there are such. Rounding
/// could make two of them equal.
std::optional<std::vector<ValueId>> equally_ordered(std::span<const ValueId> scores,
                                                    std::span<const Element> elements) {
  const auto element_of = [&](ValueId value) {
    const auto found = std::ranges::lower_bound(elements, value, {}, &Element::id);
    return found != elements.end() && found->id == value ? &*found : nullptr;
  };
  const auto increases = [](const Element& element) {
    if (element.kind == Element::Kind::kAffine) return !element.weights.empty() && element.weights[0] > 0;
    return element.kind == Element::Kind::kActivation &&
           std::ranges::any_of(std::array{Operator::kExp, Operator::kLog, Operator::kTanh, Operator::kSigmoid},
                               [&](Operator op) { return element.activation->smooth() == activation_of(op).smooth(); });
  };
  const Element* first = element_of(scores.front());
  if (first == nullptr || !increases(*first)) return std::nullopt;
  std::vector<ValueId> inner;
  for (const ValueId score : scores) {
    const Element* element = element_of(score);
    const bool is_alike = element != nullptr && !element->rounding.rounds() && element->kind == first->kind &&
                          element->activation == first->activation && element->constant == first->constant &&
                          element->divisor == first->divisor && std::ranges::equal(element->weights, first->weights) &&
                          std::ranges::equal(element->operands.subspan(1), first->operands.subspan(1));
    if (!is_alike) return std::nullopt;
    inner.push_back(element->operands[0]);
  }
  return inner;
}

}  // namespace

ControllerPass::ControllerPass(const Controller& controller, Arithmetic arithmetic)
    : wanted_(values_wanted_of(controller)),
      outputs_(controller.outputs.size()),
      elements_(controller.graph, wanted_, arithmetic),
      readers_(controller.graph.value_count()),
      forms_(readers_.size()),
      ranges_(readers_.size()) {
  plan();
}

void ControllerPass::plan() {
  for (const Element& element : elements_.in_order()) {
    const bool is_row = element.kind == Element::Kind::kAffine && element.operands.size() > 2;
    const auto continues = [&](const Stage& stage) {
      return !stage.map.biases.empty() && stage.first->operands.data() == element.operands.data() &&
             stage.first->id + stage.map.biases.size() == element.id &&
             stage.map.weights.data() + stage.map.weights.size() == element.weights.data();
    };
    if (!is_row || stages_.empty() || !continues(stages_.back())) {
      stages_.push_back({&element, {element.weights.first(0)}});
      for (const ValueId operand : element.operands) ++readers_[operand];
    }
    if (element.kind == Element::Kind::kArgMax) {
      std::vector<ValueId>& scores = stages_.back().scores = {element.operands.begin(), element.operands.end()};
      while (const auto inner = equally_ordered(scores, elements_.in_order())) scores = *inner;
    }
    if (!is_row) continue;
    LinearMap& map = stages_.back().map;
    map.weights = {map.weights.data(), map.weights.size() + element.weights.size()};
    map.biases.push_back(element.constant);
    double size = 0;
    for (const double weight : element.weights) size = round_up(size + std::abs(weight));
    map.sizes.push_back(size);
  }
  for (const ValueId value : wanted_) ++readers_[value];
}

bool ControllerPass::next_branch() {
  while (!choices_.empty() && ++choices_.back().taken == choices_.back().ways) choices_.pop_back();
  return !choices_.empty();
}

Form ControllerPass::sum_of(const Element& element) {
  Form sum = AffineArithmetic::constant(Enclosure::at(element.constant));
  for (std::size_t i = 0; i < element.operands.size(); ++i) {
    Form term = forms_[element.operands[i]];
    const Enclosure weight = Enclosure::at(element.weights[i]);
    if (element.divisor != 1) {
      term = AffineArithmetic::scaled(weight.widened(0), term);
    } else if (weight.low != 1) {
      term = AffineArithmetic::scaled(weight, term);
    }
    sum = i == 0 && element.constant == 0 ? term : arithmetic_.sum(term, sum);
  }
  return sum;
}

/// A branch that is never taken may be anything, even undefined.
Form ControllerPass::selection_of(const Element& element) {
  const Enclosure condition = arithmetic_.tightened(forms_[element.operands[0]]).range;
  const Form& then = forms_[element.operands[1]];
  const Form& otherwise = forms_[element.operands[2]];
  if (condition.low > 0) return then;
  if (condition.high <= 0) return otherwise;
  const bool is_defined = condition.is_defined() && then.is_defined() && otherwise.is_defined();
  return AffineArithmetic::constant(is_defined ? then.range.hull(otherwise.range) : Enclosure::undefined());
}

bool ControllerPass::are_defined(std::span<const ValueId> values) const {
  return std::ranges::all_of(values, [&](ValueId value) { return forms_[value].is_defined(); });
}

Form ControllerPass::position_of_greatest(std::span<const ValueId> scores) {
  // Further choices in one run are not followed apart, since the ways multiply.
  constexpr std::size_t kMostChoices = 4;
  if (!are_defined(scores)) return AffineArithmetic::constant(Enclosure::undefined());
  const auto lead = [&](std::size_t a, std::size_t b) {
    return arithmetic_.tightened(arithmetic_.difference(forms_[scores[a]], forms_[scores[b]]));
  };
  const auto leader = static_cast<std::size_t>(
      std::ranges::max_element(scores, {}, [&](ValueId score) { return forms_[score].centre; }) - scores.begin());
  std::vector<std::size_t> candidates;
  for (std::size_t other = 0; other < scores.size(); ++other) {
    // The first among equals wins.
    const bool loses = other > leader && forms_[scores[other]].range.high <= forms_[scores[leader]].range.low;
    if (other == leader || !(loses || lead(other, leader).range.high < 0)) candidates.push_back(other);
  }
  if (candidates.size() == 1 || choices_met_ == kMostChoices)
    return AffineArithmetic::constant(
        {static_cast<double>(candidates.front()), static_cast<double>(candidates.back())});
  if (choices_met_ == choices_.size()) choices_.push_back({0, candidates.size()});
  const std::size_t winner = candidates[choices_[choices_met_++].taken];
  for (const std::size_t other : candidates) {
    if (other != winner) results_.push_back(lead(winner, other));
  }
  return AffineArithmetic::constant(Enclosure::at(static_cast<double>(winner)));
}

Form ControllerPass::form_of(const Stage& stage) {
  const Element& element = *stage.first;
  const auto operand = [&](std::size_t i) -> const Form& { return forms_[element.operands[i]]; };
  switch (element.kind) {
    case Element::Kind::kAffine: return sum_of(element);
    case Element::Kind::kActivation: return arithmetic_.apply(*element.activation, operand(0));
    case Element::Kind::kProduct: return arithmetic_.product(operand(0), operand(1));
    case Element::Kind::kQuotient:
      return arithmetic_.product(operand(0), arithmetic_.apply(activation_of(Operator::kReciprocal), operand(1)));
    case Element::Kind::kMin: return arithmetic_.minimum(operand(0), operand(1));
    case Element::Kind::kMax: return arithmetic_.maximum(operand(0), operand(1));
    case Element::Kind::kGreater: return position_of_greatest(std::array{element.operands[1], element.operands[0]});
    case Element::Kind::kSelect: return selection_of(element);
    case Element::Kind::kArgMax:
      return position_of_greatest(are_defined(element.operands) ? stage.scores : element.operands);
    case Element::Kind::kConstant: break;
  }
  return AffineArithmetic::constant(Enclosure::at(element.constant));
}

Form ControllerPass::rounded(const Element& element, const Form& exact) {
  if (!element.rounding.rounds() || !exact.is_defined()) return exact;
  for (const ValueId operand : element.operands) ranges_[operand] = forms_[operand].range;
  RoundedRange result;
  if (element.kind == Element::Kind::kAffine) {
    const AffineRange sum = affine_range(element, ranges_);
    result = {sum.range, sum.error};
  } else {
    result = rounded_range(element.rounding, exact.range, ranges_[element.operands[0]]);
  }
  if (!result.range.is_bounded()) return AffineArithmetic::constant(Enclosure::undefined());
  Form form = result.error == 0 ? exact : AffineArithmetic::shifted(exact, {-result.error, result.error});
  if (form.is_defined()) form.range = form.range.within(result.range);
  return form;
}

void ControllerPass::round_rows(const Stage& stage) {
  sizes_.clear();
  for (const Form& operand : operands_) sizes_.push_back(operand.range.magnitude());
  const float of_live_terms = rounding_of_sum(
      stage.first->rounding.precision, sizes_.size() - static_cast<std::size_t>(std::ranges::count(sizes_, 0.0)));
  for (const Element& row : std::span(stage.first, stage.map.biases.size())) {
    Form& form = forms_[row.id];
    if (!row.rounding.rounds() || row.rounding.is_monotone ||
        row.rounding.precision != stage.first->rounding.precision) {
      form = rounded(row, form);
      continue;
    }
    Rounding rounding = row.rounding;
    rounding.relative = std::min(rounding.relative, of_live_terms);
    const double size =
        std::transform_reduce(sizes_.begin(), sizes_.end(), row.weights.begin(), std::abs(row.constant), std::plus(),
                              [](double x, double weight) { return x * std::abs(weight); });
    const double error = rounding.error(size);
    form = rounding.format().overflows_at(size + error) ? AffineArithmetic::constant(Enclosure::undefined())
                                                        : AffineArithmetic::shifted(form, {-error, error});
  }
}

void ControllerPass::store(ValueId value, const Form& form) {
  forms_[value] = readers_[value] > 1 && form.length > 0 ? arithmetic_.with_symbol_above(1e-6, form) : form;
}

void ControllerPass::run(AffineArithmetic& outer, std::span<const Form> inputs) {
  constexpr std::size_t kSymbolsForEachResult = 6;
  choices_met_ = 0;
  results_.resize(wanted_.size());
  std::ranges::copy(inputs, forms_.begin());
  arithmetic_.start_over(outer, std::span(forms_).first(inputs.size()));
  for (const Stage& stage : stages_) {
    const Element& element = *stage.first;
    if (stage.map.biases.empty()) {
      store(element.id, rounded(element, form_of(stage)));
      continue;
    }
    operands_.clear();
    for (const ValueId operand : element.operands) operands_.push_back(forms_[operand]);
    arithmetic_.apply(stage.map, operands_, std::span(forms_).subspan(element.id, stage.map.biases.size()));
    const std::span<const Element> rows(stage.first, stage.map.biases.size());
    if (std::ranges::any_of(rows, &Rounding::rounds, &Element::rounding)) round_rows(stage);
  }
  for (std::size_t i = 0; i < wanted_.size(); ++i) results_[i] = forms_[wanted_[i]];
  // All the errors of a single result add up to one without loss.
  const auto varying = static_cast<std::size_t>(std::ranges::count_if(results_, std::identity(), &Form::length));
  arithmetic_.return_to(outer, results_, varying > 1 ? kSymbolsForEachResult * varying : 1);
}

}  // namespace lpcheck::reach
