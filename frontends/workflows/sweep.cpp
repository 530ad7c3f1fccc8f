#include "frontends/workflows/sweep.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::vector<SweepResult::Group> group_traces(const std::vector<std::string>& arguments) {
  std::vector<SweepResult::Group> groups;
  std::vector<std::string> all;
  for (const std::string& argument : arguments) {
    std::error_code error;
    const std::size_t equals = std::filesystem::exists(argument, error) ? std::string::npos : argument.find('=');
    const bool named = equals != std::string::npos;
    for (const std::string& path : TraceFiles{{named ? argument.substr(equals + 1) : argument}}.expanded()) {
      const std::string name = printable(named ? argument.substr(0, equals) : path);
      const auto known = std::ranges::find(groups, name, &SweepResult::Group::name);
      (known != groups.end() ? *known : groups.emplace_back(SweepResult::Group{name})).traces.push_back(path);
      all.push_back(path);
    }
  }
  if (TraceFiles{all}.expanded().empty()) refuse("sweep needs a trace");
  return groups;
}

std::vector<SweepResult::Setting> settings_of(const SweepRequest& request) {
  std::vector<SweepResult::Setting> settings;
  const auto add = [&](double alpha, double min_leaf) {
    ExtractionOptions{{request.extract.method.trees.tree.max_depth, min_leaf, alpha}}.validate();
    if (std::ranges::count(settings, SweepResult::Setting{alpha, min_leaf}) == 0) settings.push_back({alpha, min_leaf});
  };
  for (const double alpha : request.alphas) add(alpha, request.extract.method.trees.tree.min_leaf);
  for (const double min_leaf : request.leaves) add(request.extract.method.trees.tree.alpha, min_leaf);
  return settings;
}

void sweep_trace(const SweepRequest& request, const std::string& path, SweepResult::Group& group, SweepResult& result) {
  TraceSource source = request.extract.trace;
  if (source.tables.empty()) source.files.paths = {path};
  const FilteredTrace opened = open_trace(source, Program(), Passes::kSeveral);
  const Dataset whole = load_dataset(opened.trace, request.extract.states, request.extract.neurons);
  for (std::size_t refit = 0; refit < std::max<std::size_t>(request.refits, 1); ++refit) {
    Random random(request.seed, refit);
    const Dataset drawn = request.refits == 0 ? whole : whole.resampled(random);
    for (std::size_t s = 0; s < result.settings.size(); ++s) {
      ExtractionOptions options = request.extract.method.trees;
      options.tree.alpha = result.settings[s].alpha;
      options.tree.min_leaf = result.settings[s].min_leaf;
      const ProgramFile file{opened.trace.name(), extract_program(drawn, options).program};
      Analysis analysis(file, request.solver);
      const Measurement found =
          measure(analysis, opened, {.depth = MeasureOptions::Depth::kAll, .commonest = 0, .seed = std::nullopt});
      if (found.undecided()) result.status = Status::kUndecided;
      group.by_setting[s].add(file.program, found);
    }
  }
}

SweepResult::Ranking rank_groups(const SweepResult& result, std::size_t measure) {
  SweepResult::Ranking ranking{.beyond_spread = true};
  const std::size_t count = result.groups.size();
  std::vector<bool> ever_ahead(count * count);
  std::size_t ranked_settings = 0;
  for (std::size_t s = 0; s < result.settings.size(); ++s) {
    const auto spread = [&](std::size_t g) -> const Spread& {
      return result.groups[g].by_setting[s].measures.at(measure);
    };
    const auto merit = [&](std::size_t g) {
      return spread(g).mean().value_or(0) * (kSummaryMeasures.at(measure).higher_is_better ? 1 : -1);
    };
    std::vector<std::size_t>& order = ranking.orders.emplace_back(count);
    std::iota(order.begin(), order.end(), 0);
    if (std::ranges::any_of(order, [&](std::size_t g) { return spread(g).values.empty(); })) order.clear();
    std::ranges::stable_sort(order, std::greater(), merit);
    ranked_settings += order.size() >= 2 ? 1 : 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      for (std::size_t j = i + 1; j < order.size(); ++j) {
        const double lead = merit(order[i]) - merit(order[j]);
        if (lead > 0) ever_ahead[order[i] * count + order[j]] = true;
        if (lead <= spread(order[i]).deviation().value_or(lead) + spread(order[j]).deviation().value_or(lead))
          ranking.beyond_spread = false;
      }
    }
  }
  bool swapped = false;
  for (std::size_t pair = 0; pair < ever_ahead.size(); ++pair) {
    swapped = swapped || (ever_ahead[pair] && ever_ahead[pair % count * count + pair / count]);
  }
  if (ranked_settings > 0) ranking.holds = !swapped;
  ranking.beyond_spread = ranking.beyond_spread && ranked_settings > 0;
  return ranking;
}

}  // namespace

SweepResult sweep(const SweepRequest& request) {
  const TraceSource& source = request.extract.trace;
  SweepResult result{.settings = settings_of(request), .refits = request.refits};
  if (source.tables.empty()) {
    result.groups = group_traces(source.files.paths);
  } else {
    result.groups = {{source.tables.front()->name(), {source.tables.front()->name()}}};
  }
  for (SweepResult::Group& group : result.groups) {
    group.by_setting.resize(result.settings.size());
    for (const std::string& path : group.traces) {
      if (request.progress) request.progress(printable(path));
      sweep_trace(request, path, group, result);
    }
  }
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) result.rankings.at(m) = rank_groups(result, m);
  return result;
}

}  // namespace lpcheck
