#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/api/measure.hpp"
#include "lib/logic/rounding.hpp"
#include "solver/partition.hpp"

namespace lpcheck {

struct FindingKind {
  std::string_view name;
  std::string_view meaning;
};

inline constexpr FindingKind kUnsatisfiableFinding{"unsatisfiable", "No state satisfies a rule"};
inline constexpr FindingKind kOverlapFinding{"overlap", "A state satisfies two rules of one neuron"};
inline constexpr FindingKind kGapFinding{"gap", "A state satisfies no rule of a neuron"};
inline constexpr FindingKind kUncoveredFinding{"uncovered", "A recorded response is in no \"when\" interval"};
inline constexpr FindingKind kOutOfDomainFinding{"out-of-domain", "A recorded state is outside the program's domain"};
inline constexpr FindingKind kVacuousFinding{
    "vacuous", "Too few neurons infer different rules for a conflict gate to mean anything"};
inline constexpr std::array kFindingKinds{kUnsatisfiableFinding, kOverlapFinding,     kGapFinding,
                                          kUncoveredFinding,     kOutOfDomainFinding, kVacuousFinding};

struct Finding {
  std::string_view kind;
  std::string message;
  std::size_t line = 0;  ///< in the program; 0 if it concerns no line
  std::optional<std::string> neuron;
  std::vector<std::string> labels;
  std::optional<Core> core;
  std::optional<Point> witness;
  std::optional<std::uint64_t> steps;
  /// Demoted to a note.
  bool allowed = false;
};

std::vector<Finding> findings_of(const Program& program, const std::vector<Partition>& partitions);
/// `gated` tells whether a conflict gate is set, without which nothing is vacuous.
std::vector<Finding> findings_of(const Program& program, const Measurement& measurement, bool gated);

/// Splits comma-separated lists of kinds. An unknown kind is an InputError.
std::vector<std::string> parse_finding_kinds(const std::vector<std::string>& lists);

/// As `x <= 1 (z0[2], line 7) against x > 1 (z3[0], line 21)`.
std::string describe(const Program& program, const Core& core, const ReadableThresholds& readable);
/// As `z0[2]`, `not z0[2]`, `range`, `assume` or `query`.
std::string origin_of(const Program& program, const Clause& clause);

}  // namespace lpcheck
