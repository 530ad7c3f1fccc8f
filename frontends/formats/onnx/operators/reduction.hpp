#pragma once

#include "frontends/formats/onnx/operators/call.hpp"

namespace lpcheck::onnx_operators {

/// Reduces over some axes of a shape, or over all if none is given. Signals hold the elements in order.
class Reduction {
 public:
  Reduction(Graph& graph, const Shape& shape, const Shape& axes);

  [[nodiscard]] Signal sum(Signal x) const { return x.scatter(groups_, members_.size()); }
  [[nodiscard]] Signal mean(Signal x) const { return sum(x) / static_cast<double>(members_.front().size()); }
  /// Joins the members of each group by a binary operator.
  [[nodiscard]] Signal chained(Operator op, Signal x) const;
  [[nodiscard]] Signal log_sum_exp(Signal x) const;
  [[nodiscard]] Signal arg_max(Signal x, bool last_of_equals) const;
  /// Gives each element the value of its group.
  [[nodiscard]] Signal spread(Signal reduced) const { return reduced.gather(groups_); }
  /// With the reduced axes at an extent of 1, or without them if the node says so.
  [[nodiscard]] Tensor result(Signal reduced, const Call& call, Type type) const {
    return Tensor::of(call.integer("keepdims", 1) != 0 ? kept_ : dropped_, reduced, type);
  }

 private:
  Graph& graph_;
  Shape kept_;
  Shape dropped_;
  std::vector<std::uint32_t> groups_;
  std::vector<std::vector<std::uint32_t>> members_;
};

/// That axis and those after it.
Shape axes_from(std::int64_t axis, std::int64_t rank);
Tensor softmax(Graph& graph, const Tensor& x, const Shape& axes);

}  // namespace lpcheck::onnx_operators
