#pragma once

#include "frontends/binding/loop/loop_binding.hpp"
#include "lib/reach/decision.hpp"

namespace lpcheck {

/// Where a program's plant and start come from, if not from the program itself.
struct PlantRequest {
  std::optional<std::string> environment;
  std::optional<ProgramFile> file;
  /// In seconds, or in steps. Nothing means for ever.
  std::optional<double> horizon;

  /// Whether questions about the program and a policy are about the states that can be reached.
  [[nodiscard]] bool applies_to(const Program& program) const;
};

/// Whether a trajectory ever satisfies a formula.
struct Reaching {
  Verdict verdict = Verdict::kUnknown;
  reach::Property property;
  /// If one does. It ends there.
  std::optional<reach::Counterexample> trajectory;
  reach::Progress progress;
};

/// Questions about the states that a policy can reach, in terms of a program's names.
class Reachability {
 public:
  /// It is an InputError if no state satisfies the start.
  Reachability(const ProgramFile& rules, const std::optional<NetworkRequest>& network, const PlantRequest& plant);
  Reachability(const Reachability&) = delete;
  Reachability& operator=(const Reachability&) = delete;

  [[nodiscard]] const LoopScope& scope() const { return binder_.scope(); }
  [[nodiscard]] const std::optional<Rational>& horizon() const { return timing_.to; }
  /// The program with the plant's statements.
  [[nodiscard]] const ProgramFile& file() const { return file_; }
  [[nodiscard]] std::vector<std::string> names() const { return binder_.names(); }

  [[nodiscard]] Reaching reaches(const Formula& formula, const Deadline& deadline) const;
  /// A box that no trajectory leaves, a little larger than what simulations fill. Nothing if none was proved in time.
  [[nodiscard]] std::optional<Box> enclosing_box(const Deadline& deadline) const;

 private:
  ProgramFile file_;
  LoopBinder binder_;
  Timing timing_;
};

}  // namespace lpcheck
