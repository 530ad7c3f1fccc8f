#include "lib/interpret/conformal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using RowList = std::vector<std::size_t>;

/// The least n with 1 / (n + 1) <= 1 - coverage.
std::size_t least_calibration_episodes(const CalibrationOptions& options) {
  const Rational share = options.conflict_rate ? Rational(1) - Rational::of_decimal(*options.conflict_rate)
                                               : Rational::of_decimal(options.coverage);
  return static_cast<std::size_t>(-(share / (share - 1)).floor().to_double());
}

/// An episode's last block also takes the steps that are left over.
std::vector<RowList> cut_into_blocks(const std::vector<RowList>& episodes, std::size_t length) {
  std::vector<RowList> blocks;
  for (const RowList& rows : episodes) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i == 0 || (i % length == 0 && rows.size() - i >= length)) blocks.emplace_back();
      blocks.back().push_back(rows[i]);
    }
  }
  return blocks;
}

/// Offers the longest blocks of which there would be enough, unless they are too short to be nearly independent.
std::string offer_of_blocks(const std::vector<RowList>& episodes, std::size_t rows, std::size_t needed) {
  constexpr std::size_t kShortestBlock = 20;
  const auto count = [&](std::size_t length) {
    std::size_t blocks = 0;
    for (const RowList& episode : episodes) blocks += std::max<std::size_t>(1, episode.size() / length);
    return blocks;
  };
  std::size_t length = rows / needed;
  while (length >= kShortestBlock && count(length) < needed) length -= 1 + length / 100;
  if (length < kShortestBlock) return "";
  return fmt::format(
      ". For a few long runs, --blocks {} lets blocks of that many steps stand in for episodes; the promise is then "
      "approximate",
      length);
}

/// With the least number of units, the worst step of all would set the margin. So there are a few times as many.
constexpr std::size_t kUnitsPerLeast = 4;

/// Whole episodes calibrate where there are enough, since a block's place in its episode says much about it.
EpisodeSplit split_few_episodes(std::vector<RowList> episodes, std::size_t rows, std::size_t least) {
  constexpr std::size_t kLeastWholeEpisodes = 6;
  if (episodes.size() < kLeastWholeEpisodes)
    episodes = cut_into_blocks(episodes, std::max<std::size_t>(rows / (3 * kUnitsPerLeast * least), 1));
  std::size_t calibrating = 0;
  for (std::size_t e = 2; e < episodes.size(); e += 3) calibrating += episodes[e].size();
  // The blocks of an episode are alike. Few long ones make the margin allow for that, since it allows for one more.
  const std::size_t length = std::max<std::size_t>(calibrating / (2 * least), 1);
  EpisodeSplit split{.block_length = length};
  for (std::size_t e = 0; e < episodes.size(); ++e) {
    RowList& taken = e % 3 == 2 ? split.calibration_rows : split.fitting_rows;
    taken.insert(taken.end(), episodes[e].begin(), episodes[e].end());
    for (const RowList& block : cut_into_blocks({episodes[e]}, length)) {
      if (e % 3 == 2) split.calibration_lengths.push_back(block.size());
      split.fitting_episodes += e % 3 == 2 ? 0 : 1;
    }
  }
  if (split.calibration_lengths.size() < least)
    refuse("the trace has {}, too few to calibrate for that conflict rate; record more, or raise it",
           counted(rows, "step"));
  return split;
}

}  // namespace

std::vector<RowList> rows_by_episode(const Dataset& data) {
  std::map<std::size_t, RowList> rows;
  for (const EpisodeRun& run : data.runs.empty() ? std::vector{EpisodeRun{0, data.rows()}} : data.runs) {
    for (std::size_t row = run.begin; row < run.end; ++row) rows[run.episode].push_back(row);
  }
  std::vector<RowList> episodes;
  episodes.reserve(rows.size());
  for (auto& [episode, own] : rows) episodes.push_back(std::move(own));
  return episodes;
}

EpisodeSplit split_episodes(const Dataset& data, const CalibrationOptions& options) {
  const std::vector<RowList> episodes = rows_by_episode(data);
  const std::vector<RowList> units = options.block_length ? cut_into_blocks(episodes, *options.block_length) : episodes;
  const std::size_t least = least_calibration_episodes(options);
  if (options.conflict_rate && !options.block_length && episodes.size() < kUnitsPerLeast * least)
    return split_few_episodes(episodes, data.rows(), least);
  if (options.conflict_rate && units.size() < 2 * least) {
    refuse("--conflict-rate {} needs at least {}, but the trace has {}; shorten them, or leave --blocks out",
           *options.conflict_rate, counted(2 * least, "block"), with_commas(units.size()));
  }
  if (units.size() < 2 * least) {
    refuse(
        "--coverage {} needs at least {} ({} to calibrate the rules, and as many to fit them), but the trace has {}. "
        "Record more, or lower the coverage{}",
        options.coverage, counted(2 * least, options.block_length ? "block" : "episode"), with_commas(least),
        data.runs.empty() && !options.block_length ? "no episode column" : with_commas(units.size()),
        offer_of_blocks(episodes, data.rows(), 2 * least));
  }
  const std::size_t calibrating = std::max(least, units.size() / 3);
  const std::size_t span = calibrating == units.size() / 3 ? 3 * calibrating : units.size();
  EpisodeSplit split{.fitting_episodes = units.size() - calibrating, .block_length = options.block_length};
  for (std::size_t u = 0; u < units.size(); ++u) {
    const bool calibrates = (u + 1) * calibrating / span > u * calibrating / span;
    RowList& rows = calibrates ? split.calibration_rows : split.fitting_rows;
    rows.insert(rows.end(), units[u].begin(), units[u].end());
    if (calibrates) split.calibration_lengths.push_back(units[u].size());
  }
  return split;
}

double conformal_margin(std::span<const double> scores, const EpisodeSplit& split, double coverage) {
  std::vector<std::pair<double, double>> weighted;
  for (const std::size_t length : split.calibration_lengths) {
    for (std::size_t i = 0; i < length; ++i)
      weighted.emplace_back(scores[weighted.size()], 1 / static_cast<double>(length));
  }
  std::ranges::sort(weighted, std::greater());
  double allowed = (1 - coverage) * static_cast<double>(split.calibration_lengths.size() + 1) - 1;
  for (const auto& [score, weight] : weighted) {
    allowed -= weight;
    if (allowed < 0) return score;
  }
  return weighted.back().first;
}

}  // namespace lpcheck
