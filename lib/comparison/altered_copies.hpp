#pragma once

#include <string>
#include <vector>

#include "lib/train/simulator.hpp"

namespace lpcheck {

/// A copy of a policy on which a gate is tried.
struct AlteredCopy {
  enum class Harm : std::uint8_t {
    kNone,
    kLikely,  ///< a robust policy may do as well in spite of it
    kCertain,
  };

  std::string name;
  Harm harm = Harm::kNone;
  Policy policy;
};

/// Its actions are all zero.
Policy zeroed_copy(const Policy& policy);

/// Unchanged, in float16, negated, zeroed, with random weights, with one dead action, with two inputs swapped and with
/// a wrong normaliser. Those that the policy has too few inputs or actions for are left out. `observations` are some of
/// its usual inputs.
std::vector<AlteredCopy> altered_copies(const Policy& policy, const Rows& observations);

}  // namespace lpcheck
