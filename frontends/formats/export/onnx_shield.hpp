#pragma once

#include <string>

#include "lib/policy/policy_file.hpp"

/// A shield between the network of an ONNX model and its action, which keeps its name, type and shape. Both functions
/// throw an InputError unless the action is a whole output of real numbers.
namespace lpcheck {

/// The binary digits that the shield's numbers may have.
int digits_of_shield(const PolicyFile& file);
/// The shield's input is the actions and then, if it is wider, the policy's inputs. Its last node is the new action.
std::string onnx_with_shield(const PolicyFile& file, const Graph& shield);

}  // namespace lpcheck
