#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/policy/binding.hpp"
#include "lib/policy/policy.hpp"

namespace lpcheck {

struct RulePolicy;

/// An ONNX model as it was read, so that it can be written again with other weights.
struct OnnxSource {
  std::string bytes;
  std::optional<std::string> directory;
  BindingOptions options;
};

struct PolicyFile {
  std::string name;
  Policy policy;
  /// No states are bound to its inputs yet.
  Binding binding;
  /// The paths that it was read from, those of external weights included.
  std::vector<std::string> files;
  /// Null unless it is an ONNX model.
  std::shared_ptr<const OnnxSource> onnx;
  /// Null unless it is a policy of rules. These have its exact numbers.
  std::shared_ptr<const RulePolicy> rules;
};

}  // namespace lpcheck
