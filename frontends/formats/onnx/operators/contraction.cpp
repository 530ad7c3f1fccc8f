// Einsum and attention, as arrangements of matrix products.
#include <algorithm>
#include <cmath>
#include <set>

#include "frontends/formats/onnx/operators/logic.hpp"
#include "frontends/formats/onnx/operators/products.hpp"
#include "frontends/formats/onnx/operators/reduction.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// A letter's code, or for an axis under an ellipsis its place from the end of those, negated.
using Labels = std::vector<int>;

struct Labelled {
  Tensor tensor;
  Labels labels;
};

Labels labels_of(const std::string& term, std::int64_t unnamed_axes) {
  Labels labels;
  for (std::size_t at = 0; at < term.size(); ++at) {
    if (term.compare(at, 3, "...") == 0) {
      for (auto place = static_cast<int>(unnamed_axes); place > 0; --place) labels.push_back(-place);
      at += 2;
    } else if (std::isalpha(static_cast<unsigned char>(term[at])) != 0) {
      labels.push_back(term[at]);
    } else {
      refuse("its equation has the term {}", quote(term));
    }
  }
  return labels;
}

class Einsum {
 public:
  explicit Einsum(const Call& call) : call_(call) {
    std::string equation = call.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    std::vector<std::string> terms = split(equation.substr(0, arrow), ',');
    if (terms.empty()) terms.emplace_back();
    if (terms.size() != call.operands.size()) refuse("its equation does not fit its operands");
    std::int64_t unnamed_axes = 0;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const std::int64_t unnamed = call[i].rank() - std::ssize(labels_of(terms[i], 0));
      unnamed_axes = std::max(unnamed_axes, unnamed);
      add_operand({call[i], labels_of(terms[i], unnamed)});
    }
    output_ = labels_of(arrow == std::string::npos ? "..." : equation.substr(arrow + 2), unnamed_axes);
    // Without an arrow, the letters that stand once are kept, in alphabetical order.
    for (const auto& [label, extent] : extents_) {
      if (arrow == std::string::npos && label > 0 && std::ranges::count(equation, label) == 1) output_.push_back(label);
    }
    const std::set distinct(output_.begin(), output_.end());
    if (distinct.size() != output_.size() ||
        !std::ranges::all_of(distinct, [&](int label) { return extents_.contains(label); }))
      refuse("its equation does not fit its operands");
  }

  /// The operands are multiplied from the left, and each axis is summed as soon as nothing later has it.
  [[nodiscard]] Tensor result() const {
    Labelled so_far = operands_.front();
    if (operands_.size() == 1) so_far = contracted(so_far, {Tensor::scalar(1, so_far.tensor.type), {}}, 1);
    for (std::size_t i = 1; i < operands_.size(); ++i) so_far = contracted(so_far, operands_[i], i + 1);
    return arranged(so_far, output_);
  }

 private:
  void add_operand(Labelled operand) {
    if (std::ssize(operand.labels) != operand.tensor.rank() || operand.tensor.elements.empty())
      refuse("its equation does not fit its operands");
    for (std::size_t axis = 0; axis < operand.labels.size(); ++axis) {
      std::int64_t& extent = extents_.try_emplace(operand.labels[axis], 1).first->second;
      extent = tensors::common_shape({extent}, {operand.tensor.shape[axis]})[0];
    }
    operands_.push_back(std::move(operand));
  }

  [[nodiscard]] Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const int label : labels) shape.push_back(extents_.at(label));
    return shape;
  }

  /// With those axes. One that it lacks repeats it, and one that it has twice is its diagonal.
  [[nodiscard]] Tensor arranged(const Labelled& operand, const Labels& labels) const {
    const Shape own = tensors::strides_of(operand.tensor.shape);
    Shape strides(labels.size());
    for (std::size_t i = 0; i < labels.size(); ++i) {
      for (std::size_t axis = 0; axis < own.size(); ++axis) {
        if (operand.labels[axis] == labels[i] && operand.tensor.shape[axis] > 1) strides[i] += own[axis];
      }
    }
    return operand.tensor.strided(shape_of(labels), strides);
  }

  [[nodiscard]] Labelled contracted(const Labelled& a, const Labelled& b, std::size_t first_later) const {
    const auto has = [](const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; };
    Labels shared;
    Labels rows;
    Labels columns;
    Labels summed;
    for (const auto& entry : extents_) {
      const int label = entry.first;
      const bool in_a = has(a.labels, label);
      const bool in_b = has(b.labels, label);
      if (!in_a && !in_b) continue;
      const bool is_kept =
          has(output_, label) || std::ranges::any_of(std::span(operands_).subspan(first_later),
                                                     [&](const Labelled& later) { return has(later.labels, label); });
      Labels& if_kept = in_a && in_b ? shared : in_a ? rows : columns;
      (is_kept ? if_kept : summed).push_back(label);
    }
    const auto after_shared = [&](const Labels& first, const Labels& second) {
      Labels all = shared;
      for (const Labels& more : {first, second}) all.insert(all.end(), more.begin(), more.end());
      return all;
    };
    const auto matrices = [&](const Labelled& operand, const Labels& first, const Labels& second) {
      const auto size = [&](const Labels& labels) {
        return static_cast<std::int64_t>(tensors::element_count(shape_of(labels)));
      };
      return arranged(operand, after_shared(first, second)).reshaped({size(shared), size(first), size(second)});
    };
    const Labels labels = after_shared(rows, columns);
    return {product(call_, matrices(a, rows, summed), matrices(b, summed, columns)).reshaped(shape_of(labels)), labels};
  }

  const Call& call_;
  std::vector<Labelled> operands_;
  std::map<int, std::int64_t> extents_;
  Labels output_;
};

