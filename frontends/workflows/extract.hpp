#pragma once

#include <string>
#include <vector>

#include "frontends/binding/trace_source.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/interpret/modes.hpp"
#include "lib/monitor/reference.hpp"
#include "solver/programs/analysis.hpp"

namespace lpcheck {

struct FittingMethod {
  ExtractionOptions trees;
  /// Asks for calibrated rules in place of trees.
  std::optional<CalibrationOptions> calibration;
  /// Has a wide layer calibrated for conflicts, if its trace is long enough.
  bool follows_width = false;
};

struct ExtractRequest {
  TraceSource trace;
  /// Comma-separated names or globs.
  std::string states;
  std::string neurons;
  FittingMethod method;
  /// For proving the reduced rules. Past it, rules are shown as they are written.
  std::optional<double> timeout;
};

struct ExtractResult {
  std::string trace_name;
  Extraction extraction;
  /// By neuron and rule, each proved equivalent to its rule. Calibrated rules stand as they are.
  std::vector<std::vector<Formula>> reduced;
  std::uint64_t dropped_rows = 0;
  std::vector<std::string> warnings;
  std::optional<Calibration> calibration;
  /// For a calibration of enough steps.
  std::optional<Reference> reference;
  /// For a wide layer.
  std::optional<Modes> modes;
};

ExtractResult extract(const ExtractRequest& request);
/// From a seeded sample of the episodes.
ExtractResult extract_from_sample(const ExtractRequest& request, std::size_t episodes, std::uint64_t seed);

/// The columns that a request names.
Dataset load_dataset(const Trace& trace, const std::string& states, const std::string& neurons);

}  // namespace lpcheck
