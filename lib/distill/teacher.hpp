#pragma once

#include <optional>
#include <vector>

#include "lib/distill/model_tree.hpp"
#include "lib/train/action_space.hpp"

namespace lpcheck {

/// A policy that says what it would do wherever a student goes. It must outlive this.
class Teacher {
 public:
  /// `own` are steps that it has driven itself.
  Teacher(const Policy& policy, ActionSpace actions, const Steps& own);

  /// For at most `most` of the steps, and a state near each. Steps where the teacher itself hardly goes are left out:
  /// the robot may be lying on its back, and leaves that were spent there would be lost to walking.
  void demonstrate(const Steps& steps, std::size_t most, Demonstrations& shown) const;

 private:
  [[nodiscard]] Steps without_strays(const Steps& steps) const;

  const Policy& policy_;
  ActionSpace actions_;
  /// For each state. Empty if no step is left out, as for a trace or for choices.
  std::vector<Enclosure> familiar_;
};

/// The return below which an episode counts as a fall: under the teacher's median by a quarter of it, and by three
/// times the range between the teacher's quartiles. Nothing if there are no returns.
std::optional<double> return_of_fall(std::vector<double> teacher_returns);

}  // namespace lpcheck
