#include "grammar/definitions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "grammar/expression.hpp"
#include "grammar/names.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using syntax::Fault;

/// For all the `let` lines of a file together. Each can double the one before it.
constexpr std::size_t kMostDefinedTokens = std::size_t{1} << 21U;

/// A `let` line, or the first line of a twin.
struct Definition {
  const Statement* statement = nullptr;
  syntax::Token name;
  syntax::Tokens value;
  std::optional<Rational> within;
};

struct TwinAssignment {
  syntax::Tokens states;
  syntax::Tokens values;
};

TwinAssignment read_twin_assignment(StatementReader& reader) {
  TwinAssignment assignment{reader.expression()};
  reader.expect("=");
  assignment.values = reader.expression();
  reader.expect_end();
  return assignment;
}

void read_twin_heading(StatementReader& reader, Definition& twin) {
  const std::size_t place = reader.offset();
  if (reader.accept("{")) {
    if (!reader.rest().empty()) reader.fail("the end of the line, since each change has a line of its own");
    if (twin.statement->body.empty())
      throw Fault(place, "this twin changes nothing; give it a line such as \"theta = -theta\"");
    return;
  }
  if (!reader.accept("within")) reader.fail("\"{\", or \"within\" and a number of standard deviations");
  const std::size_t number = reader.offset();
  twin.within = syntax::to_number(reader.arithmetic());
  if (twin.within->sign() <= 0) throw Fault(number, "this is a number of standard deviations, and must be above 0");
}

/// Lets and twins share one set of names, which the states are not in.
std::vector<Definition> read_definitions(const Program& program, std::string_view file, std::string_view keyword,
                                         std::map<std::string, std::size_t>& lines) {
  std::vector<Definition> all;
  for (const Statement* statement : statements_of(program, keyword)) {
    read_statement(*statement, file, [&](StatementReader& reader) {
      reader.expect(keyword);
      Definition& made = all.emplace_back(Definition{statement, reader.name()});
      if (const auto [first, is_new] = lines.emplace(made.name.text, statement->source.line); !is_new) {
        throw Fault(made.name.offset,
                    fmt::format("{} is also defined on line {}", print_name(made.name.text), first->second));
      }
      if (keyword == "let") {
        reader.expect("=");
        made.value = reader.expression();
      } else {
        read_twin_heading(reader, made);
      }
      reader.expect_end();
    });
  }
  return all;
}

void require_no_state(const Definition& definition, std::span<const std::string> states, bool is_twin) {
  const std::string& name = definition.name.text;
  for (const std::string& state : states) {
    if (state == name || (is_twin && state.starts_with(name + '.')))
      throw Fault(definition.name.offset, fmt::format("{} is a state; choose another name", print_name(state)));
  }
}

syntax::Tokens variable_at(std::string name, const syntax::Token& place) {
  return {{syntax::Op::kName, std::move(name), place.offset}};
}

}  // namespace

void check_definitions(const Program& program, std::string_view file) {
  std::map<std::string, std::size_t> lines;
  read_definitions(program, file, "let", lines);
  for (const Definition& twin : read_definitions(program, file, "twin", lines)) {
    for (const Statement& line : twin.statement->body) read_statement(line, file, read_twin_assignment);
  }
}

bool has_noisy_twin(const Program& program, std::string_view file) {
  std::map<std::string, std::size_t> lines;
  return std::ranges::any_of(read_definitions(program, file, "twin", lines),
                             [](const Definition& twin) { return twin.within.has_value(); });
}

Definitions::Definitions(const Program& program, std::string_view file, std::vector<std::string> states,
                         std::vector<std::string> names)
    : states_(std::move(states)), names_(std::move(names)) {
  std::map<std::string, std::size_t> lines;
  const std::vector<Definition> lets = read_definitions(program, file, "let", lines);
  later_lets_ = lines;
  const std::vector<Definition> twins = read_definitions(program, file, "twin", lines);
  for (const Definition& twin : twins) {
    read_statement(*twin.statement, file, [&](const auto& /*reader*/) { require_no_state(twin, states_, true); });
    twins_.push_back({twin.name.text, twin.statement->source.line, std::nullopt, twin.within});
  }
  std::size_t tokens = 0;
  for (const Definition& let : lets) {
    read_statement(*let.statement, file, [&](const StatementReader& /*reader*/) {
      require_no_state(let, states_, false);
      later_lets_.erase(let.name.text);
      syntax::Elements value = elements(let.value);
      for (const syntax::Tokens& element : value) tokens += element.size();
      if (tokens > kMostDefinedTokens) {
        throw Fault(let.name.offset, fmt::format("written out, the lines up to here have more than {} terms",
                                                 with_commas(kMostDefinedTokens)));
      }
      lets_.emplace(let.name.text, std::move(value));
    });
  }
  for (std::size_t t = 0; t < twins.size(); ++t) {
    if (!twins[t].within) twins_[t].map = map_of(*twins[t].statement, file);
  }
}

