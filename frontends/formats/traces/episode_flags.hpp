#pragma once

#include <memory>
#include <optional>
#include <string>

#include "lib/trace/table.hpp"

namespace lpcheck {

enum class EpisodeFlag : std::uint8_t {
  kEnd,    ///< set at an episode's last step, as `done` and `truncated` are
  kStart,  ///< set at its first, as `episode_starts` is
};

/// Nothing unless the name is a usual one for such a flag.
std::optional<EpisodeFlag> episode_flag(const std::string& column);
/// Whether a column of this name has one value for each step, even where that is saved as a vector of one.
bool is_scalar_column(const std::string& column);

/// The column that says which of several environments a row is from, as `env` does.
std::optional<std::size_t> environment_column(const Table& table);

/// The table with an `episode` column that counts episodes by its flags, apart for each value of a column `env`.
/// `flags` names them, or is `none`; by default they are those with usual names. A table that has an `episode` column
/// or no flag is given back as it is. With `gaps_are_unset`, a flag without a value is not set. If there is no
/// column of environments, `runs` is the column whose values are kept apart.
std::shared_ptr<Table> with_episodes_from_flags(const std::shared_ptr<Table>& table,
                                                const std::optional<std::string>& flags, bool gaps_are_unset,
                                                std::optional<std::size_t> runs);

}  // namespace lpcheck
