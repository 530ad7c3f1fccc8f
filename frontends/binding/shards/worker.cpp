// The side of Shards that runs where a shard is.
#include <set>
#include <utility>

#include "frontends/binding/shards/messages.hpp"
#include "frontends/binding/shards/shards.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

Trace shard_within_whole(const TraceSource& shard, const Message& job, const Program& program) {
  TraceSource source{.files = shard.files.applied()};
  for (const Message& layout : job.at("several") == true ? job.at("layouts") : Message::array()) {
    const std::vector<std::string> columns = layout[1];
    source.tables.push_back(
        std::make_shared<MemoryTable>(layout[0], columns, std::vector<std::vector<double>>(columns.size())));
  }
  source.tables.push_back(open_trace(shard, program, Passes::kOne).trace.tables().front());
  if (job.contains("where")) source.where = job["where"];
  Trace trace = open_trace(source, program, Passes::kOne).trace;
  trace.read_last_table_as({job.at("whole"), job.at("several"), job.at("own").value("first_step", std::uint64_t{0})});
  return trace;
}

std::vector<EpisodeRun> runs_or_whole(const Batch& batch) {
  return batch.runs.empty() ? std::vector{EpisodeRun{0, batch.rows, 0}} : batch.runs;
}

std::set<std::size_t> episodes_with_steps(const Trace& trace, const std::vector<std::string>& columns) {
  std::set<std::size_t> episodes;
  trace.scan({columns}, [&](const Batch& batch) {
    return [&] {
      for (const EpisodeRun& run : runs_or_whole(batch)) episodes.insert(run.episode);
    };
  });
  return episodes;
}

/// The last column is each step's episode, by number.
std::vector<std::vector<double>> columns_of_episodes(const Trace& trace, const std::vector<std::string>& columns,
                                                     const std::set<std::size_t>& episodes) {
  std::vector<std::vector<double>> values(columns.size() + 1);
  if (episodes.empty()) return values;
  trace.scan({columns}, [&](const Batch& batch) {
    return [&] {
      for (const EpisodeRun& run : runs_or_whole(batch)) {
        if (!episodes.contains(run.episode)) continue;
        values.back().insert(values.back().end(), run.end - run.begin, static_cast<double>(run.episode));
        for (std::size_t c = 0; c < columns.size(); ++c)
          values[c].insert(values[c].end(), batch.columns[c].data() + run.begin, batch.columns[c].data() + run.end);
      }
    };
  });
  return values;
}

Message answer_to(const TraceSource& shard, const Message& job) {
  const std::string kind = job.at("job");
  if (kind == "header") {
    const Trace trace = open_trace(shard, Program(), Passes::kOne).trace;
    if (trace.tables().size() != 1) refuse("{}: a shard is one file or table", trace.name());
    return {{"version", LPCHECK_VERSION},
            {"name", trace.name()},
            {"columns", trace.columns()},
            {"assumptions", trace.assumptions()}};
  }
  ProgramFile file;
  if (job.contains("program")) {
    file.name = job["program"][0];
    file.program = parse_program(job["program"][1].get<std::string>(), file.name);
  }
  const Trace trace = shard_within_whole(shard, job, file.program);
  if (kind == "episodes") return episodes_with_steps(trace, job.at("columns"));
  if (kind == "sample") {
    Message columns = Message::array();
    for (std::vector<double>& column : columns_of_episodes(trace, job.at("columns"), job.at("own").at("episodes")))
      columns.push_back(packed(std::exchange(column, {})));
    return columns;
  }
  if (kind == "fit") return sum_fit(file.program, trace, job.at("own").at("plan"));
  SolverOptions options{.engine = job.at("engine")};
  if (job.contains("timeout")) options.timeout = job["timeout"];
  Analysis analysis(file, options);
  return score_trace(file.program, trace, analysis.judge(), job.at("returns"));
}

}  // namespace

std::string run_shard_job(const TraceSource& shard, const std::string& job) {
  return encoded(answer_to(shard, Message::from_cbor(job)));
}

}  // namespace lpcheck
