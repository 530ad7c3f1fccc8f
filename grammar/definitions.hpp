#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/observation.hpp"
#include "grammar/statements.hpp"
#include "grammar/vectors.hpp"

/// `let NAME = EXPRESSION`, `twin NAME { STATE = EXPRESSION ... }` and `twin NAME within DEVIATIONS`.
namespace lpcheck {

/// The same policy, at a changed state.
struct Twin {
  std::string name;
  std::size_t line = 0;
  /// It has one of these two: the changed state as a function of the state, or how many standard deviations each state
  /// may move.
  std::optional<ObservationMap> map;
  std::optional<Rational> within;

  /// The variable for its value of a state, a response or an action, as `mirrored.a0`.
  [[nodiscard]] std::string variable(const std::string& original) const { return name + '.' + original; }
};

/// What a file's `let` and `twin` statements mean, once the states and the actions are known. Whatever is wrong with
/// one is an InputError that shows its line.
class Definitions {
 public:
  /// A glob ranges over the states. `a` is a0, a1 and so on, as far as `names` has them.
  Definitions(const Program& program, std::string_view file, std::vector<std::string> states,
              std::vector<std::string> names);

  [[nodiscard]] const std::vector<Twin>& twins() const { return twins_; }
  /// Over single variables, without vectors or the names that `let` gives. It may throw a syntax::Fault.
  [[nodiscard]] syntax::Tokens written_out(std::span<const syntax::Token> formula) const;

 private:
  [[nodiscard]] syntax::Elements elements(std::span<const syntax::Token> expression) const;
  [[nodiscard]] syntax::Elements of_term(std::span<const syntax::Token> term) const;
  [[nodiscard]] syntax::Elements of_name(const syntax::Token& name) const;
  [[nodiscard]] syntax::Elements of_glob(const syntax::Token& glob) const;
  [[nodiscard]] syntax::Elements of_member(std::span<const syntax::Token> term) const;
  [[nodiscard]] ObservationMap map_of(const Statement& block, std::string_view file) const;

  std::vector<std::string> states_;
  std::vector<std::string> names_;
  std::map<std::string, syntax::Elements> lets_;
  /// Those that are not read yet.
  std::map<std::string, std::size_t> later_lets_;
  std::vector<Twin> twins_;
};

/// Whether any twin is within so many standard deviations, and so needs a log.
bool has_noisy_twin(const Program& program, std::string_view file);

/// As far as the file alone shows.
void check_definitions(const Program& program, std::string_view file);

}  // namespace lpcheck
