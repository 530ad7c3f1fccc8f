#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontends/formats/traces/records.hpp"
#include "lib/trace/table.hpp"

/// JSON Lines: one object for each step. `{"z": [1, 2], "arm": {"x": 3}}` has the columns z0, z1 and arm.x.
namespace lpcheck::json_lines {

/// Whether the text's first lines are JSON objects.
bool recognises(std::string_view sample);
/// The columns of all the sample's whole lines, in order of first appearance.
std::vector<std::string> columns_of(std::string_view sample, const std::string& name);
Chunk parse_block(const TextBlock& block, const std::vector<std::string>& columns, const Selection& selection);

}  // namespace lpcheck::json_lines
