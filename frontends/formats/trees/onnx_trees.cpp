// ONNX's TreeEnsembleRegressor and TreeEnsembleClassifier, which list the nodes of all trees in parallel arrays.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "frontends/formats/onnx/model.hpp"
#include "frontends/formats/trees/foreign_tree.hpp"
#include "frontends/formats/trees/onnx_tree_outputs.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::foreign {
namespace {

class Ensemble {
 public:
  Ensemble(const onnx::GraphProto& graph, const onnx::NodeProto& node, const FeatureNames& names)
      : node_(node),
        names_(names),
        outputs_(node),
        trees_(tree_ids(node, "nodes_treeids")),
        nodes_(tree_ids(node, "nodes_nodeids")),
        features_(tree_ids(node, "nodes_featureids")),
        if_true_(tree_ids(node, "nodes_truenodeids")),
        if_false_(tree_ids(node, "nodes_falsenodeids")),
        thresholds_(tree_reals(node, "nodes_values")) {
    if (const auto* modes = onnx_model::attribute(node, "nodes_modes"))
      modes_.assign(modes->strings().begin(), modes->strings().end());
    for (const std::size_t size :
         {nodes_.size(), features_.size(), if_true_.size(), if_false_.size(), thresholds_.size(), modes_.size()}) {
      if (size != trees_.size() || size == 0) refuse("the lists of the trees' nodes are empty or differ in length");
    }
    find_input(graph);
  }

  Program read() {
    std::set<NodeKey> children;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (!position_.emplace(NodeKey(trees_[i], nodes_[i]), i).second)
        refuse("tree {} has two nodes numbered {}", trees_[i], nodes_[i]);
      if (modes_[i] != "LEAF") children.insert({{trees_[i], if_true_[i]}, {trees_[i], if_false_[i]}});
    }
    Program program{.meta = outputs_.of_ensemble()};
    for (const auto& [key, position] : position_) {
      if (children.contains(key)) continue;
      std::vector<Formula> path;
      walk(key, path, program.neurons.emplace_back(Neuron{fmt::format("tree{}", key.first)}));
    }
    if (visited_.size() != nodes_.size()) refuse("some nodes belong to no tree");
    return program;
  }

  [[nodiscard]] std::vector<std::string> states() const {
    if (!names_.given().empty() && declared_ > 0 && names_.given().size() != declared_) {
      refuse("the trees take {}, but --state has {}", counted(declared_, "feature"),
             counted(names_.given().size(), "name"));
    }
    std::vector<std::string> names;
    for (std::size_t f = 0; f < std::max({declared_, used_, names_.given().size()}); ++f) names.push_back(names_.of(f));
    return names;
  }

 private:
  /// The rules must be over the model's own input, so nothing but a cast may come before the trees.
  void find_input(const onnx::GraphProto& graph) {
    std::string tensor = node_.input().empty() ? "" : node_.input(0);
    for (int position = graph.node_size(); position-- > 0;) {
      const onnx::NodeProto* earlier = &graph.node(position);
      if (std::ranges::count(earlier->output(), tensor) == 0) continue;
      const std::int64_t type = earlier->op_type() == "Identity" ? std::int64_t{onnx::TensorProto::DOUBLE}
                                : earlier->op_type() == "Cast"   ? onnx_model::integer(*earlier, "to", 0)
                                                                 : 0;
      if ((type != onnx::TensorProto::FLOAT && type != onnx::TensorProto::DOUBLE) || earlier->input().empty()) {
        refuse("the trees' input passes through {} first; export the trees alone", quote(earlier->op_type()));
      }
      in_float32_ = in_float32_ || type == onnx::TensorProto::FLOAT;
      tensor = earlier->input(0);
    }
    const auto input = std::ranges::find(graph.input(), tensor, &onnx::ValueInfoProto::name);
    if (input == graph.input().end()) refuse("the trees do not read an input of the model");
    const auto& type = input->type().tensor_type();
    in_float32_ = in_float32_ || type.elem_type() == onnx::TensorProto::FLOAT;
    if (type.shape().dim_size() == 2) declared_ = static_cast<std::size_t>(type.shape().dim(1).dim_value());
    if (declared_ > limits::kColumns) refuse("more than {} features", limits::kColumns);
  }

