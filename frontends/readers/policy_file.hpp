#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/policy/policy.hpp"

namespace lpcheck {

struct PolicySource {
  /// A `.policy` or ONNX file, told apart by content.
  std::string path;
  /// The layer to interpret, or any ONNX tensor. By default, the last hidden layer on the way to the action.
  std::optional<std::string> layer;
  /// The ONNX tensor that is the action, where the choice among the outputs is wrong.
  std::optional<std::string> action;
};

struct PolicyFile {
  std::string name;
  Policy policy;
  /// What was chosen for the user: the layer, the action, which outputs feed back.
  std::vector<std::string> choices;
  std::vector<std::string> warnings;
};

PolicyFile load_policy(const PolicySource& source);
PolicyFile read_policy(const std::string& bytes, const std::string& name, const PolicySource& source);

/// Lowers the nodes that the action, the layers and the memory depend on, and refuses any unknown operator among
/// them by name. External weights are looked for beside `source.path`.
PolicyFile read_onnx_policy(const std::string& bytes, const std::string& name, const PolicySource& source);

}  // namespace lpcheck