/// An operand of attention with the axes batch, head, token and feature.
Tensor by_head(const Call& call, std::size_t operand, const char* heads_attribute) {
  const Tensor& tensor = call[operand];
  const std::int64_t heads = call.integer(heads_attribute, 0);
  if (tensor.elements.empty() || (tensor.rank() != 4 && (tensor.rank() != 3 || heads < 1)))
    refuse("its operands are not split into heads");
  if (tensor.rank() == 4) return tensor;
  return tensor.reshaped({tensor.shape[0], tensor.shape[1], heads, tensor.shape[2] / heads}).transposed({0, 2, 1, 3});
}

Tensor masked_scores(const Call& call, Tensor scores) {
  const Tensor never = Tensor::scalar(-kInfinity);
  if (call.has(3)) {
    scores = call[3].type == Type::kBool ? chosen(call, call[3], scores, never)
                                         : call.combine(Operator::kAdd, scores, call[3]);
  }
  if (call.integer("is_causal", 0) == 0) return scores;
  std::vector<double> is_past;
  for (std::int64_t query = 0; query < scores.shape[2]; ++query) {
    for (std::int64_t key = 0; key < scores.shape[3]; ++key) is_past.push_back(key <= query ? 1 : 0);
  }
  return chosen(call, Tensor::of({scores.shape[2], scores.shape[3]}, is_past, Type::kBool), scores, never);
}

Tensor attention(const Call& call) {
  if (call.has(4) || call.has(5) || call.has(6)) refuse("a cache of keys and values is not supported");
  if (call.real("softcap", 0) != 0) refuse("its attribute softcap is not supported");
  const Tensor queries = by_head(call, 0, "q_num_heads");
  // Neighbouring heads may share their keys and values.
  const auto for_each_head = [&](const Tensor& shared) {
    Shape heads;
    for (std::int64_t head = 0; head < queries.shape[1]; ++head)
      heads.push_back(head * shared.shape[1] / queries.shape[1]);
    return shared.picked(1, heads);
  };
  const Tensor keys = for_each_head(by_head(call, 1, "kv_num_heads"));
  const Tensor scale = Tensor::scalar(call.real("scale", 1 / std::sqrt(static_cast<double>(queries.shape[3]))));
  const Tensor scores = call.combine(Operator::kMultiply, product(call, queries, keys.transposed({0, 1, 3, 2})), scale);
  const Tensor shares = softmax(call.graph, masked_scores(call, scores), {-1});
  Tensor result = product(call, shares, for_each_head(by_head(call, 2, "kv_num_heads")));
  if (call[0].rank() == 4) return result;
  return result.transposed({0, 2, 1, 3})
      .reshaped({result.shape[0], result.shape[2], result.shape[1] * result.shape[3]});
}

}  // namespace

Registry contractions() {
  return folding_constants(
      single_results({{"Einsum", [](const Call& call) { return Einsum(call).result(); }}, {"Attention", attention}}));
}

}  // namespace lpcheck::onnx_operators
