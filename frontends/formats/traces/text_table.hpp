#pragma once

#include <memory>
#include <optional>

#include "frontends/io/input_file.hpp"
#include "lib/trace/table.hpp"

namespace lpcheck {

struct TextOptions {
  /// `.` or `,`; otherwise it is worked out from the file.
  std::optional<char> decimal_mark;
  /// Answer each line of a pipe as it comes, and so judge the layout by its first row alone.
  bool live = false;
  /// The user has said what marks the episodes.
  bool names_episodes = false;
};

/// A table of delimited text or JSON Lines, in any encoding that as_text() reads. It is judged by the start of
/// `first`. A pipe's one pass goes on from there; with `reopen`, each pass starts a stream of its own.
std::shared_ptr<Table> open_text_table(ByteStream first, std::function<ByteStream()> reopen, const std::string& name,
                                       const TextOptions& options);

}  // namespace lpcheck
