#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "lpcheck/program.hpp"

namespace lpcheck::api {

/// Reads a layer's responses inside a control loop. Z3 runs only in the constructor: a step allocates nothing, takes no
/// lock and makes no system call. Use one for each thread.
class LPCHECK_PUBLIC Interpreter {
 public:
  enum class Verdict : std::uint8_t {
    /// No two rules conflict, but a response is uncovered, or the rules are not boxes and might conflict three ways.
    kUnknown,
    kConsistent,
    kConflict,
  };
  struct Range {
    double low;
    double high;
  };
  /// The rule of a response that no `when` line covers, NaN among them.
  static constexpr int kUncovered = -1;

  explicit Interpreter(const Program& program);
  ~Interpreter();
  Interpreter(Interpreter&& other) noexcept;
  Interpreter& operator=(Interpreter&& other) noexcept;

  /// Takes a response for each neuron, in the program's order, and gives what `check` would for them in a trace.
  /// Another number of responses is an Error.
  Verdict step(std::span<const double> responses);
  Verdict step(std::span<const float> responses);

  /// How far the state is outside the rules that the responses infer: above 0, they do not hold it. The state
  /// has a value for each of Program::states(), and another number of them is an Error. A value that is not finite
  /// scores infinity. It needs no call of step(), and leaves rules() and ranges() as they are.
  [[nodiscard]] double score(std::span<const double> responses, std::span<const double> state);
  /// The same, to the precision of the state's floats.
  [[nodiscard]] double score(std::span<const float> responses, std::span<const float> state);

  /// Of the last step, by neuron: the inferred rule's position in Program::rules().
  [[nodiscard]] std::span<const int> rules() const;
  /// Of the last step, by state: a range that holds the joint program, rounded outwards. It is what the neurons claim,
  /// which may be wrong, and means nothing in a conflict.
  [[nodiscard]] std::span<const Range> ranges() const;

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace lpcheck::api
