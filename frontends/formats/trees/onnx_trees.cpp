// ONNX's TreeEnsembleRegressor and TreeEnsembleClassifier, which list the nodes of all trees in parallel arrays.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "frontends/formats/onnx/model.hpp"
#include "frontends/formats/trees/foreign_tree.hpp"
#include "frontends/formats/trees/onnx_features.hpp"
#include "frontends/formats/trees/onnx_tree_outputs.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::foreign {
namespace {

class Ensemble {
 public:
  Ensemble(const onnx::GraphProto& graph, const onnx::NodeProto& node, const FeatureNames& names)
      : outputs_(node),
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
    std::size_t used = 0;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (modes_[i] == "LEAF") continue;
      if (static_cast<std::size_t>(features_[i]) >= limits::kColumns || std::isnan(thresholds_[i]))
        refuse("node {} of tree {} has an impossible feature or a NaN threshold", nodes_[i], trees_[i]);
      used = std::max(used, static_cast<std::size_t>(features_[i]) + 1);
    }
    map_ = FeatureMap::of(graph, node, used);
    name_states(names, used);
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

  [[nodiscard]] const std::vector<std::string>& states() const { return states_; }

 private:
  void name_states(const FeatureNames& names, std::size_t used) {
    const std::size_t given = names.given().size();
    if (given > 0 && map_.columns > 0 && given != map_.columns)
      refuse("the trees take {}, but --state has {}", counted(map_.columns, "feature"), counted(given, "name"));
    if (given == 0) states_ = map_.names;
    while (states_.size() < (map_.columns > 0 ? map_.columns : std::max(used, given)))
      states_.push_back(names.of(states_.size()));
  }

  [[nodiscard]] Formula condition(std::size_t i) const {
    const Feature& feature = map_.features[static_cast<std::size_t>(features_[i])];
    const Formula below = feature.at_most(states_[feature.column], thresholds_[i], true);
    const Formula not_above = feature.at_most(states_[feature.column], thresholds_[i], false);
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
  FeatureMap map_;
  std::vector<std::string> states_;
};

bool is_ensemble(const onnx::NodeProto& node) {
  return node.op_type() == "TreeEnsembleRegressor" || node.op_type() == "TreeEnsembleClassifier";
}

}  // namespace

bool has_onnx_trees(const std::string& bytes, const std::string& file) {
  const onnx::ModelProto model = onnx_model::parse(bytes, file);
  return std::ranges::any_of(model.graph().node(), is_ensemble);
}

Import read_onnx_trees(const std::string& bytes, const std::string& file, const FeatureNames& names) {
  const onnx::ModelProto model = onnx_model::parse(bytes, file);
  const auto& nodes = model.graph().node();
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
