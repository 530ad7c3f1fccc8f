#include "frontends/binding/shards/shards.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "frontends/binding/shards/messages.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

/// One round of jobs.
struct Shards::Exchange {
  using Reply = std::function<void(std::size_t shard, const Message& answer)>;

  static void run(const ShardRunner& runner, const std::vector<std::string>& jobs, const Reply& reply) {
    std::size_t answered = 0;
    runner(jobs, [&](const std::string& answer) {
      if (answered == jobs.size()) refuse("there are more answers than shards");
      reply(answered++, Message::from_cbor(answer));
    });
    if (answered < jobs.size()) refuse("only {} of {} shards answered, so no figure is given", answered, jobs.size());
  }

  /// Each job also says how the whole trace is laid out, since a column counts only if every shard has it.
  static void run(const Shards& shards, Message job, const std::function<Message(std::size_t shard)>& own,
                  const Reply& reply) {
    std::set<std::vector<std::string>> seen;
    for (const auto& header : shards.headers_) {
      if (seen.insert(header->columns()).second)
        job["layouts"].push_back(Message::array({header->name(), header->columns()}));
    }
    job["whole"] = Trace(shards.headers_).name();
    job["several"] = shards.headers_.size() > 1;
    if (shards.where_) job["where"] = *shards.where_;
    std::vector<std::string> jobs;
    for (std::size_t shard = 0; shard < shards.headers_.size(); ++shard) {
      job["own"] = own(shard);
      jobs.push_back(encoded(job));
    }
    run(shards.runner_, jobs, reply);
  }
};

Shards::Shards(const TraceSource& source)
    : runner_(source.shard_runner), where_(source.where), max_dropped_share_(source.files.max_dropped_share) {
  const std::size_t count = source.shard_count;
  if (count == 0) refuse("no trace was given");
  Exchange::run(runner_, std::vector(count, encoded({{"job", "header"}})), [&](std::size_t, const Message& answer) {
    if (answer["version"] != LPCHECK_VERSION)
      refuse("a worker has lpcheck {}, and this is {}", answer["version"].dump(), LPCHECK_VERSION);
    AssumptionLog::note(answer["assumptions"].get<std::vector<Assumption>>());
    const std::vector<std::string> columns = answer["columns"];
    headers_.push_back(
        std::make_shared<MemoryTable>(answer["name"], columns, std::vector<std::vector<double>>(columns.size())));
  });
}

Score Shards::score(const ProgramFile& file, const SolverOptions& solver, bool with_returns) {
  Message job{{"job", "score"},
              {"program", {file.name, print(file.program)}},
              {"returns", with_returns},
              {"engine", solver.engine}};
  if (solver.timeout) job["timeout"] = *solver.timeout;
  const auto scored = [&](const std::vector<std::uint64_t>& first_steps) {
    std::optional<Score> whole;
    first_step_ = {0};
    first_episode_ = {0};
    const auto own = [&](std::size_t shard) { return Message{{"first_step", first_steps[shard]}}; };
    Exchange::run(*this, job, own, [&](std::size_t, const Message& answer) {
      whole ? whole->append(answer.get<Score>()) : void(whole = answer.get<Score>());
      first_step_.push_back(whole->total.steps);
      first_episode_.push_back(whole->episodes.size());
    });
    return whole.value_or(Score());
  };
  Score whole = scored(std::vector<std::uint64_t>(headers_.size()));
  if (whole.total.steps == 0) refuse("{}: no steps are left", Trace(headers_).name());
  AssumptionLog::note(whole.scan.assumptions);
  note_dropped_steps(whole.scan, Trace(headers_).name(), max_dropped_share_);
  // Without episodes, intervals come from blocks of steps, and a shard's place among those is known only now.
  return whole.resamples_episodes() || headers_.size() == 1 ? whole : scored(std::vector(first_step_));
}

FitSums Shards::sum_fit(const ProgramFile& file, const FitPlan& plan) const {
  FitPlan part = plan;
  const auto own = [&](std::size_t shard) {
    if (plan.block_length == 0) {
      const auto rank = [&](std::size_t at) { return plan.rank_of_unit.data() + first_episode_.at(at); };
      part.rank_of_unit.assign(rank(shard), rank(shard + 1));
    }
    return Message{{"first_step", first_step_.at(shard)}, {"plan", part}};
  };
  FitSums whole;
  Exchange::run(*this, {{"job", "fit"}, {"program", {file.name, print(file.program)}}}, own,
                [&](std::size_t, const Message& answer) { whole.merge(answer.get<FitSums>()); });
  return whole;
}

std::vector<std::shared_ptr<Table>> Shards::sample(const std::vector<std::string>& columns, std::size_t episodes,
                                                   std::uint64_t seed, bool numbered) const {
  std::vector<std::pair<std::size_t, std::size_t>> all;
  Exchange::run(
      *this, {{"job", "episodes"}, {"columns", columns}}, [](std::size_t) { return Message::object(); },
      [&](std::size_t shard, const Message& answer) {
        for (const std::size_t episode : answer) all.emplace_back(shard, episode);
      });
  if (all.empty() || episodes == 0) refuse("{}: there are no episodes to fit on", Trace(headers_).name());
  Random(seed).shuffle(all);
  all.resize(std::min(all.size(), episodes));
  std::vector<std::set<std::size_t>> chosen(headers_.size());
  for (const auto& [shard, episode] : all) chosen[shard].insert(episode);

  std::vector<std::string> names = columns;
  if (numbered && std::ranges::count(names, kEpisodeColumn) == 0) names.push_back(kEpisodeColumn);
  std::vector<std::shared_ptr<Table>> tables;
  Exchange::run(
      *this, {{"job", "sample"}, {"columns", columns}},
      [&](std::size_t shard) {
        return Message{{"episodes", chosen[shard]}};
      },
      [&](std::size_t shard, const Message& answer) {
        if (chosen[shard].empty()) return;
        std::vector<std::vector<double>> values;
        for (const Message& column : answer) values.push_back(unpacked(column));
        values.resize(names.size());
        tables.push_back(std::make_shared<MemoryTable>(headers_[shard]->name(), names, std::move(values)));
      });
  return tables;
}

}  // namespace lpcheck
