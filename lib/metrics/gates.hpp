#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/metrics/bootstrap.hpp"

namespace lpcheck {

enum class Gate : std::uint8_t {
  kMaxConflictRate,
  kMaxPairConflictRate,
  kMinPathAccuracy,
  kMinR2,
  kMinInformative,
  kMinReturn,
  kMaxIncrease,
  kMaxDroppedShare,
};

struct GateInfo {
  enum class Limit : std::uint8_t { kShare, kCount, kAny };

  Gate gate;
  std::string_view name;  ///< as a flag, without its dashes in front
  std::string_view measure;
  Limit limit;

  [[nodiscard]] bool is_maximum() const { return name.starts_with("max"); }
  [[nodiscard]] bool judges_conflicts() const {
    return gate == Gate::kMaxConflictRate || gate == Gate::kMaxPairConflictRate || gate == Gate::kMaxIncrease;
  }
  /// Whether its measure depends on the program, and not on the trace alone.
  [[nodiscard]] bool judges_rules() const { return gate != Gate::kMinReturn && gate != Gate::kMaxDroppedShare; }
  /// Why the value cannot be this gate's limit; empty if it can.
  [[nodiscard]] std::string objection_to(double value) const;
};

inline constexpr std::array<GateInfo, 8> kGates{{
    {Gate::kMaxConflictRate, "max-conflict-rate", "conflict rate", GateInfo::Limit::kShare},
    {Gate::kMaxPairConflictRate, "max-pair-conflict-rate", "pair conflict rate", GateInfo::Limit::kShare},
    {Gate::kMinPathAccuracy, "min-path-accuracy", "path accuracy", GateInfo::Limit::kShare},
    {Gate::kMinR2, "min-r2", "r2", GateInfo::Limit::kShare},
    {Gate::kMinInformative, "min-informative", "number of informative neurons", GateInfo::Limit::kCount},
    {Gate::kMinReturn, "min-return", "mean return", GateInfo::Limit::kAny},
    {Gate::kMaxIncrease, "max-increase", "rise in the conflict rate", GateInfo::Limit::kShare},
    {Gate::kMaxDroppedShare, "max-dropped-share", "share of rows left out", GateInfo::Limit::kShare},
}};

inline const GateInfo& info(Gate gate) { return kGates.at(static_cast<std::size_t>(gate)); }

/// Where gates were written down.
struct GateFile {
  std::string path;
  std::map<Gate, std::size_t> lines;
};

/// What a user asks of `check`, from flags or a file.
struct GateSettings {
  std::map<Gate, double> limits;
  std::vector<std::string> allow;
  std::optional<std::string> where;
  std::optional<std::string> baseline;  ///< a path
  std::optional<GateFile> file;

  /// Takes from a file of gates what is not set here.
  void fill_in_from(GateSettings stored);
};

/// The conflict rate of an earlier result.
struct Baseline {
  std::string name;
  std::uint64_t steps = 0;
  std::uint64_t conflicting_steps = 0;
  std::optional<Range> interval;
  std::optional<std::string> where;
  /// Its responses did not fit its program.
  bool stale = false;
  /// Of its program. Each is empty if the result does not tell.
  std::vector<std::string> neurons;
  std::vector<std::string> declared_states;
  std::vector<std::string> used_states;
};

}  // namespace lpcheck
