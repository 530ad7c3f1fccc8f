#include "grammar/requirement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "grammar/expression.hpp"
#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"

namespace lpcheck {
namespace {

constexpr std::string_view kImplies = "=> ⇒ ⟹";

Implication to_implication(const Requirement& requirement, const syntax::Scope& scope) {
  Implication implication;
  if (!requirement.premise.empty()) implication.premise = syntax::to_formula(requirement.premise, scope);
  implication.conclusion = syntax::to_formula(requirement.conclusion, scope);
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

void read_claim(StatementReader& reader, Requirement& requirement) {
  requirement.conclusion = reader.formula();
  if (reader.accept(kImplies)) {
    requirement.premise = std::exchange(requirement.conclusion, reader.formula());
    if (const std::size_t place = reader.offset(); reader.accept(kImplies))
      throw syntax::Fault(place, "a requirement has one \"=>\"; join its premises with \"and\"");
  }
  reader.expect_end();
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
      read_claim(reader, requirements.emplace_back(Requirement{name, std::string(reader.rest()), *statement}));
    });
  }
  return requirements;
}

void check_requirements(const Program& program, std::string_view file) { read_requirements(program, file); }

Implication resolve(const Requirement& requirement, std::span<const std::string> variables, const Program& rules,
                    std::string_view file) {
  syntax::Scope scope = syntax::scope_of(variables, rules);
  if (rules.neurons.empty()) {
    scope.rule = [](const syntax::Token& neuron, const syntax::Token& /*label*/) -> Formula {
      throw syntax::Fault(neuron.offset, "this names a rule, but the file has no neurons; give them with --program");
    };
  }
  Implication implication;
  read_statement(requirement.statement, file,
                 [&](const StatementReader& /*reader*/) { implication = to_implication(requirement, scope); });
  return implication;
}

}  // namespace lpcheck
