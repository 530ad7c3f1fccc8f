#include "grammar/observation.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "grammar/functions.hpp"
#include "grammar/plant.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class GraphAlgebra final : public syntax::Algebra {
 public:
  explicit GraphAlgebra(ObservationMap& map) : states_(map.states), graph_(map.graph) {}

  Value number(const Rational& value) override {
    const NodeId node = graph_.filled(1, value.to_double());
    constants_.emplace(node, value);
    return node;
  }

  Value variable(const syntax::Token& name) override {
    return graph_.slice(Graph::kInputNode, syntax::index_of(states_, name.text, name, "unknown state"), 1);
  }

  Value apply(Operator function, Value operand) override { return graph_.apply(function, operand); }

  Value apply(Operator op, Value left, Value right) override {
    const NodeId node = graph_.apply(op, left, right);
    const std::optional<Rational> a = constant(left);
    const std::optional<Rational> b = constant(right);
    if (!a || !b || !a->within_limits() || !b->within_limits()) return node;
    if (op == Operator::kAdd) constants_.emplace(node, *a + *b);
    if (op == Operator::kSubtract) constants_.emplace(node, *a - *b);
    if (op == Operator::kMultiply) constants_.emplace(node, *a * *b);
    if (op == Operator::kDivide && *b != 0) constants_.emplace(node, *a / *b);
    return node;
  }

  Value power(Value base, Value exponent) override {
    constexpr int kLargestWholeExponent = 1024;
    const std::optional<Rational> times = constant(exponent);
    if (!times || (*times * 2).floor() != *times * 2 || times->abs() > kLargestWholeExponent)
      return apply(Operator::kExp, apply(Operator::kMultiply, exponent, apply(Operator::kLog, base)));
    const Value raised = power_in_halves(base, static_cast<unsigned>(2 * times->abs().to_double()));
    return times->sign() < 0 ? apply(Operator::kDivide, number(1), raised) : raised;
  }

  Value wrap(Value angle) override {
    constexpr double kTurn = 2 * std::numbers::pi;
    const Signal x{&graph_, angle};
    return (x - (x / kTurn)(Operator::kRound)*kTurn).node;
  }

  [[nodiscard]] std::optional<Rational> constant(Value value) const override {
    const auto found = constants_.find(value);
    return found == constants_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  /// By repeated squaring, which also serves a negative base.
  Value power_in_halves(Value base, unsigned halves) {
    if (halves == 0) return number(1);
    if (halves == 1) return apply(Operator::kSqrt, base);
    if (halves == 2) return base;
    if (const unsigned rest = halves % 2 == 1 ? 1 : halves % 4; rest > 0) {
      const Value most = power_in_halves(base, halves - rest);
      return apply(Operator::kMultiply, most, power_in_halves(base, rest));
    }
    const Value root = power_in_halves(base, halves / 2);
    return constant(root) ? apply(Operator::kMultiply, root, root) : apply(Operator::kSquare, root);
  }

  const std::vector<std::string>& states_;
  Graph& graph_;
  /// Exact, since an exponent of 6/2 is a whole number.
  std::map<NodeId, Rational> constants_;
};

std::vector<std::string> names_used(const std::vector<syntax::Tokens>& expressions) {
  std::vector<std::string> names;
  for (const syntax::Tokens& tokens : expressions) {
    for (const syntax::Token& token : tokens) {
      if (token.op == syntax::Op::kName && std::ranges::count(names, token.text) == 0) names.push_back(token.text);
    }
  }
  return names;
}

ObservationMap read_observation(StatementReader& reader, std::vector<std::string> states) {
  std::vector<syntax::Tokens> expressions;
  std::vector<std::string> texts;
  do {
    const std::string_view rest = reader.rest();
    expressions.push_back(reader.expression());
    texts.emplace_back(trim(rest.substr(0, rest.size() - reader.rest().size())));
  } while (reader.accept(","));
  if (!reader.rest().empty()) reader.fail("a comma or the end");

  if (states.empty()) states = names_used(expressions);
  ObservationMap map = observation_of(expressions, states);
  map.expressions = std::move(texts);
  return map;
}

}  // namespace

ObservationMap observation_of(std::span<const syntax::Tokens> expressions, const std::vector<std::string>& states) {
  ObservationMap map{.states = states, .graph = Graph(states.size())};
  GraphAlgebra algebra(map);
  std::vector<NodeId> inputs;
  for (const syntax::Tokens& tokens : expressions) inputs.push_back(syntax::compile(tokens, algebra));
  map.observation = map.graph.concat(std::move(inputs));
  return map;
}

ObservationMap parse_observation(std::string_view text, std::vector<std::string> states, std::string_view origin) {
  try {
    StatementReader reader(text);
    return read_observation(reader, std::move(states));
  } catch (const syntax::Fault& fault) {
    throw InputError(syntax::describe(fault, origin, 1, text));
  }
}

std::optional<ObserveLine> read_observe(const Program& program, std::string_view file) {
  const Statement* statement = only_statement(program, "observe", file);
  if (statement == nullptr) return std::nullopt;
  std::vector<std::string> names = program.states.empty() ? std::vector<std::string>() : program.variables();
  if (const std::optional<PlantBlock> plant = read_plant(program, file)) names = plant->names();
  ObserveLine observe{.line = statement->source.line};
  read_statement(*statement, file, [&](StatementReader& reader) {
    reader.expect("observe");
    observe.expressions = reader.rest();
    observe.inputs = read_observation(reader, names).expressions.size();
  });
  return observe;
}

void check_observe(const Program& program, std::string_view file) { read_observe(program, file); }

}  // namespace lpcheck
