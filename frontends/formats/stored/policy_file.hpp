#pragma once

#include <memory>
#include <optional>
#include <string>

#include "frontends/io/input_file.hpp"
#include "lib/policy/policy_file.hpp"

namespace lpcheck {

/// A `.policy`, an ONNX file or a program with a policy block, told apart by content.
PolicyFile load_policy(const std::string& path, const BindingOptions& options = {});
PolicyFile load_policy(InputFile file, const std::string& path, const BindingOptions& options);
/// Whether it is a `.policy`, and whether it is that or an ONNX model, by its name or its first bytes.
bool is_own_policy_file(InputFile& file);
bool is_policy_file(InputFile& file);
/// Without the path that the bytes came from, external weights cannot be found and are refused.
PolicyFile read_policy(std::string bytes, const std::string& name, const std::optional<std::string>& path,
                       const BindingOptions& options);
/// One of lpcheck's own policies, whose roles leave nothing to guess.
PolicyFile own_policy(const std::string& name, Policy policy);

/// Lowers the nodes that the action, the layers and the memory depend on, and refuses any unknown operator among
/// them by name. External weights are looked for in `directory`.
PolicyFile read_onnx_policy(const std::string& bytes, const std::string& name,
                            const std::optional<std::string>& directory, const BindingOptions& options);

}  // namespace lpcheck
