#pragma once

#include <span>
#include <vector>

#include "lib/bounds/elements.hpp"
#include "lib/reach/closed_loop.hpp"
#include "lib/reach/sets/affine.hpp"

namespace lpcheck::reach {

/// Takes affine forms through a controller, so that its outputs stay tied to its inputs. The controller must outlive
/// it.
///
/// A discrete choice, such as an argmax, may go several ways for one set of inputs. Each run then follows one way, and
/// next_branch() moves on to the next.
class ControllerPass {
 public:
  /// It is an InputError if the controller cannot be bounded.
  explicit ControllerPass(const Controller& controller, Arithmetic arithmetic = Arithmetic::kRuntime);

  /// The inputs are what is sensed, then the memory.
  void run(AffineArithmetic& outer, std::span<const Form> inputs);
  [[nodiscard]] std::span<const Form> outputs() const { return std::span(results_).first(outputs_); }
  [[nodiscard]] std::span<const Form> next_memory() const {
    return std::span(results_).subspan(outputs_, wanted_.size() - outputs_);
  }
  /// Values that are not negative wherever the choices go as they did in this run.
  [[nodiscard]] std::span<const Form> margins() const { return std::span(results_).subspan(wanted_.size()); }

  void first_branch() { choices_.clear(); }
  /// False if every way has been followed.
  bool next_branch();

  [[nodiscard]] AffineArithmetic& arithmetic() { return arithmetic_; }

 private:
  /// One element, or all the rows of a linear map.
  struct Stage {
    const Element* first;
    LinearMap map;
    /// For an argmax, the earliest values that are in the order of its operands. A softmax would only blur them.
    std::vector<ValueId> scores;
  };
  struct Choice {
    std::size_t taken;
    std::size_t ways;
  };

  void plan();
  [[nodiscard]] Form form_of(const Stage& stage);
  [[nodiscard]] bool are_defined(std::span<const ValueId> values) const;
  [[nodiscard]] Form sum_of(const Element& element);
  [[nodiscard]] Form selection_of(const Element& element);
  [[nodiscard]] Form position_of_greatest(std::span<const ValueId> scores);
  [[nodiscard]] Form rounded(const Element& element, const Form& exact);
  void round_rows(const Stage& stage);
  void store(ValueId value, const Form& form);

  std::vector<ValueId> wanted_;
  std::size_t outputs_;
  Elements elements_;
  std::vector<Stage> stages_;
  std::vector<std::size_t> readers_;  ///< by value

  AffineArithmetic arithmetic_;
  std::vector<Form> forms_;  ///< by value
  /// By value. Only those of the operands at hand are up to date.
  std::vector<Enclosure> ranges_;
  std::vector<double> sizes_;
  std::vector<Form> operands_;
  std::vector<Form> results_;
  std::vector<Choice> choices_;
  std::size_t choices_met_ = 0;
};

}  // namespace lpcheck::reach
