#include "lib/model/claim_tally.hpp"

#include <algorithm>
#include <cmath>

#include "lib/model/runner.hpp"
#include "lib/support/spacing.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostExamples = 1000;
/// A replay fails only on the very edge of a formula, so a long run of failures means that all steps lie there.
constexpr std::size_t kMostFirstWitnesses = 256;
constexpr std::size_t kMostHistories = 8;
/// The states of the newest episode alone are kept, so that memory does not grow with the log.
constexpr std::size_t kMostKeptNumbers = 200'000;

/// The claims whose values come from one source, as predicates over its columns.
struct ClaimGroup {
  struct Member {
    std::size_t claim;
    std::size_t premise;
    std::size_t sought;
    std::size_t domain;
    /// The columns of the outputs that it names.
    std::vector<std::size_t> outputs;
  };

  ClaimGroup(const TallyRequest& request, TalliedClaim::Values values, std::vector<std::string> first_names)
      : names(with_variables(request, values, std::move(first_names))),
        states(place_columns(request.states, names)),
        predicates(names) {
    for (std::size_t c = 0; c < request.claims.size(); ++c) {
      const TalliedClaim& claim = request.claims[c];
      if (claim.values != values) continue;
      std::vector<std::string> outputs = variables(claim.sought);
      std::erase_if(outputs, [&](const std::string& name) { return std::ranges::count(request.states, name) > 0; });
      members.push_back({c, predicates.add(claim.premise), predicates.add(claim.sought), predicates.add(claim.domain),
                         place_columns(outputs, names)});
    }
  }

  static std::vector<std::string> with_variables(const TallyRequest& request, TalliedClaim::Values values,
                                                 std::vector<std::string> names) {
    place_columns(request.states, names);
    for (const TalliedClaim& claim : request.claims) {
      if (claim.values == values) add_variables(conjunction({claim.sought, claim.premise, claim.domain}), names);
    }
    return names;
  }

  std::vector<std::string> names;
  std::vector<std::size_t> states;
  Predicates predicates;
  std::vector<Member> members;
};

/// One group's view of a batch.
struct EvaluatedBatch {
  const Batch& batch;
  const ClaimGroup& group;
  const Columns& columns;
  const std::vector<Bits>& truth;

  [[nodiscard]] TraceState step(std::size_t row) const {
    TraceState found{{}, batch.where(row)};
    for (const std::size_t column : group.states) found.state.push_back(columns[column][row]);
    return found;
  }
};

class TallyPass {
 public:
  TallyPass(const Trace& trace, TallyRequest request)
      : request_(std::move(request)),
        recorded_(request_, TalliedClaim::Values::kRecorded, request_.scan.columns),
        computed_(request_, TalliedClaim::Values::kComputed, {}),
        tallies_(request_.claims.size()),
        spreads_(request_.states.size()) {
    request_.scan.columns = recorded_.names;
    if (computed_.members.empty()) return;
    const Network& network = *request_.network;
    std::vector<Slot> slots;
    for (const std::string& name : computed_.names) slots.push_back(network.graph.slot_of(network.names.at(name)));
    run_.emplace(runner_.emplace(network.graph, slots, Numbers::kDoubles), trace, request_.states,
                 request_.scan.columns);
  }

  Tallies run(const Trace& trace) && {
    ScanSummary scan = trace.scan(request_.scan, [&](const Batch& batch) -> std::function<void()> {
      return [&, truth = recorded_.predicates.evaluate(batch.columns, batch.rows), computed = visit_computed(batch)] {
        for (const ClaimGroup::Member& member : recorded_.members)
          count({batch, recorded_, batch.columns, truth}, member, Bits(batch.rows, true), truth[member.domain]);
        if (request_.visit) request_.visit(batch, truth[recorded_.members.front().premise]);
        if (computed) computed();
      };
    });
    for (const ClaimGroup::Member& member : computed_.members) {
      for (const RunningMoments& spread : spreads_) tallies_[member.claim].spreads.push_back(spread.deviation());
      const auto& [witnesses, premised] = samples_[member.claim];
      tallies_[member.claim].witnesses = {witnesses.items(), witnesses.seen(), witnesses.stride()};
      tallies_[member.claim].premised = {premised.items(), premised.seen(), premised.stride()};
    }
    return {std::move(tallies_), std::move(scan)};
  }

 private:
  struct Episode {
    std::size_t steps = 0;
    /// By claim.
    std::vector<bool> has_left;
  };

  struct Samples {
    static constexpr std::size_t kMostSteps = 512;
    ThinnedStream<TraceState> witnesses{kMostSteps};
    ThinnedStream<TraceState> premised{kMostSteps};
  };

  std::function<void()> visit_computed(const Batch& batch) {
    if (!run_) return {};
    return run_->visit(batch, [this, &batch](Columns values) -> std::function<void()> {
      // An undefined value is evidence of nothing.
      Bits defined = defined_steps(values, batch.rows);
      std::vector<Bits> truth = computed_.predicates.evaluate(values, batch.rows);
      return [this, &batch, values = std::move(values), defined = std::move(defined), truth = std::move(truth)] {
        const EvaluatedBatch steps{batch, computed_, values, truth};
        runner_->is_recurrent() ? add_histories(steps, defined) : add_states(steps, defined);
      };
    });
  }

