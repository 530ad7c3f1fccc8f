#include "frontends/formats/trees/onnx_features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "frontends/formats/trees/foreign_tree.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::foreign {
namespace {

constexpr float kLargestFloat32 = std::numeric_limits<float>::max();

/// Sums, products and quotients of floats round the same whether or not they pass through a double.
double feature_value(const Feature& feature, double value) {
  for (const auto& [operation, operand] : feature.steps) {
    if (operation == '+') value += operand;
    if (operation == '*') value *= operand;
    if (operation == '/') value /= operand;
    if (operation == 'f') value = std::abs(value) > kLargestFloat32 ? value * HUGE_VAL : static_cast<float>(value);
  }
  return value;
}

/// Doubles in order, numbered from the one in the middle.
double double_of_rank(std::int64_t rank) { return std::copysign(std::bit_cast<double>(std::abs(rank)), rank); }

Formula unscaled_at_most(const std::string& variable, double threshold, bool strictly, bool in_float32) {
  if (std::isinf(threshold) || (in_float32 && std::abs(threshold) > kLargestFloat32)) return constant(threshold > 0);
  if (!in_float32)
    return comparison(variable, strictly ? Relation::kLess : Relation::kLessEqual, Rational::of_decimal(threshold));
  const auto nearest = static_cast<float>(threshold);
  const bool too_high = strictly ? nearest >= threshold : nearest > threshold;
  return at_most_as_float32(variable, too_high ? std::nextafter(nearest, -HUGE_VALF) : nearest);
}

/// Follows the graph from its inputs to the trees.
class FeatureTracer {
 public:
  explicit FeatureTracer(const onnx::GraphProto& graph) : graph_(graph) {
    for (const onnx::TensorProto& tensor : graph.initializer()) constants_[tensor.name()] = &tensor;
  }

  FeatureMap run(const onnx::NodeProto& ensemble, std::size_t least) && {
    const std::string wanted = ensemble.input().empty() ? "" : ensemble.input(0);
    std::set<std::string> needed{wanted};
    std::vector<const onnx::NodeProto*> nodes;
    for (int position = graph_.node_size(); position-- > 0;) {
      const onnx::NodeProto& node = graph_.node(position);
      if (node.output().empty() || !needed.contains(node.output(0))) continue;
      nodes.push_back(&node);
      needed.insert(node.input().begin(), node.input().end());
    }
    add_inputs(least);
    std::for_each(nodes.rbegin(), nodes.rend(), [&](const onnx::NodeProto* node) { add_node(*node); });
    map_.features = row_of(wanted).features;
    if (least > map_.features.size())
      refuse("a tree uses feature {}, but the trees take {}", least - 1, counted(map_.features.size(), "feature"));
    return std::move(map_);
  }

 private:
  struct Row {
    std::vector<Feature> features;
    bool is_double = false;
  };

  void add_inputs(std::size_t least) {
    std::vector<const onnx::ValueInfoProto*> inputs;
    for (const onnx::ValueInfoProto& input : graph_.input()) {
      if (!constants_.contains(input.name())) inputs.push_back(&input);
    }
    for (const onnx::ValueInfoProto* input : inputs) {
      const auto& type = input->type().tensor_type();
      const bool is_matrix = type.shape().dim_size() == 2;
      const auto declared = static_cast<std::size_t>(is_matrix ? type.shape().dim(1).dim_value() : 0);
      if (is_matrix && declared == 0 && inputs.size() > 1) refuse("the input {} has no width", quote(input->name()));
      const std::size_t width = declared > 0 ? declared : inputs.size() > 1 ? 1 : least;
      if (width > limits::kColumns - map_.columns) refuse("more than {} features", limits::kColumns);
      Row& row = rows_[input->name()] = {{}, type.elem_type() == onnx::TensorProto::DOUBLE};
      for (std::size_t i = 0; i < width; ++i) row.features.push_back({map_.columns + i});
      if (type.elem_type() == onnx::TensorProto::FLOAT) round_to_float32(row);
      if (type.elem_type() == onnx::TensorProto::STRING) rows_.erase(input->name());
      if (declared > 0 || inputs.size() > 1) map_.columns += width;
      if (inputs.size() > 1) map_.names.push_back(input->name());
    }
    if (map_.names.size() != map_.columns) map_.names.clear();
  }

  [[nodiscard]] const Row& row_of(const std::string& tensor) const {
    if (!rows_.contains(tensor)) refuse("the trees do not read numbers from an input of the model");
    return rows_.at(tensor);
  }

  static void round_to_float32(Row& row) {
    for (Feature& feature : row.features) feature.steps.emplace_back();
    row.is_double = false;
  }

  [[nodiscard]] std::vector<double> second_operand(const onnx::NodeProto& node) const {
    if (node.input_size() != 2 || !constants_.contains(node.input(1))) refuse_operator(node);
    return onnx_model::values(*constants_.at(node.input(1)), std::nullopt);
  }

  [[noreturn]] static void refuse_operator(const onnx::NodeProto& node) {
    refuse("the trees' input passes through {} first, which no bound on one state can follow; export the trees alone",
           quote(node.op_type()));
  }

