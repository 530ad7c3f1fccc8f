#include "lib/metrics/sampled_steps.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "lib/interpret/interpreter.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/simd.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

/// The output function of SplitMix64 (Steele, Lea and Flood, 2014). std::hash would differ between machines.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

/// About a million numbers.
std::size_t sample_capacity(const SampledSteps& sample) {
  return std::clamp<std::size_t>((std::size_t{1} << 20U) / sample.columns.size(), 1024, 8192);
}

void keep_least(SampledSteps& sample) {
  const std::size_t capacity = sample_capacity(sample);
  if (sample.steps.size() <= capacity) return;
  const auto last = sample.steps.begin() + static_cast<std::ptrdiff_t>(capacity - 1);
  std::nth_element(sample.steps.begin(), last, sample.steps.end());
  sample.greatest_key = last->key;
  sample.steps.resize(capacity);
}

}  // namespace

std::vector<std::uint64_t> hash_states(const Batch& batch, std::size_t first_state) {
  std::vector<std::uint64_t> hashes(batch.rows);
  for (std::size_t c = first_state; c < batch.columns.size(); ++c) {
    with_widest_vectors([all = std::span(hashes), values = std::span(batch.columns[c])] {
      // Adding zero makes -0 and 0 alike.
      for (std::size_t row = 0; row < all.size(); ++row)
        all[row] = (all[row] << 7U | all[row] >> 57U) + std::bit_cast<std::uint64_t>(values[row] + 0.0);
    });
  }
  return hashes;
}

void SampledSteps::offer(const Batch& batch, const std::vector<std::uint64_t>& state_hashes, const EpisodeRun& rows,
                         std::uint64_t earlier) {
  constexpr std::uint64_t kStride = 0x9E3779B97F4A7C15ULL;
  const std::size_t capacity = sample_capacity(*this);
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const std::uint64_t key = scrambled(((earlier + row - rows.begin) * kStride) ^ state_hashes[row]);
    if (key > greatest_key) continue;
    Step step{key, std::vector<double>(columns.size())};
    for (std::size_t c = 0; c < columns.size(); ++c) step.values[c] = batch.columns[c][row];
    steps.push_back(std::move(step));
    if (steps.size() >= capacity + capacity / 4) keep_least(*this);
  }
}

void SampledSteps::settle() {
  if (steps.empty()) return;
  keep_least(*this);
  std::sort(steps.begin(), steps.end());
}

void SampledSteps::merge(SampledSteps other) {
  std::ranges::move(other.steps, std::back_inserter(steps));
  settle();
}

std::optional<double> joint_share(const Program& program, const SampledSteps& sample) {
  const std::size_t count = sample.steps.size();
  if (count < 2) return std::nullopt;
  std::vector<std::vector<double>> columns(sample.columns.size());
  // A cache line of each step at a time; a whole step would write to more columns than the cache keeps apart.
  constexpr std::size_t kColumnsAtOnce = 8;
  parallel_for((columns.size() + kColumnsAtOnce - 1) / kColumnsAtOnce, [&](std::size_t task) {
    const std::size_t first = task * kColumnsAtOnce;
    const std::size_t end = std::min(first + kColumnsAtOnce, columns.size());
    for (std::size_t c = first; c < end; ++c) columns[c].resize(count);
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t c = first; c < end; ++c) columns[c][row] = sample.steps[row].values[c];
    }
  });
  Predicates predicates(sample.columns);
  std::vector<std::size_t> predicate_of_rule;
  for (const RuleRef ref : program.rule_refs()) predicate_of_rule.push_back(predicates.add(program.rule(ref).formula));
  const std::vector<Bits> truth = predicates.evaluate(columns, count);

  const Interpreter interpreter(program);
  const Bits every_state(count, true);
  constexpr std::size_t kTasks = 16;
  std::atomic<std::uint64_t> pairs = 0;
  parallel_for(kTasks, [&](std::size_t task) {
    std::vector<RuleNumber> joint;
    Bits held;
    for (std::size_t row = count * task / kTasks; row < count * (task + 1) / kTasks; ++row) {
      interpreter.joint_program(columns, row, joint);
      held = every_state;
      for (const RuleNumber rule : joint) held &= truth[predicate_of_rule[rule]];
      pairs += held.count() - (held.test(row) ? 1 : 0);
    }
  });
  return share_of(pairs, count * (count - 1));
}

std::optional<double> spread_of(const Linear& sum, const SampledSteps& sample) {
  if (sample.steps.empty()) return std::nullopt;
  std::vector<double> values(sample.steps.size());
  for (const Term& term : sum.terms) {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(sample.columns, term.variable) - sample.columns.begin());
    std::size_t row = 0;
    for (const SampledSteps::Step& step : sample.steps)
      values[row++] += term.coefficient.to_double() * step.values.at(column);
  }
  return Moments::of(values).deviation();
}

}  // namespace lpcheck
