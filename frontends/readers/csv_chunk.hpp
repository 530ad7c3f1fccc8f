#pragma once

#include "frontends/readers/csv_layout.hpp"
#include "frontends/readers/records.hpp"
#include "lib/trace/table.hpp"

namespace lpcheck {

/// Parses a block of delimited text below the header.
Chunk parse_csv_block(const TextBlock& block, const CsvLayout& layout, const Selection& selection);

}  // namespace lpcheck
