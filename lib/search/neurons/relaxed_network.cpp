#include "lib/search/neurons/relaxed_network.hpp"

#include <algorithm>
#include <array>

#include "lib/bounds/envelope.hpp"

namespace lpcheck {
namespace {

using SumPart = std::pair<const RelaxedNetwork::Sum*, double>;

/// The range of output - slope × (the input's terms), given that of output - slope × input.
Enclosure without_constant(Enclosure offsets, double slope, const RelaxedNetwork::Sum& input) {
  if (slope == 0) return offsets;
  return offsets + slope * Enclosure::at(input.constant).widened(input.error + 2 * kRounding * input.size);
}

std::vector<SparseTerm> terms_of_side(std::uint32_t output, double slope, const RelaxedNetwork::Sum& input) {
  std::vector<SparseTerm> terms;
  for (const auto [variable, weight] : input.terms) terms.push_back({variable, -slope * weight});
  terms.push_back({output, 1});
  return terms;
}

}  // namespace

Enclosure RelaxedNetwork::Neuron::range_of(const Side& side, Enclosure part) const {
  const std::span<const LinearPiece> pieces = activation->pieces_over(part);
  const auto offset_at = [&](const LinearPiece& piece, double x) {
    return piece.at(x) - side.slope * Enclosure::at(x);
  };
  Enclosure offsets = offset_at(pieces.front(), part.low).hull(offset_at(pieces.back(), part.high));
  for (const LinearPiece& piece : pieces.subspan(1)) offsets = offsets.hull(offset_at(piece, piece.start));
  return without_constant(offsets, side.slope, input);
}

RelaxedNetwork::RelaxedNetwork(const Bounder& bounder) : sums_(bounder.layers().value_count()) {
  // The inverse of the simplex method then takes 12 MB, and this about a second.
  constexpr std::size_t kMostVariables = 1200;
  constexpr double kMostWork = 5e9;
  constexpr std::size_t kNeuronsForEachOtherBend = 4;
  const std::size_t inputs = bounder.box().size();
  for (ValueId input = 0; input < inputs; ++input) sums_[input] = variable_within(bounder.range(input));
  if (program_.variables.size() < inputs) return;
  for (const Element& element : bounder.elements()) {
    if (program_.variables.size() > kMostVariables || work_ > kMostWork) return;
    sums_[element.id] = sum_for(element, bounder);
  }
  const std::size_t others = program_.variables.size() - inputs - neurons_.size();
  is_usable_ = !neurons_.empty() && others * kNeuronsForEachOtherBend <= neurons_.size();
  // Rows come after all the variables, of which the margin is the last.
  program_.objective = static_cast<std::uint32_t>(program_.variables.size());
  program_.variables.push_back({0, 1});
  for (Neuron& neuron : neurons_) {
    for (Neuron::Side& side : neuron.sides) side.constraint += side.slope == 0 ? 0 : program_.variables.size();
  }
}

RelaxedNetwork::Sum RelaxedNetwork::variable_within(Enclosure range) {
  if (!range.is_bounded()) return {.error = kInfinity};
  program_.variables.push_back(range);
  return {{{static_cast<std::uint32_t>(program_.variables.size() - 1), 1}}, 0, 0, range.magnitude()};
}

RelaxedNetwork::Sum RelaxedNetwork::combined(std::span<const SumPart> parts, double constant) const {
  Sum sum{.constant = constant, .size = std::abs(constant)};
  std::vector<double> weights(program_.variables.size());
  for (const auto& [part, factor] : parts) {
    for (const auto [variable, weight] : part->terms) weights[variable] += factor * weight;
    sum.constant += factor * part->constant;
    sum.error += std::abs(factor) * part->error;
    sum.size += std::abs(factor) * part->size;
  }
  for (std::uint32_t variable = 0; variable < weights.size(); ++variable) {
    if (weights[variable] != 0) sum.terms.push_back({variable, weights[variable]});
  }
  // The spare roundings are for factors that are only the nearest doubles.
  sum.error = round_up(sum.error + kRounding * static_cast<double>(parts.size() + 4) * (sum.size + sum.error));
  return sum.error + sum.size <= kLargestValue ? sum : Sum{.error = kInfinity};
}

Enclosure RelaxedNetwork::range_of(const Sum& sum) const {
  Enclosure range = Enclosure::at(sum.constant).widened(sum.error);
  for (const auto [variable, weight] : sum.terms) range = range + weight * program_.variables[variable];
  return range;
}

/// `rounding` is what a runtime may add to the function's value.
RelaxedNetwork::Sum RelaxedNetwork::bent(const Activation& activation, Sum input, Enclosure range, double rounding) {
  const std::span<const LinearPiece> pieces = activation.pieces_over(range);
  if (pieces.size() == 1) return combined(std::array{SumPart{&input, pieces[0].line.slope}}, pieces[0].line.offset);
  const Envelope envelope = envelope_of(activation, range);
  Sum output = variable_within(envelope.values);
  if (output.terms.empty()) return output;
  output.error = rounding;
  const std::uint32_t variable = output.terms.front().variable;
  const auto add_row = [&](double slope, Enclosure own) {
    program_.rows.push_back({terms_of_side(variable, slope, input), own});
    return program_.rows.size() - 1;
  };
  const std::array lines{envelope.closest.lower, envelope.alternative.lower, envelope.closest.upper,
                         envelope.alternative.upper};
  if (pieces.empty()) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      Enclosure offsets = envelope.values - lines[i].slope * range;
      (i < 2 ? offsets.low : offsets.high) = lines[i].offset;
      const Enclosure own = without_constant(offsets, lines[i].slope, input);
      if (lines[i].slope != 0 && own.is_bounded() && own.is_defined()) add_row(lines[i].slope, own);
    }
    return output;
  }

  std::vector<double> slopes;
  for (const Line& line : lines) slopes.push_back(line.slope);
  for (const LinearPiece& piece : pieces) slopes.push_back(piece.line.slope);
  std::ranges::sort(slopes);
  slopes.erase(std::ranges::unique(slopes).begin(), slopes.end());
  Neuron neuron{&activation, input, range, variable};
  for (const double slope : slopes)
    neuron.sides.push_back({slope, slope == 0 ? variable : add_row(slope, neuron.range_of({slope}, range))});
  neurons_.push_back(std::move(neuron));
  return output;
}

