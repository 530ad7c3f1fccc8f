#include "solver/z3/smtlib.hpp"

#include <fmt/format.h>

#include "lib/support/text.hpp"

namespace lpcheck::smtlib {
namespace {

std::string number(const Rational& value) {
  const std::vector<std::string> parts = split(value.abs().to_fraction(), '/');
  const std::string magnitude = parts[1] == "1" ? parts[0] : call("/", parts);
  return value.sign() < 0 ? call("-", {magnitude}) : magnitude;
}

std::string sum_term(const Linear& sum, const Symbols& symbols) {
  std::vector<std::string> parts;
  for (const auto& [variable, coefficient] : sum.terms)
    parts.push_back(coefficient == 1 ? symbols.at(variable) : call("*", {number(coefficient), symbols.at(variable)}));
  if (parts.empty() || sum.constant != 0) parts.push_back(number(sum.constant));
  return parts.size() == 1 ? parts.front() : call("+", parts);
}

std::string_view function_of(Relation relation) {
  switch (relation) {
    case Relation::kLess: return "<";
    case Relation::kLessEqual: return "<=";
    case Relation::kGreater: return ">";
    case Relation::kGreaterEqual: return ">=";
    case Relation::kEqual: return "=";
    case Relation::kNotEqual: break;
  }
  return "distinct";
}

}  // namespace

std::string symbol_part(const std::string& name, std::size_t position) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  return !name.empty() && name.find_first_not_of(kPlain) == std::string::npos ? name : fmt::format("${}", position);
}

std::string call(std::string_view function, const std::vector<std::string>& arguments) {
  return fmt::format("({} {})", function, join(arguments, " "));
}

std::string term(const Formula& formula, const Symbols& symbols) {
  std::vector<std::string> operands;
  operands.reserve(formula.operands.size());
  for (const Formula& operand : formula.operands) operands.push_back(term(operand, symbols));
  switch (formula.kind) {
    case Formula::Kind::kTrue: return "true";
    case Formula::Kind::kFalse: return "false";
    case Formula::Kind::kNot: return call("not", operands);
    case Formula::Kind::kAnd: return call("and", operands);
    case Formula::Kind::kOr: return call("or", operands);
    case Formula::Kind::kAtom: break;
  }
  const Atom& atom = formula.atom;
  return call(function_of(atom.relation), {sum_term(atom.left, symbols), sum_term(atom.right, symbols)});
}

}  // namespace lpcheck::smtlib
