#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/trace/table.hpp"

namespace lpcheck {

/// Columns that are worked out from a table's own as it is read. Every row stays in its place, so whatever the table
/// shows of gaps, damage and partial episodes still holds.
struct ComputedColumns {
  using Columns = std::vector<std::vector<double>>;
  /// Takes a chunk with the needed columns alone and, if chunks come in order, the place of its start. NaN stands for
  /// a missing value.
  using Compute = std::function<Columns(const Chunk& chunk, std::uint64_t first_place)>;

  std::vector<std::string> names;
  /// The positions of the table's columns that they depend on.
  std::vector<std::size_t> needs;
  /// Whether a row depends on earlier ones. Chunks then come in order, and with their episodes.
  bool in_order = false;
  /// Called at the start of each pass.
  std::function<Compute()> start;
};

/// A column of the table that has one of the new names gets `recorded_` in front.
std::shared_ptr<Table> with_computed_columns(const std::shared_ptr<Table>& table, ComputedColumns computed);

/// Calls `visit` for each stretch of a chunk's rows with the name of its episode, which is empty if there is none.
void for_each_episode_run(
    const Chunk& chunk, const std::function<void(const std::string& name, std::size_t begin, std::size_t end)>& visit);

}  // namespace lpcheck
