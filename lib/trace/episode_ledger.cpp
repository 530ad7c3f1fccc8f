#include "lib/trace/episode_ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Above this, a double cannot represent every integer.
constexpr double kFirstInexactWhole = 0x1p53;

std::optional<double> label_as_number(const std::string& label) {
  double value = 0;
  const auto [end, error] = std::from_chars(label.data(), label.data() + label.size(), value);
  return error == std::errc() && end == label.data() + label.size() ? std::optional(value) : std::nullopt;
}

/// The finaliser of SplitMix64.
std::uint64_t scrambled(std::int64_t step) {
  std::uint64_t bits = static_cast<std::uint64_t>(step) + 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

std::uint64_t checksum_of_steps(double first, double last) {
  std::uint64_t sum = 0;
  for (auto step = static_cast<std::int64_t>(first); step <= static_cast<std::int64_t>(last); ++step)
    sum += scrambled(step);
  return sum;
}

}  // namespace

std::string episode_name(const std::string& label) {
  const std::optional<double> value = label_as_number(label);
  if (!value) return label;
  if (std::isnan(*value)) return "";
  const std::size_t point = label.find('.');
  const bool written_as_float = point != std::string::npos && (point == 1 || !label.starts_with('0'));
  const bool whole = *value == std::floor(*value) && std::abs(*value) < kFirstInexactWhole;
  return written_as_float && whole ? fmt::format("{}", *value) : label;
}

std::size_t EpisodeLedger::find_or_add(const std::string& name, const std::string& label) {
  const auto [entry, is_new] = number_of_.try_emplace(name, episodes_.size());
  if (is_new) episodes_.push_back({label});
  if (const std::string& known = episodes_[entry->second].label; known != label && !two_spellings_)
    two_spellings_ = fmt::format("{} and {}", quote(known), quote(label));
  return entry->second;
}

void EpisodeLedger::add_steps(std::size_t episode, std::span<const double> steps) {
  has_steps_ = true;
  Entry& entry = episodes_[episode];
  for (const double step : steps) {
    if (entry.rows++ > 0) {
      entry.least_stride = std::min(entry.least_stride, step - entry.latest);
      entry.greatest_stride = std::max(entry.greatest_stride, step - entry.latest);
    }
    entry.latest = step;
    entry.first = std::min(entry.first, step);
    entry.last = std::max(entry.last, step);
    const std::int64_t whole = std::abs(step) < kFirstInexactWhole ? static_cast<std::int64_t>(step) : 0;
    entry.timed = entry.timed || static_cast<double>(whole) != step;
    entry.checksum += scrambled(whole);
  }
}

std::optional<std::string> EpisodeLedger::Entry::fault() const {
  if (timed) {
    // A lost row doubles the time between two steps, which is more than a clock's jitter would.
    constexpr double kMostJitter = 1.75;
    if (least_stride > 0 && greatest_stride < kMostJitter * least_stride) return std::nullopt;
    return "has steps that are neither whole numbers nor evenly rising times, so rows may be missing or repeated";
  }
  const double span = last - first + 1;
  if (static_cast<double>(rows) < span) {
    return fmt::format("has {} for steps {} to {}, so the rewards of the other steps are missing", counted(rows, "row"),
                       first, last);
  }
  if (static_cast<double>(rows) > span || checksum != checksum_of_steps(first, last))
    return "repeats a step, so several episodes seem to share its number";
  return std::nullopt;
}

/// Without a `step` column, nothing else would show that two episodes have been taken for one.
std::optional<std::string> EpisodeLedger::label_fault() const {
  if (two_spellings_) {
    return fmt::format("the labels {} may be one episode or two; spell them alike, or add a step column",
                       *two_spellings_);
  }
  for (const Entry& entry : episodes_) {
    const bool is_float = entry.label.find_first_of(".+") != std::string::npos;
    if (!is_float || std::abs(label_as_number(entry.label).value_or(0)) < kFirstInexactWhole) continue;
    return fmt::format(
        "the label {} was rounded as a float, so episodes may share it; store labels as integers or text",
        quote(entry.label));
  }
  return std::nullopt;
}

/// Steps count from 0 or 1 in every episode, or else run on from one episode to the next.
std::optional<std::string> EpisodeLedger::late_start() const {
  const double origin = std::ranges::min_element(episodes_, {}, &Entry::first)->first;
  const bool timed = std::ranges::any_of(episodes_, &Entry::timed);
  if (timed) return std::nullopt;
  std::multiset<double> ends;
  for (const Entry& entry : episodes_) ends.insert(entry.last);
  const Entry* late = nullptr;
  std::size_t running_on = 0;
  bool all_accounted_for = true;
  for (const Entry& entry : episodes_) {
    if (late == nullptr && entry.first > std::min(origin, 1.0)) late = &entry;
    if (entry.first == origin) continue;
    const auto before = ends.find(entry.first - 1);
    all_accounted_for = all_accounted_for && before != ends.end();
    if (before == ends.end()) continue;
    ends.erase(before);
    ++running_on;
  }
  // Among episodes of many lengths, a few could seem to run on by chance.
  if (late == nullptr || (all_accounted_for && 2 * running_on >= episodes_.size())) return std::nullopt;
  return fmt::format("episode {} starts at step {}, so the rewards of its earlier steps are missing",
                     printable(episode_name(late->label)), late->first);
}

std::optional<std::string> EpisodeLedger::fault() const {
  if (!has_steps_) return label_fault();
  for (const Entry& entry : episodes_) {
    if (const auto cause = entry.fault())
      return fmt::format("episode {} {}", printable(episode_name(entry.label)), *cause);
  }
  return late_start();
}

bool EpisodeLedger::has_only_single_steps() const {
  return episodes_.size() > 1 && std::ranges::all_of(episodes_, [](const Entry& entry) { return entry.rows == 1; });
}

std::optional<std::string> EpisodeLedger::short_last_episode() const {
  if (episodes_.size() < 3) return std::nullopt;
  const std::uint64_t usual = episodes_.front().rows;
  const Entry& last = episodes_.back();
  const auto usual_ones = static_cast<std::size_t>(std::ranges::count(episodes_, usual, &Entry::rows));
  if (last.rows >= usual || usual_ones + 1 < episodes_.size()) return std::nullopt;
  return fmt::format("the last episode, {}, has {} and every other has {}; if it was cut short, so is its return",
                     printable(episode_name(last.label)), counted(last.rows, "step"), with_commas(usual));
}

}  // namespace lpcheck
