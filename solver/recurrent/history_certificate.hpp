#pragma once

#include "solver/network/certificate.hpp"
#include "solver/recurrent/history_search.hpp"

namespace lpcheck::recurrent {

/// What leads up to the witnesses of a certificate. Each ends with the witness itself.
struct WitnessHistories {
  History conflict;
  std::map<RuleSet, std::shared_ptr<const History>> clashes;
  /// By neuron.
  std::map<std::size_t, History> uncovered;
};

struct HistoryCertificate {
  Certificate certificate;
  WitnessHistories histories;
};

/// As prove_certificate(), after any history. Its volume is that of the states which conflict after some history.
HistoryCertificate certify_histories(RuleJudge& judge, const HistorySearch& search, const CertificateGoal& goal,
                                     const Trace* trace, const Deadline& deadline);

}  // namespace lpcheck::recurrent
