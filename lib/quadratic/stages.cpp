#include "lib/quadratic/stages.hpp"

#include <algorithm>

#include "lib/bounds/interval_box.hpp"
#include "lib/bounds/relaxation.hpp"

namespace lpcheck::quadratic {
namespace {

bool is_identity(const Activation& activation, Enclosure x) {
  const std::span<const LinearPiece> pieces = activation.pieces_over(x);
  return x.is_bounded() && pieces.size() == 1 && pieces.front().line.slope == 1 && pieces.front().line.offset == 0;
}

/// The first stage gets the tightest bounds, so it should be the first hidden layer. What is done to the inputs before
/// any matrix mixes them, such as clipping, is therefore no neuron.
Role role_of(const Element& element, bool is_mixed, const Bounder& bounder) {
  if (element.kind == Element::Kind::kAffine) return Role::kSum;
  if (element.kind != Element::Kind::kActivation) return Role::kSource;
  const Activation& activation = *element.activation;
  if (!is_mixed) return is_identity(activation, bounder.range(element.operands[0])) ? Role::kIdentity : Role::kSource;
  return activation.smooth() != nullptr && activation.smooth()->rounds ? Role::kSource : Role::kNeuron;
}

double weight_of(const Element& element, std::size_t operand) {
  return element.kind == Element::Kind::kAffine ? element.weights[operand] : 1;
}

bool is_composed(Role role) { return role == Role::kSum || role == Role::kIdentity; }

void add_term(double weight, const Remainder& term, Remainder& sum) {
  sum.constant += weight * term.constant;
  sum.error += std::abs(weight) * term.error;
  sum.size += std::abs(weight) * term.size;
}

}  // namespace

std::vector<Role> roles_in(const Bounder& bounder, std::span<const ValueId> wanted) {
  const Layers& layers = bounder.layers();
  std::vector<Role> roles(layers.value_count(), Role::kFixed);
  std::vector<std::uint8_t> mixed(roles.size());
  for (ValueId input = 0; input < layers.inputs(); ++input) {
    if (!is_as_narrow_as_rounding(bounder.box()[input])) roles[input] = Role::kSource;
  }
  // The rows of a matrix all have the same operands, so here and below those are visited once.
  for (const ElementLayer& layer : layers.in_order()) {
    bool varies = false;
    for (const Element& element : layer.elements) {
      if (!layer.is_dense() || &element == layer.elements.data())
        varies = std::ranges::any_of(element.operands, [&](ValueId v) { return roles[v] != Role::kFixed; });
      const bool is_mixed =
          layer.is_dense() || std::ranges::any_of(element.operands, [&](ValueId v) { return mixed[v] != 0; });
      mixed[element.id] = is_mixed ? 1 : 0;
      if (varies) roles[element.id] = role_of(element, is_mixed, bounder);
    }
  }

  std::vector<Role> needed(roles.size(), Role::kUnused);
  for (const ValueId value : wanted) needed[value] = roles[value];
  const ValueId* marked = nullptr;
  for (std::size_t position = layers.elements().size(); position-- > 0;) {
    const Element& element = layers.elements()[position];
    if (!is_composed(needed[element.id]) && needed[element.id] != Role::kNeuron) continue;
    if (std::exchange(marked, element.operands.data()) == element.operands.data()) continue;
    for (const ValueId operand : element.operands) needed[operand] = roles[operand];
  }
  return needed;
}

Stages::Stages(const Layers& layers, std::vector<Role> roles)
    : layers_(layers),
      roles_(std::move(roles)),
      rounding_(kRounding * static_cast<double>(layers.longest_sum() + layers.widest() + 16)),
      shares_(roles_.size()) {
  number_columns();
  compose_sums();
  for (Stage& stage : stages_) {
    stage.weights.reset(stage.neurons.size(), stage.first);
    for (std::size_t row = 0; row < stage.neurons.size(); ++row) {
      for (const auto [column, weight] : shares_[stage.neurons[row]->operands[0]]) stage.weights(row, column) = weight;
    }
  }
}

void Stages::number_columns() {
  std::vector<std::size_t> depths(roles_.size());
  for (const Element& element : layers_.elements()) {
    const Role role = roles_[element.id];
    if (!is_composed(role) && role != Role::kNeuron) continue;
    std::size_t& depth = depths[element.id];
    for (const ValueId operand : element.operands) depth = std::max(depth, depths[operand]);
    if (role != Role::kNeuron) continue;
    stages_.resize(std::max(stages_.size(), ++depth));
    stages_[depth - 1].neurons.push_back(&element);
  }
  for (ValueId value = 0; value < roles_.size(); ++value) {
    if (roles_[value] != Role::kSource) continue;
    sources_.push_back(value);
    shares_[value] = {{columns_++, 1}};
  }
  for (Stage& stage : stages_) {
    stage.first = columns_;
    for (const Element* neuron : stage.neurons) shares_[neuron->id] = {{columns_++, 1}};
  }
}

void Stages::compose_sums() {
  std::vector<double> sums(columns_);
  std::vector<std::size_t> touched;
  for (const Element& element : layers_.elements()) {
    if (!is_composed(roles_[element.id])) continue;
    for (std::size_t k = 0; k < element.operands.size(); ++k) {
      for (const auto [column, weight] : shares_[element.operands[k]]) {
        if (sums[column] == 0) touched.push_back(column);
        sums[column] += weight_of(element, k) * weight;
      }
    }
    shares_[element.id].reserve(touched.size());
    for (const std::size_t column : touched) {
      if (sums[column] != 0) shares_[element.id].push_back({column, std::exchange(sums[column], 0)});
    }
    touched.clear();
  }
}

std::vector<Remainder> Stages::remainders(const Bounder& bounder) const {
  std::vector<Remainder> all(roles_.size());
  for (ValueId value = 0; value < roles_.size(); ++value) {
    if (roles_[value] == Role::kUnused || is_composed(roles_[value])) continue;
    const Enclosure range = bounder.range(value);
    all[value].size = range.magnitude();
    if (roles_[value] == Role::kFixed) all[value] = {range.middle(), radius_of(range), range.magnitude()};
  }
  for (const Element& element : layers_.elements()) {
    if (!is_composed(roles_[element.id])) continue;
    Remainder sum{element.constant, bounder.rounding_error(element.id), std::abs(element.constant)};
    for (std::size_t k = 0; k < element.operands.size(); ++k)
      add_term(weight_of(element, k), all[element.operands[k]], sum);
    sum.error = round_up(sum.error + rounding_ * (sum.size + sum.error));
    all[element.id] = sum;
  }
  return all;
}

Remainder Stages::remainder_of(std::span<const Weighted> sum, std::span<const Remainder> remainders) const {
  Remainder total;
  for (const auto [value, weight] : sum) add_term(weight, remainders[value], total);
  const double rounding = rounding_ + kRounding * static_cast<double>(sum.size());
  total.error = round_up(total.error + rounding * (total.size + total.error));
  return total;
}

Matrix Stages::weights_of(std::span<const Weighted> sum) const {
  std::size_t columns = sources_.size();
  for (const Weighted& term : sum) {
    for (const Share& share : shares_[term.value]) columns = std::max(columns, share.column + 1);
  }
  if (const std::size_t read = stages_in(columns); read > 0)
    columns = stages_[read - 1].first + stages_[read - 1].neurons.size();
  Matrix row(1, columns);
  for (const Weighted& term : sum) {
    for (const auto [column, weight] : shares_[term.value]) row(0, column) += term.weight * weight;
  }
  return row;
}

std::size_t Stages::stages_in(std::size_t columns) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(stages_, [&](const Stage& stage) { return stage.first < columns; }));
}

}  // namespace lpcheck::quadratic
