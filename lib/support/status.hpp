#pragma once

#include <cstdint>

namespace lpcheck {

enum class Status : std::uint8_t { kUndecided, kPass, kFail };

/// A failure outweighs an open question, which outweighs a pass.
inline Status worse(Status a, Status b) {
  if (a == Status::kFail || b == Status::kFail) return Status::kFail;
  return a == Status::kPass ? b : a;
}

}  // namespace lpcheck
