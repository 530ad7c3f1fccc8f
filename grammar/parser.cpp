#include "grammar/parser.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <unordered_set>

#include "grammar/expression.hpp"
#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "grammar/statements.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using syntax::Fault;
using syntax::index_of;
using syntax::Op;
using syntax::rule_index;
using syntax::to_interval;
using syntax::Token;
using Tokens = std::span<const Token>;

constexpr const char* kNotInNeuron = "this cannot stand inside a neuron; is a \"}\" missing above?";

bool is_rule(std::string_view line) { return lexemes::before_label(line.substr(lexemes::spaces(line))).has_value(); }

void check_encoding(std::string_view line) {
  if (line.size() > limits::kLineBytes) {
    throw Fault(0, fmt::format("the line is longer than {} MiB", limits::kLineBytes >> 20U));
  }
  std::size_t offset = 0;
  while (const auto point = first_code_point(line.substr(offset))) offset += point->bytes;
  if (offset < line.size()) throw Fault(offset, "this is not UTF-8; save the file as UTF-8");
}

bool has_number_on_the_left(const Formula& formula) {
  return formula.kind == Formula::Kind::kAtom ? formula.atom.left.terms.empty()
                                              : std::ranges::any_of(formula.operands, has_number_on_the_left);
}

void spell_and_as_a_word(Formula& formula) {
  if (formula.kind == Formula::Kind::kAnd && formula.spelling == Formula::Spelling::kPaper)
    formula.spelling = Formula::Spelling::kPlain;
  for (Formula& operand : formula.operands) spell_and_as_a_word(operand);
}

/// Printing normalises arithmetic, so `0 <= x ^ 1 + 1 <= y` would come out with an ambiguous `^`, and not read back.
void keep_readable(Formula& formula, Tokens tokens) {
  if (!has_number_on_the_left(formula) || std::ranges::count(tokens, "^", &Token::text) == 0) return;
  try {
    syntax::read_expression(print(formula));
  } catch (const Fault&) {
    spell_and_as_a_word(formula);
  }
}

struct ReadFormula {
  Formula formula;
  std::vector<Token> variables;

  explicit ReadFormula(Tokens tokens) {
    const auto variable = [&](const Token& token) { return variables.emplace_back(token).text; };
    formula = syntax::to_formula(tokens, {variable});
    keep_readable(formula, tokens);
  }
};

/// A line of a rule, with the formula taken out of its tokens.
struct ReadRule {
  std::vector<Token> tokens;
  ReadFormula formula;
};

/// The rules of a wide layer are nearly all of its text, and depend on no other line, so they are read in parallel. One
/// with a fault is left for its turn.
std::vector<std::unique_ptr<ReadRule>> read_rules_ahead(std::span<const std::string_view> lines) {
  constexpr std::size_t kShortestWorthIt = 200;
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].size() >= kShortestWorthIt && is_rule(lines[i])) chosen.push_back(i);
  }
  std::vector<std::unique_ptr<ReadRule>> rules(lines.size());
  parallel_for(chosen.size(), [&](std::size_t i) {
    try {
      check_encoding(lines[chosen[i]]);
      const std::vector<Token> tokens = syntax::read_statement(lines[chosen[i]]);
      const std::size_t comments = tokens.back().op == Op::kComment ? 1 : 0;
      ReadFormula formula(Tokens(tokens).subspan(2, tokens.size() - 2 - comments));
      std::vector<Token> rest{tokens[0], tokens[1]};
      if (comments > 0) rest.push_back(tokens.back());
      rules[chosen[i]] = std::make_unique<ReadRule>(ReadRule{std::move(rest), std::move(formula)});
    } catch (const Fault&) {
      rules[chosen[i]] = nullptr;
    }
  });
  return rules;
}

/// Builds a program line by line. References may come before what they name, so they are resolved later: rule
/// labels at the neuron's `}`, variables at the end of the file.
class ProgramBuilder {
 public:
  ProgramBuilder(std::string_view text, std::string_view file)
      : lines_(split_lines(text)), ahead_(read_rules_ahead(lines_)), file_(file) {}

  Program build() && {
    try {
      for (line_ = 1; line_ <= lines_.size(); ++line_) read_line(lines_[line_ - 1]);
      finish();
    } catch (const Fault& fault) {
      throw InputError(syntax::describe(fault, file_, line_, lines_[line_ - 1]));
    }
    check_statements(program_, file_);
    return std::move(program_);
  }

 private:
  struct Use {
    Token token;
    std::size_t line;
  };
  using Lines = std::map<std::string, std::size_t>;

