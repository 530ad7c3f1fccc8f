#include "grammar/observation.hpp"

#include <algorithm>

#include "grammar/expression.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A name stays a name until it is used, since a function's name comes before its argument as an operand would.
struct Operand {
  const syntax::Token* name;
  Signal signal;
};

class MapBuilder {
 public:
  explicit MapBuilder(ObservationMap& map) : map_(map) {}

  void apply(const syntax::Token& token) {
    using syntax::Op;
    static const std::map<Op, Operator> kArithmetic{{Op::kAdd, Operator::kAdd},
                                                    {Op::kSubtract, Operator::kSubtract},
                                                    {Op::kMultiply, Operator::kMultiply},
                                                    {Op::kDivide, Operator::kDivide}};
    if (token.op == Op::kName) return stack_.push_back({&token, {}});
    if (token.op == Op::kNumber)
      return push({&map_.graph, map_.graph.filled(1, syntax::to_number({&token, 1}).to_double())});
    if (token.op == Op::kGroup || token.op == Op::kNegate)
      return push(token.op == Op::kGroup || token.text == "+" ? pop() : pop() * -1.0);
    if (token.op != Op::kCall && !kArithmetic.contains(token.op))
      throw syntax::Fault(token.offset, "an observation is arithmetic, without comparisons or logic");
    const Signal right = pop();
    if (token.op != Op::kCall) return push(pop().with(kArithmetic.at(token.op), right));
    const syntax::Token& function = *stack_.back().name;
    stack_.pop_back();
    push(call(function, right));
  }

  std::vector<NodeId> results() {
    std::vector<NodeId> nodes;
    while (!stack_.empty()) nodes.insert(nodes.begin(), pop().node);
    return nodes;
  }

 private:
  static Signal call(const syntax::Token& function, Signal argument) {
    static const std::map<std::string, Operator> kFunctions{
        {"sin", Operator::kSin}, {"cos", Operator::kCos},   {"tanh", Operator::kTanh}, {"exp", Operator::kExp},
        {"log", Operator::kLog}, {"sqrt", Operator::kSqrt}, {"abs", Operator::kAbs}};
    if (!kFunctions.contains(function.text))
      throw syntax::Fault(function.offset, "the functions are sin, cos, tanh, exp, log, sqrt and abs");
    return argument(kFunctions.at(function.text));
  }

  void push(Signal signal) { stack_.push_back({nullptr, signal}); }

  Signal pop() {
    const Operand top = stack_.back();
    stack_.pop_back();
    if (top.name == nullptr) return top.signal;
    const auto found = std::ranges::find(map_.states, top.name->text);
    if (found == map_.states.end()) {
      throw syntax::Fault(top.name->offset, fmt::format("unknown state {}{}", quote(top.name->text),
                                                        suggestion(top.name->text, map_.states)));
    }
    return Signal{&map_.graph, Graph::kInputNode}.slice(static_cast<std::size_t>(found - map_.states.begin()), 1);
  }

  ObservationMap& map_;
  std::vector<Operand> stack_;
};

std::vector<std::string> names_used(const std::vector<syntax::Token>& tokens, std::string_view text) {
  std::vector<std::string> names;
  for (const syntax::Token& token : tokens) {
    if (token.op != syntax::Op::kName) continue;
    const bool is_function =
        text[token.offset] != '"' && trim(text.substr(token.offset + token.text.size())).starts_with('(');
    if (!is_function && std::ranges::count(names, token.text) == 0) names.push_back(token.text);
  }
  return names;
}

}  // namespace

ObservationMap read_observation(std::string_view text, std::vector<std::string> states) {
  const std::vector<syntax::Token> tokens = syntax::read_expressions(text);
  if (states.empty()) states = names_used(tokens, text);
  ObservationMap map{states, Graph(states.size())};
  MapBuilder builder(map);
  for (const syntax::Token& token : tokens) builder.apply(token);
  map.observation = map.graph.concat(builder.results());
  return map;
}

ObservationMap parse_observation(std::string_view text, std::vector<std::string> states) {
  try {
    return read_observation(text, std::move(states));
  } catch (const syntax::Fault& fault) {
    throw InputError(syntax::describe(fault, "--observation", 1, text));
  }
}

}  // namespace lpcheck
