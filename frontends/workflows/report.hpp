#pragma once

#include "frontends/workflows/certify.hpp"
#include "frontends/workflows/check.hpp"
#include "frontends/workflows/gallery.hpp"
#include "lib/metrics/portrait.hpp"
#include "solver/check/ranking.hpp"

namespace lpcheck {

struct ProvedRegions : ConflictRegions {
  Scope scope;
};

struct ReportResult {
  CheckResult check;
  Portrait portrait;
  Ranking ranking;
  std::optional<ProvedRegions> proved;
  std::optional<Gallery> gallery;
  /// Of the network behind the proofs, the frames or the trace.
  std::optional<Binding> binding;
};

/// A check with every measure, and the steps to draw. The request must have a trace. With a network, it ranks the
/// neurons by their effect on the actions and adds where conflicts are proved or, for one with a camera, adds frames
/// typical of each rule. With `ranked_by` alone, it only ranks them. None of that bears on
/// the status.
ReportResult report(const ProgramFile& file, const CheckRequest& request,
                    const std::optional<NetworkRequest>& network = std::nullopt,
                    const NetworkRequest* ranked_by = nullptr);

}  // namespace lpcheck
