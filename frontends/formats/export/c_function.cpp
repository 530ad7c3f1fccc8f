#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "frontends/formats/export/c_comments.hpp"
#include "frontends/formats/export/rule_export.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class CPrinter {
 public:
  explicit CPrinter(const RulePolicy& policy) : policy_(policy) {}

  [[nodiscard]] std::string function() const {
    std::string text = "/* A policy of rules, written by lpcheck. No comparison with a NaN holds.\n";
    text += c_comment_on("state", policy_.states) + c_comment_on_assumptions();
    const std::size_t states = policy_.states.size();
    text += policy_.choices > 0 ? fmt::format("*/\nint policy(const double state[{}]) {{\n", states)
                                : fmt::format("*/\nvoid policy(const double state[{}], double action[{}]) {{\n", states,
                                              policy_.action_count());
    if (policy_.rules.size() == 1) text += "  (void)state;\n";
    return text + branches() + clipping() + "}\n";
  }

 private:
  [[nodiscard]] std::string sum(const Linear& linear) const {
    std::string text;
    const auto append = [&](double factor, const std::string& state) {
      text += factor < 0 ? (text.empty() ? "-" : " - ") : (text.empty() ? "" : " + ");
      if (state.empty() || std::abs(factor) != 1)
        text += fmt::format("{}{}", std::abs(factor), state.empty() ? "" : " * ");
      text += state;
    };
    for (const auto& [name, coefficient] : linear.terms)
      append(coefficient.to_double(),
             fmt::format("state[{}]", std::ranges::find(policy_.states, name) - policy_.states.begin()));
    if (text.empty() || linear.constant != 0) append(linear.constant.to_double(), "");
    return text;
  }

  [[nodiscard]] std::string condition(const Formula& flat) const {
    static constexpr std::array kSigns{" < ", " <= ", " > ", " >= ", " == "};
    using enum Formula::Kind;
    if (flat.kind == kAtom) {
      const Atom atom = flat.atom.normalised();
      // C's != would hold for a NaN.
      if (atom.relation == Relation::kNotEqual)
        return fmt::format("({0} < {1} || {0} > {1})", sum(atom.left), sum(atom.right));
      return sum(atom.left) + kSigns.at(static_cast<std::size_t>(atom.relation)) + sum(atom.right);
    }
    if (flat.operands.empty()) return flat.kind == kTrue ? "1" : "0";
    std::vector<std::string> parts;
    for (const Formula& operand : flat.operands)
      parts.push_back(operand.kind == kAtom ? condition(operand) : '(' + condition(operand) + ')');
    return join(parts, flat.kind == kAnd ? " && " : " || ");
  }

  [[nodiscard]] std::string branches() const {
    std::string text = "  ";
    for (const RulePolicy::Rule& rule : policy_.rules) {
      const bool is_last = &rule == &policy_.rules.back();
      text += is_last ? "{\n" : "if (" + condition(flattened(rule.condition)) + ") {\n";
      for (std::size_t a = 0; a < rule.actions.size(); ++a) {
        text += policy_.choices > 0 ? fmt::format("    return {};\n", sum(rule.actions[a]))
                                    : fmt::format("    action[{}] = {};\n", a, sum(rule.actions[a]));
      }
      text += is_last ? "  }\n" : "  } else ";
    }
    return text;
  }

  [[nodiscard]] std::string clipping() const {
    std::string text;
    for (std::size_t a = 0; a < policy_.limits.size(); ++a) {
      for (const auto& [end, sign] : {std::pair(policy_.limits[a].low, '<'), std::pair(policy_.limits[a].high, '>')}) {
        if (end)
          text += fmt::format("  if (action[{0}] {1} {2}) action[{0}] = {2};\n", a, sign, end->value.to_double());
      }
    }
    return text;
  }

  const RulePolicy& policy_;
};

}  // namespace

std::string c_function(const RulePolicy& policy) { return CPrinter(policy).function(); }

}  // namespace lpcheck
