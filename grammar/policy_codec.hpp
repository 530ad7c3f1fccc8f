#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/policy/policy.hpp"

/// The `.policy` format (policy.proto). Decoding throws an InputError naming `file` if the bytes are truncated,
/// corrupt or of a newer format.
namespace lpcheck {

std::string encode_policy(const Policy& policy);
Policy decode_policy(std::string_view bytes, std::string_view file);
bool is_encoded_policy(std::string_view bytes);

/// Training that is not finished.
struct Checkpoint {
  std::string environment;
  std::map<std::string, std::string> provenance;
  std::map<std::string, std::vector<double>> state;
};

std::string encode_checkpoint(const Checkpoint& checkpoint);
Checkpoint decode_checkpoint(std::string_view bytes, std::string_view file);

}  // namespace lpcheck
