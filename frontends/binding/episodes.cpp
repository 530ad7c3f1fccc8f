#include "frontends/binding/episodes.hpp"

namespace lpcheck {

RecordedEpisodes::RecordedEpisodes(const PolicyFile& file, const Task& task, const EpisodePlan& plan)
    : neurons(numbered_names("z", file.policy.layer().neurons.size())) {
  MemorySink sink;
  summary = record_episodes(file, task, plan, sink);
  trace = std::move(sink).trace(file.name);
}

Dataset RecordedEpisodes::dataset() const { return Dataset::load(Trace(trace.tables), summary.states, neurons); }

ExtractionOptions extraction_options_for(const Task& task) {
  ExtractionOptions options;
  options.tree.alpha = task.ccp_alpha.value_or(options.tree.alpha);
  return options;
}

}  // namespace lpcheck