/// max(a, b) = b + relu(a - b), and min(a, b) = a - relu(a - b).
RelaxedNetwork::Sum RelaxedNetwork::extreme(const Element& element, const Bounder& bounder) {
  static const Activation kRectifier = operator_info(Operator::kRelu).activation();
  const Sum& a = sums_[element.operands[0]];
  const Sum& b = sums_[element.operands[1]];
  Sum difference = combined(std::array{SumPart{&a, 1}, SumPart{&b, -1}}, 0);
  if (difference.error == kInfinity) return variable_within(bounder.range(element.id));
  const Enclosure range =
      range_of(difference).within(bounder.range(element.operands[0]) - bounder.range(element.operands[1]));
  const Sum excess = bent(kRectifier, std::move(difference), range, 0);
  const bool is_max = element.kind == Element::Kind::kMax;
  return combined(std::array{SumPart{is_max ? &b : &a, 1}, SumPart{&excess, is_max ? 1 : -1}}, 0);
}

RelaxedNetwork::Sum RelaxedNetwork::sum_for(const Element& element, const Bounder& bounder) {
  using enum Element::Kind;
  constexpr double kWorkOfATerm = 8;
  const Enclosure range = bounder.range(element.id);
  if (!range.is_bounded()) return {.error = kInfinity};
  if (range.width() == 0) return {.constant = range.low, .size = range.magnitude()};
  if (const std::optional<ValueId> taken = bounder.taken_operand(element.id)) return sums_[*taken];
  std::vector<SumPart> parts;
  for (std::size_t i = 0; i < element.operands.size(); ++i) {
    const Sum& operand = sums_[element.operands[i]];
    if (operand.error == kInfinity) return variable_within(range);
    work_ += kWorkOfATerm * static_cast<double>(operand.terms.size() + 1);
    if (element.kind == kAffine && element.weights[i] != 0) parts.emplace_back(&operand, element.weights[i]);
  }
  if (element.kind == kMin || element.kind == kMax) return extreme(element, bounder);
  if (element.kind == kActivation) {
    const ValueId operand = element.operands[0];
    return bent(*element.activation, sums_[operand], bounder.range(operand), bounder.rounding_error(element.id));
  }
  if (element.kind != kAffine) return variable_within(range);
  Sum sum = combined(parts, element.constant);
  sum.error = round_up(sum.error + bounder.rounding_error(element.id));
  return sum.error <= kLargestValue ? sum : variable_within(range);
}

LinearProgram RelaxedNetwork::program_for(const Cases& cases, std::size_t number) const {
  LinearProgram program = program_;
  for (const std::uint32_t c : cases.cases[number]) {
    const Constraint& constraint = cases.constraints[c];
    std::vector<SumPart> parts;
    for (const auto [value, weight] : constraint.sum) parts.emplace_back(&sums_[value], weight);
    Sum excess = combined(parts, -constraint.level);
    if (excess.error == kInfinity || !range_of(excess).is_bounded()) continue;
    // Each counts in units of its own range. With a margin of 0, this row is just the constraint.
    const Enclosure range = range_of(excess);
    const double least = round_down(-excess.constant - excess.error);
    excess.terms.push_back({program.objective, -range.width()});
    program.rows.push_back({std::move(excess.terms), {least, std::max(least, round_up(range.high - excess.constant))}});
  }
  return program;
}

}  // namespace lpcheck
