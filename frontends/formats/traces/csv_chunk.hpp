#pragma once

#include "frontends/formats/traces/csv_layout.hpp"
#include "frontends/formats/traces/records.hpp"
#include "lib/trace/table.hpp"

namespace lpcheck {

/// Parses a block of delimited text below the header.
Chunk parse_csv_block(const TextBlock& block, const CsvLayout& layout, const Selection& selection);

}  // namespace lpcheck
