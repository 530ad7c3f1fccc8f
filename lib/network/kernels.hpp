#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstring>

#include "lib/network/image_layers.hpp"
#include "lib/network/product.hpp"
#include "lib/network/synapses.hpp"
#include "lib/network/tape.hpp"
#include "lib/support/simd.hpp"

/// The evaluation and the gradients of the operators that are more than a line of the table in operators.cpp.
namespace lpcheck {

/// One node at one step of a tape: its values and gradients as arrays over all elements and sequences.
template <typename Scalar>
class KernelCall {
 public:
  using Array = Eigen::Map<Eigen::Array<Scalar, Eigen::Dynamic, 1>>;

  KernelCall(Tape<Scalar>& tape, NodeId id, std::size_t step)
      : tape_(tape), node_(tape.graph_->nodes()[id]), id_(id), step_(step) {}

  [[nodiscard]] const GraphNode& node() const { return node_; }
  [[nodiscard]] std::size_t batch() const { return tape_.batch(); }
  /// A narrow batch would leave vectors that run along it mostly empty.
  [[nodiscard]] bool has_wide_batch() const { return batch() >= 8; }
  [[nodiscard]] std::size_t operand_width() const { return tape_.graph_->nodes()[node_.operands[0]].width; }

  [[nodiscard]] Array in(std::size_t i = 0) const { return array(tape_.values(node_.operands[i], step_)); }
  [[nodiscard]] Array out() const { return array(tape_.values(id_, step_)); }
  [[nodiscard]] Scalar* weights() const { return &tape_.weights_[node_.weights]; }
  /// The gradients of the loss with respect to each of those.
  [[nodiscard]] Array d_in(std::size_t i = 0) const { return array(tape_.gradients(node_.operands[i], step_)); }
  [[nodiscard]] Array d_out() const { return array(tape_.gradients(id_, step_)); }
  [[nodiscard]] Scalar* d_weights() const { return &tape_.weight_gradients_[node_.weights]; }
  /// One element of a node, in every sequence.
  [[nodiscard]] Array element(Array all, std::size_t i) const { return array({all.data() + i * batch(), batch()}); }

  /// For a function of one number that the compiler can vectorise.
  template <typename Value>
  void map_elements(Value value) const {
    with_widest_vectors(
        [value, x = in().data(), y = out().data(), size = out().size()] { std::transform(x, x + size, y, value); });
  }
  /// The same for a function of two.
  template <typename Value>
  void combine_elements(Value value) const {
    with_widest_vectors([value, a = in(0).data(), b = in(1).data(), y = out().data(), size = out().size()] {
      std::transform(a, a + size, b, y, value);
    });
  }
  void select() const {
    with_widest_vectors(
        [test = in(0).data(), a = in(1).data(), b = in(2).data(), y = out().data(), size = out().size()] {
          for (Eigen::Index i = 0; i < size; ++i) {
            // Reading both first leaves no branch.
            const Scalar then = a[i];
            const Scalar otherwise = b[i];
            y[i] = test[i] > 0 ? then : otherwise;
          }
        });
  }
  /// Gives each element the same value in every sequence.
  void fill_with(const Scalar* values) const {
    with_widest_vectors([values, y = out().data(), width = node_.width, lanes = batch()] {
      for (std::size_t i = 0; i < width; ++i) std::fill_n(y + i * lanes, lanes, values[i]);
    });
  }
  /// For a costly Eigen expression. What depends on the weights alone is computed for one sequence, and copied.
  template <typename Expression>
  void map_distinct(Expression expression) const {
    if (tape_.varies_[id_] || !has_wide_batch()) {
      out() = expression(in());
      return;
    }
    using Column = Eigen::Array<Scalar, Eigen::Dynamic, 1>;
    Column first = matrix(in()).row(0).transpose();
    const Column values = expression(array({first.data(), node_.width}));
    matrix(out()).rowwise() = values.matrix().transpose();
  }
  /// `gradient(x, y, d)` takes an element's input, its value, and the gradient with respect to that.
  template <typename Gradient>
  void differentiate_elements(Gradient gradient) const {
    with_widest_vectors(
        [gradient, x = in().data(), y = out().data(), d_x = d_in().data(), d_y = d_out().data(), count = out().size()] {
          for (Eigen::Index i = 0, size = count; i < size; ++i) d_x[i] += gradient(x[i], y[i], d_y[i]);
        });
  }

  void recall() const {
    for (std::size_t i = 0; step_ > 0 && i < node_.width; ++i)
      element(out(), i) = element(array(tape_.values(tape_.graph_->next_memory(), step_ - 1)), i) * remembers();
  }
  void differentiate_recall() const {
    for (std::size_t i = 0; step_ > 0 && i < node_.width; ++i)
      element(array(tape_.gradients(tape_.graph_->next_memory(), step_ - 1)), i) += element(d_out(), i) * remembers();
  }

