#include "frontends/formats/stored/policy_file.hpp"
#include "tests/fuzz/accepted_policy.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

void onnx(const std::string& bytes) { run_accepted(read_onnx_policy(bytes, "input", std::nullopt, {}).policy); }

}  // namespace lpcheck::fuzz