/// All the lines read the unchanged state, so two of them can swap a pair.
ObservationMap Definitions::map_of(const Statement& block, std::string_view file) const {
  syntax::Elements changed;
  for (const std::string& state : states_) changed.push_back({{syntax::Op::kName, state}});
  std::vector<std::size_t> lines(states_.size());
  for (const Statement& line : block.body) {
    read_statement(line, file, [&](StatementReader& reader) {
      const TwinAssignment assignment = read_twin_assignment(reader);
      const syntax::Elements targets = elements(assignment.states);
      const syntax::Elements values = elements(assignment.values);
      if (values.size() > 1 && values.size() != targets.size()) {
        throw Fault(assignment.values.front().offset, fmt::format("this has {} for {}", counted(values.size(), "value"),
                                                                  counted(targets.size(), "state")));
      }
      for (std::size_t e = 0; e < targets.size(); ++e) {
        const syntax::Token& target = targets[e].front();
        if (targets[e].size() > 1 || target.op != syntax::Op::kName)
          throw Fault(target.offset, "only a state, or a vector of states, can stand before \"=\"");
        const std::size_t state = syntax::index_of(states_, target.text, target, "unknown state");
        if (const std::size_t earlier = std::exchange(lines[state], line.source.line); earlier != 0)
          throw Fault(target.offset, fmt::format("{} is already changed on line {}", print_name(target.text), earlier));
        changed[state] = values[std::min(e, values.size() - 1)];
      }
      // This finds a fault while its line is known.
      observation_of(values, states_);
    });
  }
  return observation_of(changed, states_);
}

syntax::Tokens Definitions::written_out(std::span<const syntax::Token> formula) const {
  return syntax::scalar_formula(formula, [&](std::span<const syntax::Token> term) { return of_term(term); });
}

syntax::Elements Definitions::elements(std::span<const syntax::Token> expression) const {
  return syntax::elements_of(expression, [&](std::span<const syntax::Token> term) { return of_term(term); });
}

syntax::Elements Definitions::of_term(std::span<const syntax::Token> term) const {
  const syntax::Token& last = term.back();
  if (last.op == syntax::Op::kName) return of_name(last);
  if (last.op == syntax::Op::kGlob) return of_glob(last);
  if (last.op == syntax::Op::kMember) return of_member(term);
  throw Fault(last.offset, fmt::format("{} is for a plant with a model", last.text));
}

syntax::Elements Definitions::of_name(const syntax::Token& name) const {
  if (const auto let = lets_.find(name.text); let != lets_.end()) {
    // A fault in it is shown where it is used, since a token knows no other line.
    syntax::Elements value = let->second;
    for (syntax::Tokens& element : value) {
      for (syntax::Token& token : element) token.offset = name.offset;
    }
    return value;
  }
  if (const auto later = later_lets_.find(name.text); later != later_lets_.end())
    throw Fault(name.offset, fmt::format("{} is not defined until line {}", print_name(name.text), later->second));
  if (std::ranges::count(twins_, name.text, &Twin::name) > 0)
    throw Fault(name.offset, fmt::format("{0} is a twin; name one of its values, as in {0}.a0", print_name(name.text)));
  syntax::Elements actions;
  const auto is_named = [&](const std::string& text) {
    return std::ranges::count(names_, text) + std::ranges::count(states_, text) > 0;
  };
  while (name.text == "a" && !is_named("a") && is_named(fmt::format("a{}", actions.size())))
    actions.push_back(variable_at(fmt::format("a{}", actions.size()), name));
  if (actions.empty()) return {{name}};
  // Without state lines, all of a log's columns count as states.
  const bool has_own_states = std::ranges::count(states_, "a0") == 0;
  for (const std::string& other : names_) {
    const std::string_view digits = std::string_view(other).substr(std::min<std::size_t>(other.size(), 1));
    std::size_t number = 0;
    const bool is_action = lower_case(other).starts_with('a') && !digits.empty() &&
                           std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end();
    if (is_action && number >= actions.size() && !(has_own_states && std::ranges::count(states_, other) > 0))
      throw Fault(name.offset, fmt::format("a stands for all the actions, but there is {} and no a{}; list them, as in "
                                           "[a0, {}]",
                                           print_name(other), actions.size(), print_name(other)));
  }
  return actions;
}

syntax::Elements Definitions::of_glob(const syntax::Token& glob) const {
  syntax::Elements matches;
  for (const std::string& state : states_) {
    if (syntax::matches_glob(glob.text, state)) matches.push_back(variable_at(state, glob));
  }
  if (matches.empty())
    throw Fault(glob.offset, fmt::format("no state matches {}; the states are {}", glob.text, abridge(states_)));
  return matches;
}

syntax::Elements Definitions::of_member(std::span<const syntax::Token> term) const {
  const syntax::Token& owner = term.front();
  const auto twin = std::ranges::find(twins_, owner.text, &Twin::name);
  if (term.size() > 2) throw Fault(term.back().offset, "only the name of a twin can stand before a dot");
  if (twin == twins_.end()) {
    std::vector<std::string> known;
    for (const Twin& each : twins_) known.push_back(each.name);
    throw Fault(owner.offset, fmt::format("there is no twin {}{}; quote a name that has a dot, as in \"base.vx\"",
                                          quote(owner.text), suggestion(owner.text, known)));
  }
  syntax::Elements value = of_name({syntax::Op::kName, term.back().text, owner.offset});
  for (syntax::Tokens& element : value) {
    for (syntax::Token& token : element) {
      if (token.op == syntax::Op::kName) token.text = twin->variable(token.text);
    }
  }
  return value;
}

}  // namespace lpcheck
