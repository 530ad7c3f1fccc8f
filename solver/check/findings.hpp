#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/logic/rounding.hpp"
#include "solver/check/gates.hpp"
#include "solver/check/measure.hpp"
#include "solver/rules/partition.hpp"

namespace lpcheck {

struct FindingKind {
  std::string_view name;
  std::string_view meaning;
  std::string_view remedy;
};

inline constexpr FindingKind kUnsatisfiableFinding{
    "unsatisfiable", "No state satisfies a rule",
    "Correct or remove one of the predicates that the message names. Rounded thresholds are a common cause."};
inline constexpr FindingKind kOverlapFinding{
    "overlap", "A state satisfies two rules of one neuron",
    "Narrow one of the two rules, so that the state in the message satisfies only the other."};
inline constexpr FindingKind kGapFinding{
    "gap", "A state satisfies no rule of a neuron",
    "Add or widen a rule to cover the state in the message, or leave that state out of the domain."};
inline constexpr FindingKind kUncoveredFinding{
    "uncovered", "A recorded response is in no \"when\" interval",
    "Widen the neuron's \"when\" lines, or extract the program again from this policy."};
inline constexpr FindingKind kOutOfDomainFinding{
    "out-of-domain", "A recorded state is outside the program's domain",
    "Widen the ranges or assumptions, or find out why the policy reached that state."};
inline constexpr FindingKind kVacuousFinding{
    "vacuous", "The rules say too little for a gate on them to mean anything",
    "Extract with a lower --ccp-alpha or with --relative-alpha, or interpret another layer."};
inline constexpr FindingKind kUnusedResponsesFinding{
    "unused-responses", "The gates judge a program that covers only part of its layer",
    "See whether the program's file was cut short, and extract it again."};
inline constexpr FindingKind kCollapsedFinding{
    "collapsed", "The neurons vary far less than they did in the calibration",
    "Check the weights and the inputs: a layer that hardly responds never conflicts."};
/// Only `run` looks for it, and it cannot be allowed.
inline constexpr FindingKind kMismatchFinding{
    "mismatch", "The policy does not give the actions that the log has",
    "Check the policy's file and its binding. If another policy drove the log, give --action-columns none."};
inline constexpr std::array kFindingKinds{kUnsatisfiableFinding,   kOverlapFinding,     kGapFinding,
                                          kUncoveredFinding,       kOutOfDomainFinding, kVacuousFinding,
                                          kUnusedResponsesFinding, kCollapsedFinding};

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
/// Some findings are about what a gate would overlook, and are looked for only under such a gate. Overlaps and gaps are
/// not looked for among calibrated rules.
bool is_looked_for(const FindingKind& kind, const Program& program, const GateLimits& gates);
std::vector<Finding> findings_of(const Program& program, const Measurement& measurement, const GateLimits& gates,
                                 bool can_conflict);

/// Splits comma-separated lists of kinds. An unknown kind is an InputError.
std::vector<std::string> parse_finding_kinds(const std::vector<std::string>& lists);

}  // namespace lpcheck
