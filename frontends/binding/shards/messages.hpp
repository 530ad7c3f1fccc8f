#pragma once

#include <nlohmann/json.hpp>

#include "lib/metrics/fit_sums.hpp"

/// Tallies as they travel between processes of one version of lpcheck, in CBOR, which keeps every double. They are
/// never stored. Only the sources about shards include this.
namespace lpcheck {

using Message = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Assumption, kind, flag, message, settled)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Episode, label, total_reward)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScanSummary, steps, dropped_rows, dropped_steps, empty_rows, first_empty_row,
                                   episodes, no_returns, notes, assumptions, return_assumptions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Occurrences, steps, first_place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuleTally, inferred, holds, correct, conjuncts_held, conflicts_inside)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NeuronTally, uncovered, lowest, highest, conflicting_steps, conflicting_pairs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConflictTally, steps, broken)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepTally, steps, conflicting, unknown, uncovered, conflicting_pairs, unknown_pairs,
                                   containing, accuracy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Blocks, length, tallies)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SampledSteps::Step, key, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SampledSteps, columns, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Score, scan, has_states, total, episodes, blocks, rules, neurons, conflicts,
                                   out_of_domain, unchecked_variables, sample)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FitPlan, lowest, highest, block_length, rank_of_unit, moment_groups, count_groups)

inline void to_json(Message& message, const FitSums::Moments& moments) {
  const auto half = [](FitSums::Wide value, unsigned shift) { return static_cast<std::uint64_t>(value >> shift); };
  message = {moments.steps, half(moments.sum, 64), half(moments.sum, 0), half(moments.squares, 64),
             half(moments.squares, 0)};
}

inline void from_json(const Message& message, FitSums::Moments& moments) {
  const auto parts = message.get<std::array<std::uint64_t, 5>>();
  moments = {parts[0], FitSums::Wide{parts[1]} << 64U | parts[2], FitSums::Wide{parts[3]} << 64U | parts[4]};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FitSums, steps, moments, counts)

/// As bytes, since an array of numbers in a message takes several times their room.
inline Message packed(const std::vector<double>& values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return Message::binary({first, first + values.size() * sizeof(double)});
}

inline std::vector<double> unpacked(const Message& message) {
  const auto& bytes = message.get_binary();
  std::vector<double> values(bytes.size() / sizeof(double));
  std::copy_n(bytes.begin(), values.size() * sizeof(double), reinterpret_cast<std::uint8_t*>(values.data()));
  return values;
}

inline std::string encoded(const Message& message) {
  std::string bytes;
  Message::to_cbor(message, bytes);
  return bytes;
}

}  // namespace lpcheck
