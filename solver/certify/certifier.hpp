#pragma once

#include <functional>
#include <memory>

#include "solver/certify/certificate.hpp"

namespace lpcheck {

/// Puts a certificate's questions in order, shares the time among them, and draws the conclusion. How a question is
/// answered depends on whether the network has memory. Its arguments must outlive it.
class Certifier {
 public:
  virtual ~Certifier() = default;
  Certifier(const Certifier&) = delete;
  Certifier& operator=(const Certifier&) = delete;

  Certificate run(Deadline deadline) &&;

 protected:
  using Effort = NetworkSearch::Effort;

  Certifier(RuleJudge& judge, const NetworkProblem& problem, const CertificateGoal& goal)
      : judge_(judge), scope_(problem), goal_(goal) {}

  // The steps, in their order. Each settles what it can of the result, and leaves the rest unknown.

  /// With what answers many questions at once.
  virtual void begin(const Deadline& deadline) = 0;
  [[nodiscard]] virtual Certificate::Uncovered find_uncovered(std::size_t neuron, const Deadline& deadline) = 0;
  /// `alone` has each rule by itself. It may stop once `is_enough` says so.
  virtual void settle_rules(std::vector<RuleInference>& alone, const std::function<bool()>& is_enough,
                            const Deadline& deadline) = 0;
  virtual void settle_clashes(Effort effort, const Deadline& deadline) = 0;
  /// Narrows the volume until it is good enough.
  virtual void bracket(const Deadline& deadline) = 0;
  /// With all the time that is left. A conflict that was found must then be in the result.
  virtual void finish(const Deadline& deadline) = 0;

  [[nodiscard]] bool is_good_enough(Enclosure share) const;
  /// Records a proof that no state conflicts. It is kept apart from any witness, so that neither can hide the other.
  void rule_out_conflicts() { is_ruled_out_ = true; }
  /// By such a proof, or because every conflict would be a clash, and none is inferred.
  [[nodiscard]] bool are_conflicts_ruled_out() const;

  [[nodiscard]] RuleJudge& judge() const { return judge_; }
  [[nodiscard]] const Program& program() const { return judge_.program(); }
  [[nodiscard]] Certificate& result() { return result_; }

 private:
  void list_clashes();
  [[nodiscard]] Verdict two_neurons_are_informative(const Deadline& deadline);
  void conclude();

  RuleJudge& judge_;
  const NetworkProblem& scope_;
  CertificateGoal goal_;
  Certificate result_;
  bool is_ruled_out_ = false;
};

/// Each takes a share of the time to get ready. The trace may be null.
std::unique_ptr<Certifier> feed_forward_certifier(RuleJudge& judge, const NetworkProblem& problem,
                                                  const CertificateGoal& goal, const Trace* trace,
                                                  const Deadline& deadline);
std::unique_ptr<Certifier> recurrent_certifier(RuleJudge& judge, const NetworkProblem& problem,
                                               const CertificateGoal& goal, const Trace* trace,
                                               const Deadline& deadline);

}  // namespace lpcheck
