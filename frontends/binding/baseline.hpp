#pragma once

#include <optional>
#include <string>

#include "frontends/formats/stored/baseline_file.hpp"
#include "lib/logic/program.hpp"

namespace lpcheck {

/// Loads an earlier result. It is an InputError if its conflict rate cannot be compared with one of this program under
/// this filter. The rules may differ, as they do after retraining; the neurons and the states may not.
Baseline load_comparable_baseline(const std::string& path, const Program& program,
                                  const std::optional<std::string>& where);

}  // namespace lpcheck
