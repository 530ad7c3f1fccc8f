#pragma once

#include <map>
#include <string>

#include "lib/policy/policy_file.hpp"

namespace lpcheck {

/// What the exporter wrote into an ONNX model. It is empty for any other policy.
std::map<std::string, std::string> onnx_metadata(const PolicyFile& file);

}  // namespace lpcheck