  /// `-` is the addition of the opposite.
  static void apply(char operation, const std::vector<double>& operands, const onnx::NodeProto& node, Row& row) {
    constexpr std::size_t kMostSteps = 64;
    if (operands.size() != 1 && operands.size() != row.features.size())
      refuse("{} has {} for {}", quote(node.op_type()), counted(operands.size(), "number"),
             counted(row.features.size(), "feature"));
    for (std::size_t i = 0; i < row.features.size(); ++i) {
      const double operand = operands[operands.size() == 1 ? 0 : i];
      if (!std::isfinite(operand) || (operand == 0 && operation == '/')) refuse_operator(node);
      if (row.features[i].steps.size() > kMostSteps) refuse("too many operators come before the trees");
      row.features[i].steps.push_back({operation == '-' ? '+' : operation, operation == '-' ? -operand : operand});
    }
    if (!row.is_double) round_to_float32(row);
  }

  [[nodiscard]] Row joined(const onnx::NodeProto& node) const {
    Row row{{}, row_of(node.input(0)).is_double};
    for (const std::string& input : node.input()) {
      std::ranges::copy(row_of(input).features, std::back_inserter(row.features));
      if (row.features.size() > limits::kColumns) refuse("more than {} features", limits::kColumns);
    }
    return row;
  }

  [[nodiscard]] Row chosen(const Row& source, const onnx::NodeProto& node) const {
    Row row{{}, source.is_double};
    for (const double index : second_operand(node)) {
      if (!(index >= 0 && index < static_cast<double>(source.features.size())) ||
          row.features.size() == limits::kColumns)
        refuse_operator(node);
      row.features.push_back(source.features[static_cast<std::size_t>(index)]);
    }
    return row;
  }

  void add_node(const onnx::NodeProto& node) {
    static const std::map<std::string, char> kArithmetic{{"Add", '+'}, {"Sub", '-'}, {"Mul", '*'}, {"Div", '/'}};
    const std::string& kind = node.op_type();
    if (const auto* value = onnx_model::attribute(node, "value"); kind == "Constant" && value != nullptr) {
      constants_[node.output(0)] = &value->t();
      return;
    }
    if (node.input().empty() || !rows_.contains(node.input(0))) refuse_operator(node);
    Row row = row_of(node.input(0));
    const std::int64_t axis = onnx_model::integer(node, "axis", 0);
    const std::int64_t type = onnx_model::integer(node, "to", 0);
    if (kind == "Scaler") {
      apply('-', onnx_model::numbers(node, "offset"), node, row);
      apply('*', onnx_model::numbers(node, "scale"), node, row);
      round_to_float32(row);
    } else if (kArithmetic.contains(kind) && is_real(node.input(0))) {
      apply(kArithmetic.at(kind), second_operand(node), node, row);
    } else if (kind == "Cast" && type == onnx::TensorProto::FLOAT) {
      if (!ends_in_float32(row)) round_to_float32(row);
    } else if (kind == "Cast" && type == onnx::TensorProto::DOUBLE) {
      row.is_double = true;
    } else if (kind == "Concat" && (axis == 1 || axis == -1)) {
      row = joined(node);
    } else if (kind == "ArrayFeatureExtractor" || (kind == "Gather" && (axis == 1 || axis == -1))) {
      row = chosen(row, node);
    } else if (kind != "Identity" && (kind != "Reshape" || !keeps_rows(node, row))) {
      refuse_operator(node);
    }
    rows_[node.output(0)] = std::move(row);
  }

  static bool ends_in_float32(const Row& row) {
    return !row.is_double && std::ranges::none_of(row.features, [](const Feature& each) { return each.steps.empty(); });
  }

  /// Integers divide and overflow in their own way.
  [[nodiscard]] bool is_real(const std::string& tensor) const {
    return row_of(tensor).is_double || ends_in_float32(row_of(tensor));
  }

  [[nodiscard]] bool keeps_rows(const onnx::NodeProto& reshape, const Row& row) const {
    return second_operand(reshape) == std::vector{-1.0, static_cast<double>(row.features.size())};
  }

  const onnx::GraphProto& graph_;
  std::map<std::string, const onnx::TensorProto*> constants_;
  std::map<std::string, Row> rows_;
  FeatureMap map_;
};

}  // namespace

Formula Feature::at_most(const std::string& variable, double threshold, bool strictly) const {
  if (std::ranges::all_of(steps, [](const Step& step) { return step.operation == 'f'; }))
    return unscaled_at_most(variable, threshold, strictly, !steps.empty());
  // Undoing the arithmetic would miss its rounding, so the last double on this side is found by halving.
  const auto holds = [&](std::int64_t rank) {
    const double value = feature_value(*this, double_of_rank(rank));
    return strictly ? value < threshold : value <= threshold;
  };
  auto high = std::bit_cast<std::int64_t>(double{kLargestFloat32});
  std::int64_t low = -high;
  const bool holds_below = holds(low);
  if (holds_below == holds(high)) return constant(holds_below);
  while (low + 1 < high) {
    const std::int64_t middle = std::midpoint(low, high);
    (holds(middle) == holds_below ? low : high) = middle;
  }
  return comparison(variable, holds_below ? Relation::kLessEqual : Relation::kGreater,
                    Rational::of_decimal(double_of_rank(low)));
}

FeatureMap FeatureMap::of(const onnx::GraphProto& graph, const onnx::NodeProto& ensemble, std::size_t least) {
  return FeatureTracer(graph).run(ensemble, least);
}

}  // namespace lpcheck::foreign
