#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lib/logic/box.hpp"

namespace lpcheck {

/// Where a statement stood and the comments that go with it. Each comment includes its `#`.
struct Source {
  std::size_t line = 0;
  std::vector<std::string> comments_above;
  std::string comment_after;

  /// Lines are left out: printing a program may move its statements.
  bool operator==(const Source& other) const {
    return comments_above == other.comments_above && comment_after == other.comment_after;
  }
};

struct Meta {
  std::string key;
  std::variant<Rational, std::string> value;
  Source source;
  bool operator==(const Meta&) const = default;
};
std::optional<Rational> meta_number(const std::vector<Meta>& meta, std::string_view key);

struct State {
  std::string name;
  Interval range;
  Source source;
  bool operator==(const State&) const = default;
};

struct AssumeLine {
  Formula formula;
  Source source;
  bool operator==(const AssumeLine&) const = default;
};

struct Rule {
  std::string label;
  Formula formula;
  std::vector<Meta> meta;
  Source source;
  bool operator==(const Rule&) const = default;
};

/// One line of a neuron's interpreter: a response in the interval infers the rule.
struct When {
  Interval response;
  std::size_t rule = 0;  ///< an index into the neuron's rules
  Source source;
  bool operator==(const When&) const = default;
};

struct Neuron {
  std::string name;
  std::vector<Rule> rules;
  std::vector<When> whens;  ///< disjoint
  std::vector<Meta> meta;
  Source source;
  Source closing;  ///< of the `}`

  /// The rule that a response infers; nothing if the response is uncovered.
  [[nodiscard]] std::optional<std::size_t> infer(const Rational& response) const;
  [[nodiscard]] std::vector<std::string> labels() const;
  bool operator==(const Neuron&) const = default;
};

/// A statement about the network or the robot, such as a requirement. Its names may belong to neither the states nor
/// the neurons, so it is kept as it is written, and whatever changes the rules leaves it whole.
struct Statement {
  std::string text;  ///< its line, without the comment
  Source source;
  std::vector<Statement> body;  ///< the lines of a block
  Source closing;               ///< of a block's `}`
  bool operator==(const Statement&) const = default;
};

/// A rule, by the index of its neuron and its index there. The order is that of the source.
struct RuleRef {
  std::size_t neuron = 0;
  std::size_t rule = 0;
  auto operator<=>(const RuleRef&) const = default;
};

struct Program {
  std::vector<State> states;  ///< empty when the variables are implicit
  std::vector<AssumeLine> assumptions;
  std::vector<Neuron> neurons;
  std::vector<Meta> meta;
  Source heading;  ///< the comments that open the file, and the one on its `format` line
  Source ending;   ///< the comments that close it
  std::vector<Statement> statements;

  [[nodiscard]] const Rule& rule(RuleRef ref) const { return neurons[ref.neuron].rules[ref.rule]; }
  /// Every rule in source order. A rule's position here is its *number*.
  [[nodiscard]] std::vector<RuleRef> rule_refs() const;
  [[nodiscard]] std::vector<std::string> neuron_names() const;
  /// The declared states in order, or else the implicit variables by name.
  [[nodiscard]] std::vector<std::string> variables() const;
  /// The variables that a rule or the domain mentions: those needed to evaluate the program on a state.
  [[nodiscard]] std::vector<std::string> used_variables() const;
  [[nodiscard]] Box ranges() const;
  /// The ranges and the assumptions.
  [[nodiscard]] Formula domain() const;
  /// The number of predicates in all rules, as written.
  [[nodiscard]] std::size_t size() const;

  bool operator==(const Program&) const = default;
};

}  // namespace lpcheck
