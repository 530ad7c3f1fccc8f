#include "lib/support/assumption.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

namespace lpcheck {
namespace {

thread_local AssumptionLog* innermost_assumption_log = nullptr;

struct KindRow {
  Assumption::Kind kind;
  std::string_view name;
  std::string_view flag;
};

constexpr auto kAssumptionKinds = [] {
  using enum Assumption::Kind;
  return std::to_array<KindRow>({
      {kStateOrder, "state-order", "--state"},
      {kInputOrder, "input-order", "--inputs"},
      {kAction, "action", "--action"},
      {kActionScale, "action-scale", "--action-scale"},
      {kThreshold, "threshold", "--action"},
      {kClip, "clip", "--action"},
      {kMemory, "memory", "--memory"},
      {kLayer, "layer", "--layer"},
      {kAxis, "axis", "--no-batch"},
      {kNoise, "noise", "--action"},
      {kModel, "model", "--model"},
      {kNormaliser, "normaliser", "--env"},
      {kRange, "range", "--box"},
      {kDriver, "driver", "--action-columns"},
      {kTimeAxis, "time-axis", "--time-axis"},
      {kEpisodes, "episodes", "--episode-column"},
      {kLeftOut, "left-out", "--max-dropped-share"},
      {kHeldValue, "held-value", "--max-age"},
      {kFilter, "filter", "--where"},
      {kSaturation, "saturation", "--arithmetic"},
  });
}();

const KindRow& row_of(Assumption::Kind kind) { return *std::ranges::find(kAssumptionKinds, kind, &KindRow::kind); }

}  // namespace

std::string_view name_of(Assumption::Kind kind) { return row_of(kind).name; }

std::string_view usual_flag(Assumption::Kind kind) { return row_of(kind).flag; }

std::optional<Assumption::Kind> assumption_kind(std::string_view name) {
  const auto* const row = std::ranges::find(kAssumptionKinds, name, &KindRow::name);
  return row == kAssumptionKinds.end() ? std::nullopt : std::optional(row->kind);
}

std::string stored_name(Assumption::Kind kind) {
  std::string name = "assumed_" + std::string(name_of(kind));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::optional<Assumption::Kind> stored_kind(std::string_view name) {
  if (!name.starts_with("assumed_")) return std::nullopt;
  for (const KindRow& row : kAssumptionKinds) {
    if (stored_name(row.kind) == name) return row.kind;
  }
  return std::nullopt;
}

std::vector<Assumption> open_among(std::span<const Assumption> assumptions) {
  std::vector<Assumption> open;
  std::ranges::copy_if(assumptions, std::back_inserter(open), [](const Assumption& each) { return !each.settled; });
  return open;
}

AssumptionLog::AssumptionLog(Reach reach) : outer_(std::exchange(innermost_assumption_log, this)), reach_(reach) {}

AssumptionLog::~AssumptionLog() { innermost_assumption_log = outer_; }

void AssumptionLog::note(const Assumption& assumption) {
  for (AssumptionLog* log = innermost_assumption_log; log != nullptr; log = log->outer_) {
    if (std::ranges::count(log->assumptions_, assumption) == 0) log->assumptions_.push_back(assumption);
    if (log->reach_ == Reach::kKeptApart) return;
  }
}

std::span<const Assumption> AssumptionLog::so_far() {
  return innermost_assumption_log != nullptr ? innermost_assumption_log->assumptions_ : std::span<const Assumption>();
}

void AssumptionLog::note(std::span<const Assumption> assumptions) {
  for (const Assumption& assumption : assumptions) note(assumption);
}

}  // namespace lpcheck
