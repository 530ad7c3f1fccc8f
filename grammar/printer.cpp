#include "grammar/printer.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "grammar/names.hpp"
#include "grammar/statements.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using Kind = Formula::Kind;
using Spelling = Formula::Spelling;

std::string print_link(const Atom& atom) {
  static constexpr std::array kSigns{" < ", " <= ", " > ", " >= ", " == ", " != "};
  return kSigns.at(static_cast<std::size_t>(atom.relation)) + print_linear(atom.right);
}

std::string print_operand(const Formula& operand, Kind parent) {
  const bool is_list =
      (operand.kind == Kind::kAnd && operand.spelling != Spelling::kChain) || operand.kind == Kind::kOr;
  return is_list || (parent == Kind::kNot && operand.kind == Kind::kAnd) ? "(" + print(operand) + ")" : print(operand);
}

class ProgramPrinter {
 public:
  std::string operator()(const Program& program) && {
    statement(program.heading, "", fmt::format("format {}", format_of(program)));
    meta(program.meta, "", "");
    if (!program.states.empty() || !program.assumptions.empty()) text_ += '\n';
    for (const State& state : program.states) {
      const std::string range = state.range == Interval{} ? "" : " in " + print(state.range);
      statement(state.source, "", "state " + print_name(state.name) + range);
    }
    for (const AssumeLine& assumption : program.assumptions) {
      statement(assumption.source, "", "assume " + print(assumption.formula));
    }
    as_written(program.statements);
    for (const Neuron& neuron : program.neurons) block(neuron);
    if (!program.ending.comments_above.empty()) text_ += '\n';
    for (const std::string& comment : program.ending.comments_above) text_ += comment + '\n';
    return std::move(text_);
  }

 private:
  void statement(const Source& source, const std::string& indent, const std::string& body) {
    for (const std::string& comment : source.comments_above) text_ += indent + comment + '\n';
    text_ += indent + body + (source.comment_after.empty() ? "" : "  ") + source.comment_after + '\n';
  }

  void meta(const std::vector<Meta>& entries, const std::string& indent, const std::string& prefix) {
    for (const Meta& entry : entries) {
      const auto* number = std::get_if<Rational>(&entry.value);
      const std::string value = number != nullptr ? number->to_string() : quote(std::get<std::string>(entry.value));
      statement(entry.source, indent, fmt::format("meta {}{} = {}", prefix, print_name(entry.key), value));
    }
  }

  void block(const Neuron& neuron) {
    const std::string indent = "  ";
    text_ += '\n';
    statement(neuron.source, "", "neuron " + print_name(neuron.name) + " {");
    for (const Rule& rule : neuron.rules) {
      statement(rule.source, indent, print_label(rule.label) + ": " + print(rule.formula));
    }
    for (const When& when : neuron.whens) {
      statement(when.source, indent,
                fmt::format("when {} -> {}", print(when.response), print_label(neuron.rules.at(when.rule).label)));
    }
    meta(neuron.meta, indent, "");
    for (const Rule& rule : neuron.rules) meta(rule.meta, indent, print_label(rule.label) + ".");
    close(neuron.closing);
  }

  void as_written(const std::vector<Statement>& statements) {
    const StatementKind* previous = nullptr;
    for (const Statement& written : statements) {
      const StatementKind* kind = statement_kind(written.text);
      const bool is_block = kind != nullptr && kind->opens_block(written.text);
      if (std::exchange(previous, kind) != kind || is_block) text_ += '\n';
      statement(written.source, "", written.text);
      for (const Statement& line : written.body) {
        const std::size_t indent = std::min(line.text.find_first_not_of(' '), line.text.size());
        statement(line.source, line.text.substr(0, indent), line.text.substr(indent));
      }
      if (is_block) close(written.closing);
    }
  }

  void close(const Source& closing) {
    for (const std::string& comment : closing.comments_above) text_ += "  " + comment + '\n';
    statement({.comment_after = closing.comment_after}, "", "}");
  }

  std::string text_;
};

}  // namespace

std::string print_linear(const Linear& sum) {
  std::string text;
  const auto append = [&](const Rational& coefficient, const std::string& variable) {
    if (coefficient.sign() < 0) {
      text += text.empty() ? "-" : " - ";
    } else if (!text.empty()) {
      text += " + ";
    }
    const Rational magnitude = coefficient.abs();
    if (variable.empty() || magnitude != 1) text += magnitude.to_string() + (variable.empty() ? "" : "*");
    text += variable;
  };
  for (const Term& term : sum.terms) append(term.coefficient, print_name(term.variable));
  if (sum.terms.empty() || sum.constant.sign() != 0) append(sum.constant, "");
  return text;
}

unsigned format_of(const Program& program) { return program.statements.empty() ? 1 : 2; }

std::string print(const Program& program) { return ProgramPrinter()(program); }

std::string print(const Formula& formula) {
  const bool paper = formula.spelling == Spelling::kPaper;
  switch (formula.kind) {
    case Kind::kTrue: return paper ? "None" : "true";
    case Kind::kFalse: return paper ? "(conflict)" : "false";
    case Kind::kAtom: {
      const std::string text = print_linear(formula.atom.left) + print_link(formula.atom);
      return paper ? "(" + text + ")" : text;
    }
    case Kind::kNot: return "not " + print_operand(formula.operands.at(0), formula.kind);
    default: break;
  }
  if (formula.spelling == Spelling::kChain) {
    std::string text = print_linear(formula.operands.at(0).atom.left);
    for (const Formula& link : formula.operands) text += print_link(link.atom);
    return text;
  }
  std::vector<std::string> operands;
  operands.reserve(formula.operands.size());
  for (const Formula& operand : formula.operands) operands.push_back(print_operand(operand, formula.kind));
  return join(operands, formula.kind == Kind::kOr ? " or " : paper ? " ^ " : " and ");
}

std::string print(const Interval& interval) {
  const auto& [low, high] = interval;
  return fmt::format("{}{}, {}{}", low && low->closed ? '[' : '(', low ? low->value.to_string() : "-inf",
                     high ? high->value.to_string() : "inf", high && high->closed ? ']' : ')');
}

std::string print(const Program& program, RuleRef rule) {
  return fmt::format("{}[{}]", print_name(program.neurons[rule.neuron].name), print_label(program.rule(rule).label));
}

std::string print(const Point& point) {
  std::vector<std::string> parts;
  for (const auto& [variable, value] : point) parts.push_back(print_name(variable) + "=" + value.to_string());
  return parts.empty() ? "any state" : join(parts, ", ");
}

}  // namespace lpcheck
