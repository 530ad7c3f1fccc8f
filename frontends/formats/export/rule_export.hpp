#pragma once

#include <string>

#include "frontends/formats/stored/policy_file.hpp"
#include "lib/logic/rule_policy.hpp"

/// A policy of rules, for running it where lpcheck is not. Both forms compute what is verified: the rules with their
/// own limits. A state reaches only the conditions and actions that name it, and no comparison with a NaN holds.
namespace lpcheck {

/// One function in C89, `policy`, that needs no header and no library.
std::string c_function(const RulePolicy& policy);

/// A model of opset 13 from `state`, float32 [batch, states], to `action`: float32 [batch, actions], or int64 [batch]
/// for a choice. The policy must come from policy_of(). Its metadata names the states and keeps assumptions open.
std::string onnx_of_rules(const Policy& policy);

}  // namespace lpcheck
