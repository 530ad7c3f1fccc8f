#pragma once

#include <memory>

#include "frontends/formats/traces/trace_files.hpp"

namespace lpcheck {

/// Whether this is a usual name for a column of episodes' labels, as `eps_id` is.
bool is_episode_label(const std::string& column);

/// The table with an `episode` column, if the options or the usual names show what marks its episodes: a column of
/// labels such as `eps_id`, or flags such as `done`. A column `rewards` also gives `reward`.
std::shared_ptr<Table> with_episodes(std::shared_ptr<Table> table, const TraceFiles& options);

/// One of several files, as one episode unless it has an `episode` column.
std::shared_ptr<Table> as_own_episode(const std::shared_ptr<Table>& table);

}  // namespace lpcheck
