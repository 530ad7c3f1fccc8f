#pragma once

#include <memory>
#include <utility>

#include "lib/trace/table.hpp"

namespace lpcheck {

/// The parser of a chunk that is already made. A table whose rows depend on earlier ones must parse as it fetches,
/// since only fetching happens in order.
inline Table::Parser parsed_already(Chunk chunk) {
  return [kept = std::make_shared<Chunk>(std::move(chunk))] { return std::move(*kept); };
}

}  // namespace lpcheck
