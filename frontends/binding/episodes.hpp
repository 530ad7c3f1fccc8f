#pragma once

#include "frontends/binding/recording.hpp"
#include "lib/interpret/extraction.hpp"

namespace lpcheck {

/// Episodes of a policy, as `record` would write them, but in memory.
struct RecordedEpisodes {
  RecordedEpisodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan);

  /// The task's states and the interpreted layer's responses.
  [[nodiscard]] Dataset dataset() const;

  TraceSource trace;
  RecordSummary summary;
  std::vector<std::string> neurons;
};

/// The method's settings for a task.
ExtractionOptions extraction_options_for(const Task& task);

}  // namespace lpcheck
