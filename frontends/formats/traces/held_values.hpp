#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "lib/trace/table.hpp"

namespace lpcheck {

/// The table with each gap in these columns (names or globs) replaced by the last one above it in the same
/// episode. A row without an episode's label belongs to that of the row above. An infinite value is no gap.
///
/// A value is held for at most `max_age` rows. Without that limit, holding one for far longer than its column's usual
/// gap is an open assumption.
std::shared_ptr<Table> with_held_values(const std::shared_ptr<Table>& table, const std::string& patterns,
                                        std::optional<std::uint64_t> max_age);

}  // namespace lpcheck
