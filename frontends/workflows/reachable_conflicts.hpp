#pragma once

#include "frontends/workflows/certify.hpp"

/// Which of a program's conflicts the robot can really meet.
namespace lpcheck {

struct ReachableConflicts {
  /// Rules that exclude each other, and whether a trajectory infers them together.
  struct Clash {
    RuleSet rules;
    Verdict verdict = Verdict::kUnknown;
    /// If one does: its start, and when.
    std::optional<Point> start;
    double time = 0;
  };

  LoopScope scope;
  std::optional<Rational> horizon;
  /// No trajectory leaves it. Nothing if no such box was proved.
  std::optional<Box> box;
  /// Whether the certificate's own box and assumptions are proved to hold every reachable state.
  bool is_covered = false;
  /// Those that occur come first, then the unknown ones.
  std::vector<Clash> clashes;
};

/// What a plant adds to a certificate, before it is proved and after. The file must outlive it.
class ReachableStates {
 public:
  ReachableStates(const ProgramFile& file, const CertifyRequest& request, const Deadline& deadline);

  /// With the inputs and actions that it has in the loop, so that both proofs are about one network.
  [[nodiscard]] const NetworkRequest& network() const { return network_; }
  /// The problem over the part of its box that may be reached.
  [[nodiscard]] ScopedProblem narrowed(NetworkProblemBuilder&& builder) const;
  void add_conflicts(CertifyResult& result, const Deadline& deadline) const;

 private:
  const ProgramFile& file_;
  Reachability reachability_;
  NetworkRequest network_;
  std::optional<Box> box_;
};

}  // namespace lpcheck
