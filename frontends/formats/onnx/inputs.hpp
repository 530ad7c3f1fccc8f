#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontends/formats/onnx/wiring.hpp"
#include "lib/policy/binding.hpp"

/// What the user and the model say of its inputs, beyond their roles.
namespace lpcheck {

/// The inputs of `--inputs`, each written as `NAME` or as `NAME=1x4x2`, which sets its open axes.
std::vector<OnnxPort> listed_inputs(const OnnxWiring& wiring, const std::optional<std::string>& text);

/// From version 4 of the format, an input that also has an initializer keeps that value unless the caller gives
/// another.
struct DefaultInputs {
  /// Those that the options name, and those that an output feeds.
  std::set<std::string> fed;
  /// The others, but for the weights that some exporters list among the inputs.
  std::vector<std::string> fixed;
};
DefaultInputs inputs_with_defaults(const onnx::ModelProto& model, const BindingOptions& options);

/// The key of a model's metadata under which lpcheck lists its states.
inline constexpr const char* kStateNamesKey = "state_names";
/// A name for each of so many numbers, if the metadata has that; otherwise none.
std::vector<std::string> state_names_in(const onnx::ModelProto& model, std::size_t count);

}  // namespace lpcheck