  void count(const EvaluatedBatch& steps, const ClaimGroup::Member& member, const Bits& counted, const Bits& inside) {
    ClaimTally& tally = tallies_[member.claim];
    const Bits meeting = steps.truth[member.premise] & counted;
    const Bits sought = steps.truth[member.sought] & counted;
    tally.meeting += meeting.count();
    tally.meeting_outside += meeting.count_both(~inside);
    tally.sought += sought.count();
    tally.sought_outside += sought.count_both(~inside);
    for (const EpisodeRun& run : request_.visit ? steps.batch.runs : std::vector<EpisodeRun>()) {
      const std::size_t in_run = meeting.count(run.begin, run.end);
      if (in_run == 0) continue;
      tally.by_episode[run.episode].first += in_run;
      tally.by_episode[run.episode].second += sought.count(run.begin, run.end);
    }
    if (tally.examples.size() == kMostExamples) return;
    sought.for_each([&](std::size_t row) {
      if (tally.examples.size() == kMostExamples) return;
      TraceState& example = tally.examples.emplace_back(steps.step(row));
      for (const std::size_t column : member.outputs)
        example.outputs.emplace_back(steps.group.names[column], steps.columns[column][row]);
    });
  }

  void add_states(const EvaluatedBatch& steps, const Bits& defined) {
    for (const ClaimGroup::Member& member : computed_.members) {
      count(steps, member, defined, steps.truth[member.domain]);
      ClaimTally& tally = tallies_[member.claim];
      const Bits inside = steps.truth[member.domain] & defined;
      (steps.truth[member.sought] & inside).for_each([&](std::size_t row) {
        samples_[member.claim].witnesses.sample([&] { return steps.step(row); });
        if (tally.first_witnesses.size() == kMostFirstWitnesses + request_.more_witnesses) return;
        TraceState step = steps.step(row);
        if (std::ranges::count(tally.first_witnesses, step.state, &TraceState::state) == 0)
          tally.first_witnesses.push_back(std::move(step));
      });
      (steps.truth[member.premise] & inside).for_each([&](std::size_t row) {
        samples_[member.claim].premised.sample([&] { return steps.step(row); });
      });
    }
    for (std::size_t s = 0; s < spreads_.size(); ++s) {
      for (const double value : steps.columns[s]) spreads_[s].add(value);
    }
  }

  void add_histories(const EvaluatedBatch& steps, const Bits& defined) {
    const std::size_t rows = steps.batch.rows;
    Bits counted(rows);
    std::vector<Bits> inside(tallies_.size(), Bits(rows));
    for (const EpisodeRun& run : episode_runs(steps.batch)) {
      Episode& episode = episodes_[run.episode];
      if (episode.steps == 0) start(run.episode, episode);
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if (++episode.steps > request_.most_steps.value_or(SIZE_MAX)) break;
        if (defined.test(row)) counted.set(row);
        for (std::size_t s = 0; run.episode == kept_episode_ && kept_.size() < kMostKeptNumbers && s < spreads_.size();
             ++s)
          kept_.push_back(steps.columns[s][row]);
        const bool is_kept = run.episode == kept_episode_ && kept_.size() == episode.steps * spreads_.size();
        for (const ClaimGroup::Member& member : computed_.members) {
          if (!steps.truth[member.domain].test(row)) episode.has_left[member.claim] = true;
          if (episode.has_left[member.claim]) continue;
          inside[member.claim].set(row);
          std::vector<TraceState>& histories = tallies_[member.claim].first_witnesses;
          if (is_kept && defined.test(row) && steps.truth[member.sought].test(row) && histories.size() < kMostHistories)
            histories.push_back({kept_, steps.batch.where(row)});
        }
      }
    }
    for (const ClaimGroup::Member& member : computed_.members) count(steps, member, counted, inside[member.claim]);
  }

  void start(std::size_t number, Episode& episode) {
    episode.has_left.resize(tallies_.size());
    kept_episode_ = number;
    kept_.clear();
  }

  TallyRequest request_;
  ClaimGroup recorded_;
  /// Its first columns are the states.
  ClaimGroup computed_;
  std::optional<Runner> runner_;
  std::optional<TraceRun> run_;
  std::vector<ClaimTally> tallies_;
  /// By claim.
  std::map<std::size_t, Samples> samples_;
  std::vector<RunningMoments> spreads_;
  std::map<std::size_t, Episode> episodes_;
  std::size_t kept_episode_ = 0;
  std::vector<double> kept_;
};

}  // namespace

Point TraceState::exact_state(std::span<const std::string> names) const {
  Point point;
  for (std::size_t s = 0; s < names.size(); ++s) point[names[s]] = Rational::of_decimal(state[s]);
  return point;
}

Bits defined_steps(Columns& columns, std::size_t rows) {
  Bits undefined(rows);
  for (std::vector<double>& column : columns) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (std::isfinite(column[row])) continue;
      undefined.set(row);
      column[row] = 0;
    }
  }
  return ~undefined;
}

Tallies tally_claims(const Trace& trace, TallyRequest request) {
  return TallyPass(trace, std::move(request)).run(trace);
}

}  // namespace lpcheck
