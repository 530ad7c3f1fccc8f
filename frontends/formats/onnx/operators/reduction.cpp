// Operators that work along axes: reductions, softmax, running sums and sorting.
#include "frontends/formats/onnx/operators/reduction.hpp"

#include <algorithm>
#include <numeric>

#include "frontends/formats/onnx/operators/elementwise.hpp"
#include "frontends/formats/onnx/operators/logic.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

Signal log_softmax(Graph& graph, const Tensor& tensor, const Shape& axes) {
  const Reduction over(graph, tensor.shape, axes);
  const Signal x = tensor.signal(graph);
  return x - over.spread(over.log_sum_exp(x));
}

Shape softmax_axes(const Call& call) {
  refuse_rounding(call);
  return call.opset >= 13 ? Shape{call.integer("axis", -1)} : axes_from(call.integer("axis", 1), call[0].rank());
}

/// Of the greatest element, or with a sign of -1 of the least.
Tensor position_of_extreme(const Call& call, double sign) {
  const Reduction over(call.graph, call[0].shape, {call.integer("axis", 0)});
  const Signal x = call[0].signal(call.graph);
  return over.result(over.arg_max(sign > 0 ? x : x * sign, call.integer("select_last_index", 0) != 0), call,
                     Type::kInt64);
}

/// One tensor for each position along the axis.
std::vector<Tensor> slices_along(const Tensor& tensor, std::int64_t axis) {
  std::vector<Tensor> slices;
  for (std::int64_t i = 0; i < tensor.shape[tensors::axis_index(axis, tensor.rank())]; ++i)
    slices.push_back(tensor.sliced(axis, i, 1));
  if (tensor.elements.empty()) refuse("its operand is empty");
  return slices;
}

Tensor running_sum(const Call& call) {
  const std::int64_t axis = call[1].reshaped({1}).integers()[0];
  const bool reverse = call.integer("reverse", 0) != 0;
  std::vector<Tensor> sums = slices_along(call[0], axis);
  if (reverse) std::ranges::reverse(sums);
  if (call.integer("exclusive", 0) != 0) {
    sums.insert(sums.begin(), Tensor::scalar(0, call[0].type).broadcast(sums.front().shape));
    sums.pop_back();
  }
  for (std::size_t i = 1; i < sums.size(); ++i) sums[i] = call.combine(Operator::kAdd, sums[i - 1], sums[i]);
  if (reverse) std::ranges::reverse(sums);
  return tensors::joined(sums, axis);
}

/// The first passes of a bubble sort, whose comparisons do not depend on the values. Equals keep their order.
std::vector<Tensor> top_k(const Call& call) {
  const std::int64_t axis = call.integer("axis", -1);
  const std::int64_t count = call.has(1) ? call[1].reshaped({1}).integers()[0] : call.integer("k", 1);
  const bool largest = call.integer("largest", 1) != 0;
  std::vector<Tensor> values = slices_along(call[0], axis);
  if (count < 1 || count > std::ssize(values)) refuse("it takes {} of {} elements", count, values.size());
  std::vector<Tensor> positions;
  for (const Tensor& slice : values)
    positions.push_back(Tensor::scalar(static_cast<double>(positions.size()), Type::kInt64).broadcast(slice.shape));

  for (std::size_t settled = 0; std::cmp_less(settled, count); ++settled) {
    for (std::size_t i = values.size() - 1; i > settled; --i) {
      const Tensor earlier = values[i - 1];
      const Tensor later = values[i];
      const Tensor swaps = call.combine(Operator::kGreater, largest ? later : earlier, largest ? earlier : later);
      values[i - 1] = call.combine(largest ? Operator::kMax : Operator::kMin, earlier, later);
      values[i] = call.combine(largest ? Operator::kMin : Operator::kMax, earlier, later);
      const Tensor ahead = chosen(call, swaps, positions[i], positions[i - 1]);
      positions[i] = chosen(call, swaps, positions[i - 1], positions[i]);
      positions[i - 1] = ahead;
    }
  }
  return {tensors::joined(values, axis).sliced(axis, 0, count),
          tensors::joined(positions, axis).sliced(axis, 0, count)};
}

