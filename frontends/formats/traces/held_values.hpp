#pragma once

#include <memory>
#include <string>

#include "lib/trace/table.hpp"

namespace lpcheck {

/// The table with each missing value of these columns (names or globs) replaced by the last one above it in the same
/// episode. A row without an episode's label belongs to that of the row above.
std::shared_ptr<Table> with_held_values(const std::shared_ptr<Table>& table, const std::string& patterns);

}  // namespace lpcheck
