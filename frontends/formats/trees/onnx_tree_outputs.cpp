#include "frontends/formats/trees/onnx_tree_outputs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::foreign {

std::vector<std::int64_t> tree_ids(const onnx::NodeProto& ensemble, const std::string& name) {
  const auto* found = onnx_model::attribute(ensemble, name);
  if (found == nullptr) return {};
  return {found->ints().begin(), found->ints().end()};
}

std::vector<double> tree_reals(const onnx::NodeProto& ensemble, const std::string& name) {
  const std::string as_tensor = name + "_as_tensor";
  return onnx_model::numbers(ensemble, onnx_model::attribute(ensemble, as_tensor) != nullptr ? as_tensor : name);
}

TreeOutputs::TreeOutputs(const onnx::NodeProto& ensemble)
    : ensemble_(ensemble), kind_(ensemble.op_type() == "TreeEnsembleRegressor" ? "target" : "class") {
  const auto trees = tree_ids(ensemble, kind_ + "_treeids");
  const auto leaves = tree_ids(ensemble, kind_ + "_nodeids");
  const auto outputs = tree_ids(ensemble, kind_ + "_ids");
  const std::vector<double> weights = tree_reals(ensemble, kind_ + "_weights");
  if (leaves.size() != trees.size() || outputs.size() != trees.size() || weights.size() != trees.size())
    refuse("the lists of the leaves' values differ in length");
  for (const std::int64_t label : tree_ids(ensemble, "classlabels_int64s")) labels_.push_back(std::to_string(label));
  if (const auto* names = onnx_model::attribute(ensemble, "classlabels_strings")) {
    for (const std::string& label : names->strings()) labels_.push_back(printable(label));
  }
  one_score_for_two_classes_ = labels_.size() == 2 && std::set(outputs.begin(), outputs.end()).size() == 1;
  for (std::size_t i = 0; i < trees.size(); ++i)
    leaves_[{trees[i], leaves[i]}][one_score_for_two_classes_ ? 1 : outputs[i]] += weights[i];
  const bool probabilities = text_attribute("post_transform", "NONE") == "NONE" &&
                             std::ranges::all_of(weights, [](double weight) { return weight >= 0; });
  if (one_score_for_two_classes_ && probabilities)
    leaf_total_ = 1 / static_cast<float>(std::set(trees.begin(), trees.end()).size());
}

std::vector<Meta> TreeOutputs::of_leaf(const NodeKey& leaf) const {
  Scores scores = leaves_.contains(leaf) ? leaves_.at(leaf) : Scores();
  if (one_score_for_two_classes_) scores[0] = leaf_total_ - scores[1];
  return entries("", scores);
}

std::vector<Meta> TreeOutputs::of_ensemble() const {
  const std::vector<double> stored = tree_reals(ensemble_, "base_values");
  Scores base;
  for (std::size_t i = 0; i < stored.size(); ++i) base[static_cast<std::int64_t>(i)] = stored[i];
  if (one_score_for_two_classes_ && !stored.empty()) base = {{0, -stored.back()}, {1, stored.back()}};
  std::vector<Meta> meta = entries("base_", base);
  for (std::size_t i = 0; i < labels_.size(); ++i) meta.push_back({fmt::format("label_{}", i), labels_[i]});
  for (const auto& [name, usual] : {std::pair("aggregate_function", "SUM"), std::pair("post_transform", "NONE")}) {
    if (const std::string value = text_attribute(name, usual); value != usual) meta.push_back({name, value});
  }
  return meta;
}

std::string TreeOutputs::text_attribute(const std::string& name, const std::string& usual) const {
  const auto* found = onnx_model::attribute(ensemble_, name);
  return found == nullptr ? usual : printable(found->s());
}

std::vector<Meta> TreeOutputs::entries(const std::string& prefix, const Scores& scores) const {
  const bool single = kind_ == "target" && onnx_model::integer(ensemble_, "n_targets", 1) == 1;
  std::vector<Meta> meta;
  for (const auto& [output, score] : scores) {
    if (!std::isfinite(score)) refuse("a leaf's value or a base value is NaN or infinite");
    const std::string name = single && output == 0 ? "value" : fmt::format("{}_{}", kind_, output);
    meta.push_back({prefix + name, Rational::of_decimal(score)});
  }
  return meta;
}

}  // namespace lpcheck::foreign
