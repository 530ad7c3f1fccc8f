#include "grammar/requirement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "grammar/definitions.hpp"
#include "grammar/functions.hpp"
#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"
#include "grammar/piecewise.hpp"

namespace lpcheck {
namespace {

constexpr std::string_view kImplies = "=> ⇒ ⟹";

Implication to_implication(const Requirement& requirement, const syntax::Scope& scope) {
  const auto formula = [&](const syntax::Tokens& tokens) {
    if (!requirement.timing) return syntax::to_piecewise_formula(tokens, scope);
    return syntax::to_formula(tokens, scope, [](std::span<const syntax::Token> /*part*/) { return ""; });
  };
  Implication implication;
  if (!requirement.premise.empty()) implication.premise = formula(requirement.premise);
  implication.conclusion = formula(requirement.conclusion);
  return implication;
}

/// Takes any name, and notes the variables.
syntax::Scope open_scope(std::vector<std::string>& variables) {
  const auto variable = [&variables](const syntax::Token& token) {
    if (std::ranges::count(variables, token.text) == 0) variables.push_back(token.text);
    return token.text;
  };
  return {variable, [](const syntax::Token& /*neuron*/, const syntax::Token& /*label*/) { return constant(true); }};
}

/// A state of that name keeps its meaning.
std::optional<Timing> read_timing(StatementReader& reader, const Program& program) {
  const auto accept = [&](const std::string& word) {
    return std::ranges::count(program.states, word, &State::name) == 0 && reader.accept(word);
  };
  Timing timing{.is_always = accept("always")};
  if (!timing.is_always && !accept("eventually")) return std::nullopt;
  if (!reader.rest().starts_with('[')) return timing;
  const std::size_t place = reader.offset();
  const Interval window = reader.interval();
  if (!window.low || window.low->value < 0 || (window.high && !window.high->closed))
    throw syntax::Fault(place, "a window starts at 0 or later and includes its ends, as in [0.5, 1] or [100, inf)");
  timing.from = window.low->value;
  if (window.high) timing.to = window.high->value;
  return timing;
}

std::optional<Rational> read_near(StatementReader& reader) {
  if (StatementReader ahead = reader; !ahead.accept("near") || !ahead.accept("(")) return std::nullopt;
  reader.expect("near");
  reader.expect("(");
  const std::size_t place = reader.offset();
  const Rational radius = syntax::to_number(reader.arithmetic());
  if (radius.sign() < 0) throw syntax::Fault(place, "this is a number of standard deviations, and cannot be negative");
  reader.expect(")");
  return radius;
}

bool is_of_vectors(const syntax::Token& token) {
  using enum syntax::Op;
  return token.op == kVector || token.op == kIndex || token.op == kMember ||
         (token.op == kCall && syntax::function_of(token).define == nullptr);
}

/// What a vector or a `let` stands for is not known until the states and the actions are.
bool needs_writing_out(const Requirement& requirement, const Program& program) {
  return !statements_of(program, "let").empty() || std::ranges::any_of(requirement.premise, is_of_vectors) ||
         std::ranges::any_of(requirement.conclusion, is_of_vectors);
}

/// What follows `in`, as `99% of runs`.
Rational read_allowed_rate(StatementReader& reader) {
  const std::size_t place = reader.offset();
  const Rational held = syntax::to_number(reader.arithmetic());
  for (const char* word : {"%", "of", "runs"}) reader.expect(word);
  if (held <= 0 || held > 100) throw syntax::Fault(place, "a share of runs is above 0% and at most 100%");
  return 1 - held / 100;
}

void read_claim(StatementReader& reader, const Program& program, Requirement& requirement) {
  const std::size_t start = reader.offset();
  requirement.near = read_near(reader);
  requirement.timing = read_timing(reader, program);
  if (requirement.near && requirement.timing)
    throw syntax::Fault(start, "near is for a requirement about one step, and this one is about trajectories");
  const auto formula = [&] { return requirement.timing ? reader.nonlinear_formula() : reader.formula(); };
  requirement.conclusion = formula();
  if (const std::size_t arrow = reader.offset(); reader.accept(kImplies)) {
    if (requirement.timing && !requirement.timing->is_always)
      throw syntax::Fault(arrow, "this would be met whenever the premise is false; join the two with \"and\"");
    requirement.premise = std::exchange(requirement.conclusion, formula());
    if (const std::size_t place = reader.offset(); reader.accept(kImplies))
      throw syntax::Fault(place, "a requirement has one \"=>\"; join its premises with \"and\"");
  }
  if (requirement.timing && reader.accept("in")) requirement.timing->allowed_rate = read_allowed_rate(reader);
  reader.expect_end();
  if (needs_writing_out(requirement, program)) return;
  // This finds what is not linear, or not a formula.
  std::vector<std::string> variables;
  to_implication(requirement, open_scope(variables));
}

}  // namespace

std::vector<std::string> Requirement::variables() const {
  std::vector<std::string> names;
  to_implication(*this, open_scope(names));
  return names;
}

std::vector<Requirement> read_requirements(const Program& program, std::string_view file) {
  std::vector<Requirement> requirements;
  std::map<std::string, std::size_t> lines;
  for (const Statement* statement : statements_of(program, "require")) {
    read_statement(*statement, file, [&](StatementReader& reader) {
      reader.expect("require");
      if (!lexemes::before_label(reader.rest())) reader.fail("a name and a colon, as in \"require bounded: a0 <= 1\"");
      const syntax::Token label = reader.label();
      const std::string name = syntax::to_label(label);
      if (const auto [first, is_new] = lines.emplace(name, statement->source.line); !is_new) {
        throw syntax::Fault(label.offset, fmt::format("requirement {} is already defined on line {}", print_label(name),
                                                      first->second));
      }
      reader.expect(":");
      read_claim(reader, program, requirements.emplace_back(Requirement{name, std::string(reader.rest()), *statement}));
    });
  }
  return requirements;
}

void check_requirements(const Program& program, std::string_view file) { read_requirements(program, file); }

Requirement written_out(Requirement requirement, const Definitions& definitions, std::string_view file) {
  read_statement(requirement.statement, file, [&](const StatementReader& /*reader*/) {
    if (!requirement.premise.empty()) requirement.premise = definitions.written_out(requirement.premise);
    requirement.conclusion = definitions.written_out(requirement.conclusion);
    std::vector<std::string> variables;
    to_implication(requirement, open_scope(variables));
  });
  return requirement;
}

Implication resolve(const Requirement& requirement, std::span<const std::string> variables, const Program& rules,
                    std::string_view file, std::string_view source_of_rules) {
  syntax::Scope scope = syntax::scope_of(variables, rules);
  if (rules.neurons.empty()) {
    scope.rule = [source_of_rules](const syntax::Token& neuron, const syntax::Token& /*label*/) -> Formula {
      throw syntax::Fault(
          neuron.offset,
          fmt::format("this names a rule, but the file has no neurons; give them with {}", source_of_rules));
    };
  }
  Implication implication;
  read_statement(requirement.statement, file, [&](const StatementReader& reader) {
    if (requirement.timing) throw syntax::Fault(reader.offset(), "this is about trajectories, not about one step");
    implication = to_implication(requirement, scope);
  });
  return implication;
}

}  // namespace lpcheck
