#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/network/rounding.hpp"
#include "lib/support/assumption.hpp"

namespace lpcheck {

/// The user's overrides of what lpcheck would choose in a network. Each is the text of the flag of its name.
struct BindingOptions {
  /// A layer of a `.policy`, or any ONNX tensor.
  std::optional<std::string> layer;
  /// `TENSOR`, `TENSOR[0:3]`, `[0:3]` for that slice of the default output, `argmax(TENSOR)` or `TENSOR>0`.
  /// `deterministic(...)` around it says that the policy runs without its sampling.
  std::optional<std::string> action;
  /// The model's inputs in the order in which the states feed them, separated by commas. `NAME=1x4x2` sets the
  /// open axes of one.
  std::optional<std::string> inputs;
  /// `INPUT=OUTPUT,...`, or `none`.
  std::optional<std::string> memory;
  /// What an output of -1 to 1 stands for: `LOW:HIGH` or `LIMIT`, once for all actions or once for each.
  std::optional<std::string> action_scale;
  /// Takes the inputs as one observation: with all the rows of a fixed first axis, and with every open axis at 1.
  bool no_batch = false;
  /// Gives no roles, as VNN-LIB gives none: every input is observed and every output is part of the action, in the
  /// model's order, unless the other options say otherwise.
  bool as_stored = false;

  /// Whether any is given that only an ONNX model leaves open.
  [[nodiscard]] bool any_for_onnx() const { return action || inputs || memory || action_scale || no_batch; }
};

/// Which function of the state a result is about. A file does not say what its tensors are for, and a true proof about
/// the wrong ones is worthless, so every result that uses a network shows this.
struct Binding {
  struct Input {
    std::string name;
    std::size_t width = 0;
    /// The state or expression behind each element. Empty until states are bound, and for a camera.
    std::vector<std::string> fed_by;
  };
  /// A tensor as the model has it.
  struct Port {
    std::string name;
    std::vector<std::int64_t> shape;
  };
  enum class InputOrder : std::uint8_t {
    kModel,  ///< as the model lists them
    kGiven,  ///< by `--inputs`
    kNamed,  ///< each takes the states that are named after it
  };
  /// An output that feeds an input at the next step.
  struct Memory {
    std::string input;
    std::string output;
  };
  struct Range {
    double low = -1;
    double high = 1;
  };

  std::string policy;
  /// In the order in which they are joined into the graph's input.
  std::vector<Input> inputs;
  /// Of an ONNX model: those inputs, and the tensors that make up its action if they are taken whole.
  std::vector<Port> input_ports;
  std::vector<Port> output_ports;
  InputOrder input_order = InputOrder::kModel;
  /// One for each element of the input, if the model's metadata names them.
  std::vector<std::string> state_names;
  /// The rows of a fixed batch, of which one is used; otherwise 1.
  std::size_t batch = 1;
  /// As `--action` would take it.
  std::string action;
  std::size_t action_width = 0;
  /// For each action, what -1 to 1 is mapped to. Empty if it is not scaled.
  std::vector<Range> action_scale;
  /// The action comes straight from a tanh and is not scaled, so it lies within -1 to 1.
  bool squashed = false;
  std::vector<Memory> memory;
  /// Whether the model has just one input and one output, so that it has no roles to give.
  bool is_plain = false;
  std::string layer;
  std::size_t neurons = 0;

  /// The coarsest type that it computes in.
  Precision precision = Precision::kFloat64;
  /// What proofs about it cover, if that was chosen. By default it is the runtime.
  std::optional<Arithmetic> arithmetic;

  /// The choices that the file does not settle.
  std::vector<Assumption> assumptions;
  /// What else the user should know of the network. None of it could alter a verdict.
  std::vector<std::string> cautions;

  /// Whether proofs about it allow for rounding.
  [[nodiscard]] bool covers_rounding() const {
    return arithmetic != Arithmetic::kReal && precision != Precision::kExact;
  }
  /// In real arithmetic no sum saturates.
  void choose(Arithmetic chosen) {
    arithmetic = chosen;
    for (Assumption& each : assumptions) {
      if (each.kind == Assumption::Kind::kSaturation) each.settled = chosen == Arithmetic::kReal;
    }
  }
  void assume(Assumption::Kind kind, std::string flag, const std::string& message) {
    assumptions.push_back({kind, std::move(flag), policy + ": " + message});
  }
  [[nodiscard]] std::vector<std::string> input_names() const {
    std::vector<std::string> names;
    for (const Input& input : inputs) names.push_back(input.name);
    return names;
  }
  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> all = cautions;
    for (const Assumption& each : open_among(assumptions)) all.push_back(each.message);
    return all;
  }
};

}  // namespace lpcheck