  void read_line(std::string_view text) {
    ReadRule* const ahead = ahead_[line_ - 1].get();
    if (ahead == nullptr) check_encoding(text);
    if (in_block_) return keep_in_block(text);
    // Inside a neuron, a keyword may be a rule's label.
    if (const StatementKind* kind = statement_kind(text); kind != nullptr && !(in_neuron_ && is_rule(text)))
      return keep(*kind, text);
    std::vector<Token> tokens = ahead != nullptr ? std::move(ahead->tokens) : syntax::read_statement(text);
    std::string comment;
    if (!tokens.empty() && tokens.back().op == Op::kComment) {
      comment = printable_comment(tokens.back().text);
      tokens.pop_back();
    }
    if (tokens.empty()) {
      if (!comment.empty()) (started_ ? comments_ : program_.heading.comments_above).push_back(comment);
      return;
    }
    const Source source{line_, std::exchange(comments_, {}), comment};
    const Token& statement = tokens.front();
    const bool belongs_inside = statement.op == Op::kRule || statement.op == Op::kWhen || statement.op == Op::kClose;
    if (statement.op != Op::kMeta && belongs_inside != in_neuron_) {
      throw Fault(statement.offset, in_neuron_ ? kNotInNeuron : "this must stand inside \"neuron NAME { ... }\"");
    }
    add(statement, Tokens(tokens).subspan(1), source);
    started_ = true;
  }

  void keep(const StatementKind& kind, std::string_view text) {
    const std::size_t start = lexemes::spaces(text);
    if (in_neuron_) throw Fault(start, kNotInNeuron);
    if (format_ == Rational(1))
      throw Fault(start, fmt::format("{} needs \"format 2\", and this file says 1", quote(kind.keyword)));
    const auto [code, comment] = code_and_comment(text);
    if (kind.opens_block(code) && !code.ends_with('{'))
      throw Fault(code.size(), "expected \"{\" at the end of the line");
    program_.statements.push_back({code, {line_, std::exchange(comments_, {}), comment}});
    in_block_ = kind.opens_block(code);
    started_ = true;
  }

  void keep_in_block(std::string_view text) {
    const auto [code, comment] = code_and_comment(text);
    if (code.empty()) {
      if (!comment.empty()) comments_.push_back(comment);
      return;
    }
    const Source source{line_, std::exchange(comments_, {}), comment};
    in_block_ = trim(code) != "}";
    if (in_block_) {
      program_.statements.back().body.push_back({code, source});
    } else {
      program_.statements.back().closing = source;
    }
  }

  void add(const Token& statement, Tokens parts, const Source& source) {
    switch (statement.op) {
      case Op::kFormat:
        if (started_) throw Fault(statement.offset, "\"format\" must be the first statement");
        format_ = checked_format(parts[0]);
        program_.heading.comment_after = source.comment_after;
        break;
      case Op::kState:
        declare(states_, parts[0].text, parts[0], "state");
        program_.states.push_back(
            {parts[0].text, parts.size() > 1 ? to_interval(parts.subspan(1)) : Interval{}, source});
        break;
      case Op::kAssume: program_.assumptions.push_back({with_uses_noted(ReadFormula(parts)), source}); break;
      case Op::kNeuron:
        declare(neurons_, parts[0].text, parts[0], "neuron");
        if (neurons_.size() > limits::kNeurons) {
          throw Fault(statement.offset, fmt::format("more than {} neurons", limits::kNeurons));
        }
        program_.neurons.push_back({.name = parts[0].text, .source = source});
        in_neuron_ = true;
        break;
      case Op::kRule: add_rule(parts, source); break;
      case Op::kWhen:
        neuron().whens.push_back({to_interval(parts.first(parts.size() - 1)), 0, source});
        when_tokens_.emplace_back(parts.front(), parts.back());
        break;
      case Op::kMeta: add_meta(parts, source); break;
      default: close_neuron(source);
    }
  }

  static Rational checked_format(const Token& version) {
    Rational number = syntax::to_number({&version, 1});
    if (number == 0) throw Fault(version.offset, "format versions start at 1");
    if (number > static_cast<int>(kProgramFormat)) {
      throw Fault(version.offset, fmt::format("format {} is newer than this lpcheck reads (format {}); upgrade lpcheck",
                                              version.text, kProgramFormat));
    }
    return number;
  }

  void declare(Lines& known, const std::string& name, const Token& place, std::string_view what) const {
    const auto [first, is_new] = known.emplace(name, line_);
    if (!is_new) {
      throw Fault(place.offset,
                  fmt::format("{} {} is already defined on line {}", what, print_label(name), first->second));
    }
  }

  Formula with_uses_noted(ReadFormula read) {
    for (const Token& token : read.variables) {
      if (used_.insert(token.text).second) first_uses_.push_back({token, line_});
    }
    return std::move(read.formula);
  }

  void add_rule(Tokens parts, const Source& source) {
    declare(labels_, syntax::to_label(parts[0]), parts[0], "rule");
    const std::unique_ptr<ReadRule> ahead = std::move(ahead_[line_ - 1]);
    Formula formula = with_uses_noted(ahead ? std::move(ahead->formula) : ReadFormula(parts.subspan(1)));
    neuron().rules.push_back({syntax::to_label(parts[0]), std::move(formula), {}, source});
  }