  void map_linearly() const {
    const std::size_t inputs = operand_width();
    const std::size_t outputs = node_.width;
    fill_with(weights() + inputs * outputs);
    if constexpr (std::is_same_v<Scalar, float>) {
      if (has_wide_batch() && tape_.use_ == Tape<Scalar>::Use::kValues) {
        return add_fused_product({batch(), inputs, outputs}, {out().data(), batch()}, {in().data(), batch()},
                                 {weights(), inputs});
      }
      if (batch() == 1) return add_matrix_times_vector({out().data(), outputs}, weights(), {in().data(), inputs});
    }
    if (has_wide_batch()) {
      add_product<Scalar>({batch(), inputs, outputs}, {out().data(), batch()}, {in().data(), batch()},
                          {weights(), inputs});
    } else {
      matrix(out()).noalias() += matrix(in()) * weight_matrix(weights());
    }
  }
  void differentiate_linear_map() const {
    const std::size_t inputs = operand_width();
    const std::size_t outputs = node_.width;
    for (std::size_t i = 0; i < outputs; ++i) d_weights()[inputs * outputs + i] += element(d_out(), i).sum();
    if (has_wide_batch()) {
      auto& transposed = tape_.transposed_;
      transposed.resize(std::max(transposed.size(), inputs * batch()));
      transpose(in().data(), batch(), inputs, transposed.data());
      add_product<Scalar>({inputs, batch(), outputs}, {d_weights(), inputs}, {transposed.data(), inputs},
                          {d_out().data(), batch()});
      add_product<Scalar>({batch(), outputs, inputs}, {d_in().data(), batch()}, {d_out().data(), batch()},
                          {weights(), 1, inputs});
    } else {
      weight_matrix(d_weights()).noalias() += matrix(in()).transpose() * matrix(d_out());
      matrix(d_in()).noalias() += matrix(d_out()) * weight_matrix(weights()).transpose();
    }
  }

  /// Element i of `to` becomes the element of `from` that index i names.
  void gather(Array from, Array to) const {
    with_widest_vectors([x = from.data(), y = to.data(), indices = std::span(node_.indices), lanes = batch()] {
      // A copy of a known size needs no call.
      constexpr std::size_t kLine = 64 / sizeof(Scalar);
      for (std::size_t i = 0; i < indices.size(); ++i) {
        std::size_t done = 0;
        for (; done + kLine <= lanes; done += kLine)
          std::memcpy(y + i * lanes + done, x + indices[i] * lanes + done, 64);
        for (; done < lanes; ++done) y[i * lanes + done] = x[indices[i] * lanes + done];
      }
    });
  }
  void add_gathered(Array from, Array to) const {
    for (std::size_t i = 0; i < node_.indices.size(); ++i) element(to, i) += element(from, node_.indices[i]);
  }
  void add_scattered(Array from, Array to) const {
    for (std::size_t i = 0; i < node_.indices.size(); ++i) element(to, node_.indices[i]) += element(from, i);
  }

  void concatenate() const {
    Scalar* end = out().data();
    for (const NodeId part : node_.operands) end = std::ranges::copy(tape_.values(part, step_), end).out;
  }
  void differentiate_concatenation() const {
    Scalar* from = d_out().data();
    for (std::size_t part = 0; part < node_.operands.size(); from += d_in(part++).size())
      d_in(part) += Array(from, d_in(part).size());
  }

  /// For a minimum or a maximum. A tie goes to the first operand.
  void differentiate_choice() const {
    d_in(0) += (out() == in(0)).select(d_out(), Scalar(0));
    d_in(1) += (out() == in(0)).select(Scalar(0), d_out());
  }

  void find_greatest() const {
    for (Eigen::Index sequence = 0; sequence < out().size(); ++sequence) {
      Eigen::Index best = 0;
      matrix(in()).row(sequence).maxCoeff(&best);
      out()[sequence] = static_cast<Scalar>(best);
    }
  }

  /// Adds what is not dropped. Values and gradients pass through the same choice.
  void add_undropped(Array from, Array to) const {
    if (!tape_.dropout_seed_) {
      to += from;
      return;
    }
    const auto key = static_cast<std::uint32_t>(*tape_.dropout_seed_ + step_ * tape_.graph_->nodes().size() + id_);
    const auto size = static_cast<std::size_t>(from.size());
    add_with_dropout<Scalar>({from.data(), size}, {to.data(), size}, node_.indices[0], key);
  }

  [[nodiscard]] LayerData<Scalar> image_layer() const { return {batch(), in().data(), weights(), out().data()}; }
  [[nodiscard]] LayerData<Scalar> image_layer_with_gradients() const {
    return {batch(), in().data(), weights(), out().data(), d_in().data(), d_weights(), d_out().data()};
  }
  void differentiate_convolution() const {
    LayerData<Scalar> data = image_layer_with_gradients();
    if (!tape_.pixel_gradients_ && node_.operands[0] == Graph::kInputNode) data.in_gradients = nullptr;
    Convolution::of(node_.indices)->backward(data);
  }

  [[nodiscard]] FusedSynapses<Scalar> synapses() const {
    return {batch(),
            node_.width / 2,
            node_.indices,
            {in(0).data(), in(1).data(), in(2).data(), in(3).data(), in(4).data()}};
  }
  void differentiate_synapses() const {
    synapses().backward(d_out().data(),
                        {d_in(0).data(), d_in(1).data(), d_in(2).data(), d_in(3).data(), d_in(4).data()});
  }

 private:
  using Matrix = Eigen::Map<Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>>;

  static Array array(std::span<Scalar> values) { return {values.data(), static_cast<Eigen::Index>(values.size())}; }
  /// A row for each sequence.
  [[nodiscard]] Matrix matrix(Array values) const {
    const auto rows = static_cast<Eigen::Index>(batch());
    return {values.data(), rows, values.size() / rows};
  }
  /// A row for each input.
  [[nodiscard]] Matrix weight_matrix(Scalar* values) const {
    return {values, static_cast<Eigen::Index>(operand_width()), static_cast<Eigen::Index>(node_.width)};
  }
  /// For each sequence, 0 if it starts an episode at this step and otherwise 1.
  [[nodiscard]] Array remembers() const { return element(array(tape_.remembers_), step_); }

  Tape<Scalar>& tape_;
  const GraphNode& node_;
  NodeId id_;
  std::size_t step_;
};

}  // namespace lpcheck
