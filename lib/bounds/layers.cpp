#include "lib/bounds/layers.hpp"

#include <algorithm>
#include <utility>

#include "lib/bounds/kernels.hpp"

namespace lpcheck {
namespace {

/// Any other element has two operands at most in its linear bounds.
bool is_matrix_row(const Element& element) {
  return element.kind == Element::Kind::kAffine && element.operands.size() > 2;
}

bool belong_together(const Element& first, const Element& next) {
  if (is_matrix_row(first) || is_matrix_row(next))
    return first.operands.data() == next.operands.data() && first.operands.size() == next.operands.size();
  return first.kind == next.kind && first.activation == next.activation &&
         std::ranges::all_of(next.operands, [&](ValueId operand) { return operand < first.id; });
}

void transpose(ElementLayer& layer) {
  const std::size_t operands = layer.elements.front().operands.size();
  layer.row_length = round_up_to_lanes(layer.elements.size());
  layer.transposed.resize(operands * layer.row_length);
  // A cache line at a time, since the rows of a wide layer all compete for the same few places in the cache.
  constexpr std::size_t kLine = 8;
  for (std::size_t first = 0; first < layer.elements.size(); first += kLine) {
    const std::span<const Element> some = layer.elements.subspan(first, std::min(kLine, layer.elements.size() - first));
    for (std::size_t j = 0; j < operands; ++j) {
      double* const line = &layer.transposed[j * layer.row_length + first];
      for (std::size_t i = 0; i < some.size(); ++i) line[i] = some[i].weights[j];
    }
  }
}

/// How many differences of its operands an element bounds by substitution.
std::size_t comparisons_in(const Element& element) {
  using enum Element::Kind;
  const bool compares =
      element.kind == kMin || element.kind == kMax || element.kind == kGreater || element.kind == kArgMax;
  return compares ? element.operands.size() - 1 : 0;
}

}  // namespace

Layers::Layers(const Graph& graph, std::span<const ValueId> wanted)
    : walked_(graph, wanted),
      inputs_(graph.inputs()),
      may_narrow_(graph.value_count()),
      feeds_nonlinear_(graph.value_count()) {
  fold_biases(wanted);
  group();
  estimate(wanted.size());
}

/// Many exporters add a layer's bias in a node of its own. Joining the two saves a pass, and a row's rounding
/// allows for a bias already.
void Layers::fold_biases(std::span<const ValueId> wanted) {
  std::vector<std::size_t> readers(value_count());
  std::vector<const Element*> defining(value_count());
  for (const ValueId value : wanted) ++readers[value];
  for (const Element& element : walked_.in_order()) {
    defining[element.id] = &element;
    for (const ValueId operand : element.operands) ++readers[operand];
  }
  // A coefficient is the sum of a term from each reader.
  longest_sum_ = std::max(walked_.in_order().size() + inputs_, readers.empty() ? 0 : std::ranges::max(readers));

  std::vector<bool> folded(value_count());
  for (Element element : walked_.in_order()) {
    const bool only_shifts = element.kind == Element::Kind::kAffine && element.operands.size() == 1 &&
                             element.weights[0] == 1 && element.divisor == 1;
    const Element* product = only_shifts ? defining[element.operands[0]] : nullptr;
    if (product != nullptr && is_matrix_row(*product) && product->constant == 0 && readers[product->id] == 1 &&
        product->rounding.precision == element.rounding.precision && element.rounding.absolute == 0 &&
        (!element.rounding.rounds() || product->rounding.relative > 1)) {
      folded[product->id] = true;
      element.operands = product->operands;
      element.weights = product->weights;
      element.rounding = product->rounding;
    }
    rounds_ = rounds_ || element.rounding.rounds();
    elements_.push_back(element);
  }
  std::erase_if(elements_, [&](const Element& element) { return folded[element.id]; });
}

void Layers::group() {
  widest_ = inputs_;
  for (std::span<const Element> rest = elements_; !rest.empty();) {
    std::size_t count = 1;
    while (count < rest.size() && belong_together(rest.front(), rest[count])) ++count;
    ElementLayer& layer = layers_.emplace_back(ElementLayer{rest.first(count)});
    for (const Element& element : layer.elements) layer.values.push_back(element.id);
    widest_ = std::max({widest_, count, rest.front().operands.size()});
    if (is_matrix_row(rest.front())) transpose(layer);
    if (const Activation* activation = rest.front().activation; activation != nullptr) {
      layer.pieces = activation->pieces_over(Enclosure::whole());
      layer.first_phase = phase_count_;
      if (!layer.pieces.empty()) phase_count_ += count;
    }
    rest = rest.subspan(count);
  }
}

void Layers::estimate(std::size_t wanted) {
  using enum Element::Kind;
  // Intervals are exact for a value that is one input, scaled or shifted, and for a sum of such values.
  std::vector<bool> is_one_input(value_count());
  std::vector<bool> is_sum_of_inputs(value_count());
  std::fill_n(is_one_input.begin(), inputs_, true);
  // The terms of a value's own layer are not among its ancestors, so its substitution costs about what came before.
  std::vector<double> substitution_work(value_count());
  for (const ElementLayer& layer : layers_) {
    const double earlier_work = rough_work_;
    for (const Element& element : layer.elements) {
      const std::span<const ValueId> operands = element.operands;
      const bool is_affine = element.kind == kAffine;
      const bool rescales = is_affine && operands.size() == 1;
      is_one_input[element.id] = rescales && is_one_input[operands[0]];
      is_sum_of_inputs[element.id] =
          (rescales && is_sum_of_inputs[operands[0]]) ||
          ((layer.is_dense() || rescales) && std::ranges::all_of(operands, [&](ValueId v) { return is_one_input[v]; }));
      const bool is_sum_or_choice =
          is_affine || element.kind == kMin || element.kind == kMax || element.kind == kSelect;
      may_narrow_[element.id] = is_sum_or_choice && !is_sum_of_inputs[element.id] ? 1 : 0;

      rough_work_ += static_cast<double>(operands.size()) + (element.kind == kActivation ? 30 : 4);
      substitution_work[element.id] = may_narrow(element.id) ? earlier_work : 0;
      linear_work_ += earlier_work * static_cast<double>(comparisons_in(element));
      if (is_affine) continue;
      for (const ValueId operand : operands) {
        feeds_nonlinear_[operand] = 1;
        linear_work_ += std::exchange(substitution_work[operand], 0);
      }
    }
  }
  linear_work_ += rough_work_ * static_cast<double>(4 + wanted);
}

}  // namespace lpcheck