  void add_meta(Tokens parts, const Source& source) {
    const auto equals = std::ranges::find(parts, Op::kBracket, &Token::op);
    const bool of_rule = in_neuron_ && equals - parts.begin() > 1;
    std::vector<std::string> key;
    std::transform(parts.begin() + (of_rule ? 1 : 0), equals, std::back_inserter(key), syntax::to_label);
    Meta meta{.key = join(key, "."), .source = source};
    if (parts.back().op == Op::kString) {
      meta.value = parts.back().text;
    } else {
      meta.value = syntax::to_number({equals + 1, parts.end()});
    }
    if (of_rule) {
      rule_meta_.emplace_back(parts[0], std::move(meta));
    } else {
      attach(in_neuron_ ? neuron().meta : program_.meta, std::move(meta), parts[0]);
    }
  }

  static void attach(std::vector<Meta>& entries, Meta meta, const Token& place) {
    if (const auto same = std::ranges::find(entries, meta.key, &Meta::key); same != entries.end()) {
      throw Fault(place.offset,
                  fmt::format("key {} is already defined on line {}", quote(meta.key), same->source.line));
    }
    entries.push_back(std::move(meta));
  }

  void close_neuron(const Source& source) {
    std::vector<When>& whens = neuron().whens;
    for (std::size_t i = 0; i < whens.size(); ++i) {
      line_ = whens[i].source.line;
      whens[i].rule = rule_index(neuron(), when_tokens_[i].second);
    }
    std::vector<std::size_t> order(whens.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, starts_before, [&](std::size_t i) { return whens[i].response; });
    for (std::size_t i = 1; i < order.size(); ++i) {
      const auto [earlier, later] = std::minmax(order[i - 1], order[i]);
      if (!whens[earlier].response.meets(whens[later].response)) continue;
      line_ = whens[later].source.line;
      throw Fault(when_tokens_[later].first.offset,
                  fmt::format("this interval overlaps the one on line {}", whens[earlier].source.line));
    }
    for (auto& [label, meta] : rule_meta_) {
      line_ = meta.source.line;
      attach(neuron().rules[rule_index(neuron(), label)].meta, std::move(meta), label);
    }
    line_ = source.line;
    neuron().closing = source;
    in_neuron_ = false;
    labels_.clear();
    when_tokens_.clear();
    rule_meta_.clear();
  }

  void finish() {
    program_.ending.comments_above = std::move(comments_);
    if (in_neuron_) {
      line_ = neuron().source.line;
      throw Fault(lines_[line_ - 1].find('{'), "this neuron is never closed with \"}\"; is the file cut short?");
    }
    if (in_block_) {
      line_ = program_.statements.back().source.line;
      throw Fault(lines_[line_ - 1].find('{'), "this is never closed with \"}\"; is the file cut short?");
    }
    for (const Use& use : first_uses_) {
      line_ = use.line;
      if (!states_.empty() && !states_.contains(use.token.text)) {
        index_of(program_.variables(), use.token.text, use.token, "undeclared variable");
      }
    }
  }

  Neuron& neuron() { return program_.neurons.back(); }

  std::vector<std::string_view> lines_;
  std::vector<std::unique_ptr<ReadRule>> ahead_;  ///< by line
  std::string_view file_;
  std::size_t line_ = 0;  ///< the line that a Fault thrown now refers to
  Program program_;
  bool started_ = false;
  bool in_neuron_ = false;
  bool in_block_ = false;  ///< of the last of the program's statements
  std::optional<Rational> format_;
  std::vector<std::string> comments_;
  Lines states_;
  Lines neurons_;
  Lines labels_;
  std::unordered_set<std::string> used_;
  std::vector<Use> first_uses_;
  std::vector<std::pair<Token, Token>> when_tokens_;  ///< the opening bracket and the label of each `when`
  std::vector<std::pair<Token, Meta>> rule_meta_;
};

}  // namespace

Program parse_program(std::string_view text, std::string_view file) { return ProgramBuilder(text, file).build(); }

Rational parse_number(std::string_view text, std::string_view origin) {
  try {
    return syntax::to_number(syntax::read_expression(text));
  } catch (const Fault& fault) {
    refuse("{}: {}: {}", origin, quote(text), fault.what());
  }
}

Query parse_query(std::string_view text, const Program& program, std::string_view origin,
                  std::span<const std::string> extra_variables) {
  std::vector<std::string> variables = program.variables();
  variables.insert(variables.end(), extra_variables.begin(), extra_variables.end());
  Query query;
  try {
    check_encoding(text);
    query.formula =
        syntax::to_formula(syntax::read_expression(text), syntax::scope_of(variables, program, &query.rules));
  } catch (const Fault& fault) {
    throw InputError(syntax::describe(fault, origin, 1, text));
  }
  return query;
}

}  // namespace lpcheck