  [[nodiscard]] Formula at_most(const std::string& variable, double threshold, bool strictly) const {
    constexpr float kLargest = std::numeric_limits<float>::max();
    if (std::isinf(threshold) || (in_float32_ && std::abs(threshold) > kLargest)) return constant(threshold > 0);
    if (!in_float32_)
      return comparison(variable, strictly ? Relation::kLess : Relation::kLessEqual, Rational::of_decimal(threshold));
    const auto nearest = static_cast<float>(threshold);
    const bool too_high = strictly ? nearest >= threshold : nearest > threshold;
    return at_most_as_float32(variable,
                              too_high ? std::nextafter(nearest, -std::numeric_limits<float>::infinity()) : nearest);
  }

  Formula condition(std::size_t i) {
    const auto feature = static_cast<std::size_t>(features_[i]);
    if (feature >= limits::kColumns || std::isnan(thresholds_[i]))
      refuse("node {} of tree {} has an impossible feature or a NaN threshold", nodes_[i], trees_[i]);
    used_ = std::max(used_, feature + 1);
    const Formula below = at_most(names_.of(feature), thresholds_[i], true);
    const Formula not_above = at_most(names_.of(feature), thresholds_[i], false);
    const std::string& mode = modes_[i];
    if (mode == "BRANCH_LEQ" || mode == "BRANCH_LT") return mode == "BRANCH_LT" ? below : not_above;
    if (mode == "BRANCH_GTE" || mode == "BRANCH_GT") return negation(mode == "BRANCH_GT" ? not_above : below);
    if (mode != "BRANCH_EQ" && mode != "BRANCH_NEQ")
      refuse("node {} of tree {} has the unknown mode {}", nodes_[i], trees_[i], quote(mode));
    const Formula equal = conjunction({negation(below), not_above});
    return mode == "BRANCH_EQ" ? equal : negation(equal);
  }

  void walk(const NodeKey& key, std::vector<Formula>& path, Neuron& neuron) {
    if (!position_.contains(key) || !visited_.insert(key).second)
      refuse("node {} of tree {} is missing, or is reached twice", key.second, key.first);
    if (path.size() > limits::kImportedTreeDepth)
      refuse("tree {} is more than {} deep", key.first, limits::kImportedTreeDepth);
    const std::size_t i = position_.at(key);
    if (modes_[i] == "LEAF") {
      Rule rule{std::to_string(key.second), flattened(conjunction(path)), outputs_.of_leaf(key)};
      // Only missing values lie beyond an infinite threshold.
      if (rule.formula.kind != Formula::Kind::kFalse) neuron.rules.push_back(std::move(rule));
      return;
    }
    path.push_back(condition(i));
    walk({key.first, if_true_[i]}, path, neuron);
    path.back() = negation(path.back());
    walk({key.first, if_false_[i]}, path, neuron);
    path.pop_back();
  }

  const onnx::NodeProto& node_;
  const FeatureNames& names_;
  TreeOutputs outputs_;
  std::vector<std::int64_t> trees_;
  std::vector<std::int64_t> nodes_;
  std::vector<std::int64_t> features_;
  std::vector<std::int64_t> if_true_;
  std::vector<std::int64_t> if_false_;
  std::vector<double> thresholds_;
  std::vector<std::string> modes_;
  std::map<NodeKey, std::size_t> position_;
  std::set<NodeKey> visited_;
  bool in_float32_ = false;
  std::size_t declared_ = 0;
  std::size_t used_ = 0;
};

}  // namespace

Import read_onnx_trees(const std::string& bytes, const std::string& file, const FeatureNames& names) {
  const onnx::ModelProto model = onnx_model::parse(bytes, file);
  const auto& nodes = model.graph().node();
  const auto is_ensemble = [](const onnx::NodeProto& node) {
    return node.op_type() == "TreeEnsembleRegressor" || node.op_type() == "TreeEnsembleClassifier";
  };
  if (const auto count = std::ranges::count_if(nodes, is_ensemble); count != 1) {
    refuse(
        "{}: expected one TreeEnsembleRegressor or TreeEnsembleClassifier, found {} (for a neural policy, use lpcheck "
        "record)",
        file, count);
  }
  Program program;
  std::vector<std::string> states;
  try {
    Ensemble ensemble(model.graph(), *std::ranges::find_if(nodes, is_ensemble), names);
    program = ensemble.read();
    states = ensemble.states();
  } catch (const InputError& error) {
    refuse("{}: {}", file, error.what());
  }
  return {finished(std::move(program), states, file)};
}

}  // namespace lpcheck::foreign
