#include "lib/monitor/strays.hpp"

#include <algorithm>
#include <charconv>

#include "lib/support/error.hpp"
#include "lib/support/random.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

/// Nothing unless the text is numbers from 0 to 1 between spaces.
std::vector<double> parse_shares(const std::string& text) {
  std::vector<double> shares;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    double& share = shares.emplace_back();
    const auto [stop, error] = std::from_chars(next, end, share);
    if (error != std::errc() || !(share >= 0 && share <= 1)) return {};
    next = std::find_if(stop, end, [](char letter) { return letter != ' '; });
  }
  return shares;
}

}  // namespace

std::optional<StrayReference> StrayReference::of(const Program& program, std::string_view file) {
  const auto stored = std::ranges::find(program.meta, "stray_shares", &Meta::key);
  if (stored == program.meta.end()) return std::nullopt;
  const auto* text = std::get_if<std::string>(&stored->value);
  const std::vector<double> shares = text != nullptr ? parse_shares(*text) : std::vector<double>();
  if (shares.empty())
    refuse("{}:{}: stray_shares must be a text of numbers from 0 to 1, between spaces", file, stored->source.line);
  const std::optional<Rational> margin = meta_number(program.meta, "margin");
  const Rational shortest = meta_number(program.meta, "shortest_episode").value_or(0);
  const Rational longest = meta_number(program.meta, "longest_episode").value_or(0);
  if (!margin || shortest < 1 || longest < shortest || longest > 2'000'000'000)
    refuse("{}: its stray_shares need a margin, and a shortest_episode of at least 1 and at most longest_episode",
           file);
  return StrayReference{margin->to_double(), static_cast<std::uint64_t>(shortest.to_double()),
                        static_cast<std::uint64_t>(longest.to_double()), shares};
}

StrayComparison StrayReference::compare(std::span<const double> run) const {
  constexpr int kPermutations = 9'999;
  std::vector<double> pooled = shares;
  pooled.insert(pooled.end(), run.begin(), run.end());
  std::ranges::sort(pooled);
  // Twice the mean rank of equal shares, which is a whole number.
  const auto rank_of = [&](double share) {
    const auto ties = std::ranges::equal_range(pooled, share);
    return (ties.begin() - pooled.begin()) + (ties.end() - pooled.begin());
  };
  std::vector<std::ptrdiff_t> ranks(pooled.size());
  std::ranges::transform(pooled, ranks.begin(), rank_of);
  std::ptrdiff_t observed = 0;
  for (const double share : shares) observed += rank_of(share);

  // The run ranks high exactly when the calibration ranks low, and the calibration's size is bounded.
  Random random(0);
  int as_low = 1;
  for (int permutation = 0; permutation < kPermutations; ++permutation) {
    std::ptrdiff_t sum = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      std::swap(ranks[i], ranks[i + random.below(ranks.size() - i)]);
      sum += ranks[i];
    }
    as_low += sum <= observed ? 1 : 0;
  }
  return {run.size(), median_of({run.begin(), run.end()}).value_or(0), median_of(shares).value_or(0),
          as_low / (kPermutations + 1.0)};
}

}  // namespace lpcheck
