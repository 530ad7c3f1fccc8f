#pragma once

#include <memory>
#include <optional>
#include <string>

#include "frontends/formats/onnx/binding.hpp"
#include "frontends/io/input_file.hpp"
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

/// A `.policy`, an ONNX file or a program with a policy block, told apart by content.
PolicyFile load_policy(const std::string& path, const BindingOptions& options = {});
PolicyFile load_policy(InputFile file, const std::string& path, const BindingOptions& options);
/// Whether it is a `.policy`, and whether it is that or an ONNX model, by its name or its first bytes.
bool is_own_policy_file(InputFile& file);
bool is_policy_file(InputFile& file);
/// Without the path that the bytes came from, external weights cannot be found and are refused.
PolicyFile read_policy(const std::string& bytes, const std::string& name, const std::optional<std::string>& path,
                       const BindingOptions& options);
/// One of lpcheck's own policies, whose roles leave nothing to guess.
PolicyFile own_policy(const std::string& name, Policy policy);

/// Lowers the nodes that the action, the layers and the memory depend on, and refuses any unknown operator among
/// them by name. External weights are looked for in `directory`.
PolicyFile read_onnx_policy(const std::string& bytes, const std::string& name,
                            const std::optional<std::string>& directory, const BindingOptions& options);

}  // namespace lpcheck
