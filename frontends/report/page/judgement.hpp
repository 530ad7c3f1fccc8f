#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solver/check/check.hpp"

namespace lpcheck {

/// What a check's status does and does not rest on, for the head of a page.
struct Judgement {
  /// Stands in for PASS where that would say more than was found.
  std::optional<std::string> badge;
  std::vector<std::string> judged;
  std::vector<std::string> unjudged;
};

Judgement judgement_of(const CheckResult& check);

}  // namespace lpcheck
