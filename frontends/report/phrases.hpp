#pragma once

#include <string>
#include <vector>

#include "frontends/report/brief.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/metrics/bootstrap.hpp"
#include "solver/programs/analysis.hpp"
#include "solver/programs/clause_text.hpp"

/// Wording that several jobs share.
namespace lpcheck {

/// As `a.lp: 4 neurons, 10 rules over theta, theta_dot`.
std::string program_heading(const ProgramFile& file);
/// As `a.lp:12`, or the file's name alone for line 0.
std::string place_of(const ProgramFile& file, std::size_t line);
/// One clause in the same way, with a long sum abridged.
std::string describe(const Program& program, const Clause& clause, const BriefFormulas& brief);
/// A row for each clause, with its origin and line.
std::string core_table(const Program& program, const Core& core, const ReadableThresholds& readable);
/// The same with long sums abridged.
std::string core_table(const Program& program, std::span<const Clause> core, const BriefFormulas& brief);
/// As `-151.2 (95% interval -170.0 to -133.1)`.
std::string with_interval(const Estimate& mean_return);

}  // namespace lpcheck