void add_reductions(Registry& registry) {
  using enum Operator;
  struct Kind {
    const char* name;
    bool keeps_integers;
    Signal (*reduce)(const Reduction& over, Signal x);
  };
  const std::initializer_list<Kind> kinds{
      {"ReduceSum", true, [](const Reduction& over, Signal x) { return over.sum(x); }},
      {"ReduceMax", true, [](const Reduction& over, Signal x) { return over.chained(kMax, x); }},
      {"ReduceMin", true, [](const Reduction& over, Signal x) { return over.chained(kMin, x); }},
      {"ReduceProd", true, [](const Reduction& over, Signal x) { return over.chained(kMultiply, x); }},
      {"ReduceL1", true, [](const Reduction& over, Signal x) { return over.sum(x(kAbs)); }},
      {"ReduceSumSquare", true, [](const Reduction& over, Signal x) { return over.sum(x(kSquare)); }},
      {"ReduceL2", false, [](const Reduction& over, Signal x) { return over.sum(x(kSquare))(kRelu)(kSqrt); }},
      {"ReduceMean", false, [](const Reduction& over, Signal x) { return over.mean(x); }},
      {"ReduceLogSum", false, [](const Reduction& over, Signal x) { return over.sum(x)(kLog); }},
      {"ReduceLogSumExp", false, [](const Reduction& over, Signal x) { return over.log_sum_exp(x); }}};
  for (const Kind& kind : kinds) {
    registry[kind.name] = [kind](const Call& call) {
      if (!kind.keeps_integers) refuse_rounding(call);
      const Shape axes = call.list(1, "axes");
      if (axes.empty() && call.integer("noop_with_empty_axes", 0) != 0) {
        // Each element is then a group by itself, and may still be squared, say.
        const Reduction alone(call.graph, {std::ssize(call[0].elements), 1}, {1});
        return std::vector{Tensor::of(call[0].shape, kind.reduce(alone, call[0].signal(call.graph)), call[0].type)};
      }
      const Reduction over(call.graph, call[0].shape, axes);
      return std::vector{over.result(kind.reduce(over, call[0].signal(call.graph)), call, call[0].type)};
    };
  }
}

}  // namespace

Reduction::Reduction(Graph& graph, const Shape& shape, const Shape& axes) : graph_(graph), kept_(shape) {
  if (axes.empty()) std::ranges::fill(kept_, 1);
  for (const std::int64_t axis : axes) kept_[tensors::axis_index(axis, std::ssize(shape))] = 1;
  std::vector<double> numbers(tensors::element_count(kept_));
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const double group : Tensor::of(kept_, numbers).broadcast(shape).values())
    groups_.push_back(static_cast<std::uint32_t>(group));
  members_.resize(numbers.size());
  for (std::uint32_t i = 0; i < groups_.size(); ++i) members_[groups_[i]].push_back(i);
  if (groups_.empty()) refuse("its operand is empty");
  dropped_ = axes.empty() ? Shape() : kept_;
  for (const std::int64_t axis : axes) dropped_[tensors::axis_index(axis, std::ssize(shape))] = -1;
  std::erase(dropped_, -1);
}

Signal Reduction::chained(Operator op, Signal x) const {
  std::optional<Signal> so_far;
  for (std::size_t i = 0; i < members_.front().size(); ++i) {
    std::vector<std::uint32_t> ith;
    for (const auto& members : members_) ith.push_back(members[i]);
    so_far = so_far ? so_far->with(op, x.gather(ith)) : x.gather(ith);
  }
  return so_far.value_or(x);
}

Signal Reduction::log_sum_exp(Signal x) const {
  const Signal top = chained(Operator::kMax, x);
  return top + sum((x - spread(top))(Operator::kExp))(Operator::kLog);
}

Signal Reduction::arg_max(Signal x, bool last_of_equals) const {
  std::vector<NodeId> choices;
  for (std::vector<std::uint32_t> members : members_) {
    if (last_of_equals) std::ranges::reverse(members);
    choices.push_back(x.gather(members)(Operator::kArgMax).node);
  }
  const Signal best{&graph_, graph_.concat(choices)};
  return last_of_equals ? best * -1.0 + static_cast<double>(members_.front().size() - 1) : best;
}

Shape axes_from(std::int64_t axis, std::int64_t rank) {
  Shape axes;
  for (auto at = static_cast<std::int64_t>(tensors::axis_index(axis, rank)); at < rank; ++at) axes.push_back(at);
  return axes;
}

Tensor softmax(Graph& graph, const Tensor& x, const Shape& axes) {
  return Tensor::of(x.shape, log_softmax(graph, x, axes)(Operator::kExp), x.type);
}

Registry reductions() {
  Registry registry = single_results({
      {"Softmax", [](const Call& call) { return softmax(call.graph, call[0], softmax_axes(call)); }},
      {"LogSoftmax",
       [](const Call& call) {
         return Tensor::of(call[0].shape, log_softmax(call.graph, call[0], softmax_axes(call)), call[0].type);
       }},
      {"ArgMax", [](const Call& call) { return position_of_extreme(call, 1); }},
      {"ArgMin", [](const Call& call) { return position_of_extreme(call, -1); }},
      {"CumSum", running_sum},
  });
  registry["TopK"] = top_k;
  add_reductions(registry);
  return folding_constants(std::move(registry));
}

}  // namespace lpcheck::onnx_operators
