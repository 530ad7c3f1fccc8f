#pragma once

#include <optional>
#include <vector>

#include "lib/bounds/plane.hpp"
#include "lib/difference/affine_form.hpp"
#include "lib/difference/merged_networks.hpp"

namespace lpcheck {

/// The states of a box at which some instructions that jump have certain values. No halving of boxes could part the two
/// sides of a jump, since some box always lies across it.
struct Branch {
  struct Case {
    InstructionId instruction = 0;
    double value = 0;
  };
  IntervalBox box;
  std::vector<Case> cases;
};

/// Sound bounds on both policies of a pair, which keep what they have in common. One thread at a time may use it, and
/// the networks must outlive it.
class PairBounder {
 public:
  explicit PairBounder(const MergedNetworks& networks);

  /// False if the branch holds no state.
  bool bound(const Branch& branch);

  /// Enclosure::undefined() if the value may be infinite or no number.
  [[nodiscard]] Enclosure range(InstructionId value) const { return ranges_[value]; }
  /// Its first symbols are the states, each scaled to -1 to 1 over the box.
  [[nodiscard]] const AffineForm& form(InstructionId value) const { return forms_[value]; }
  /// The instruction whose relaxation each later symbol stands for.
  [[nodiscard]] const std::vector<InstructionId>& symbol_sources() const { return sources_; }
  [[nodiscard]] const MergedNetworks& networks() const { return networks_; }

 private:
  void bound_state(InstructionId id, Enclosure side);
  void bound_sum(InstructionId id);
  void bound_activation(InstructionId id);
  [[nodiscard]] bool follow_counterpart_of_activation(InstructionId id, double own_error);
  void bound_product(InstructionId id);
  [[nodiscard]] bool follow_counterpart_of_product(InstructionId id, double own_error);
  void bound_selection(InstructionId id);
  [[nodiscard]] Enclosure position_of_greatest(const Instruction& instruction) const;
  [[nodiscard]] Enclosure rounded(InstructionId id, Enclosure exact);
  void set_flat(InstructionId id, Enclosure range);
  void finish(InstructionId id, Enclosure range);

  const MergedNetworks& networks_;
  std::size_t most_symbols_;
  std::vector<AffineForm> forms_;
  std::vector<Enclosure> ranges_;
  /// For an activation or a product, the most that a runtime's rounding adds.
  std::vector<double> errors_;
  std::vector<InstructionId> sources_;
};

/// Gives each nonlinear instruction of the new policy the nearest one of the old as its counterpart, judged at a few
/// states of the box. Any choice is sound.
void match_counterparts(MergedNetworks& networks, const IntervalBox& box);

}  // namespace lpcheck
