#include "grammar/plant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"
#include "grammar/robot.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class PlantReader {
 public:
  PlantReader(const Program& program, std::string_view file) : program_(program), file_(file) {}

  PlantBlock read(const Statement& block) && {
    read_statement(block, file_, [](StatementReader& reader) {
      reader.expect("plant");
      reader.expect("{");
      reader.expect_end();
    });
    for (const Statement& line : block.body) {
      read_statement(line, file_, [&](StatementReader& reader) {
        read_line(reader, line);
        reader.expect_end();
      });
    }
    read_statement(block, file_, [&](const StatementReader& reader) { finish(reader.offset()); });
    return std::move(plant_);
  }

 private:
  static constexpr std::string_view kPrimes = "' ′ ’";

  /// A state may be called `period`, or by any other keyword.
  static bool is_derivative(StatementReader reader) {
    if (!lexemes::name(reader.rest())) return false;
    reader.name();
    return reader.accept(kPrimes);
  }

  void read_line(StatementReader& reader, const Statement& statement) {
    const std::size_t start = reader.offset();
    if (is_derivative(reader)) return read_equation(reader, statement, true);
    if (reader.accept("next")) return read_equation(reader, statement, false);
    if (reader.accept("let")) {
      PlantLine& line = plant_.lets.emplace_back(define(reader, statement));
      reader.expect("=");
      line.value = reader.expression();
    } else if (reader.accept("noise")) {
      PlantLine& line = plant_.noises.emplace_back(define(reader, statement));
      reader.expect("in ∈");
      const std::size_t place = reader.offset();
      line.range = reader.interval();
      if (!line.range.length()) throw syntax::Fault(place, "a noise must be bounded");
    } else if (reader.accept("period")) {
      if (plant_.period) throw syntax::Fault(start, "the period is already given");
      const std::size_t place = reader.offset();
      plant_.period = syntax::to_number(reader.arithmetic());
      if (plant_.period < Rational::power_of_ten(-30) || plant_.period > Rational::power_of_ten(30))
        throw syntax::Fault(place, "the period must be a positive number of seconds");
    } else {
      reader.fail("a line of a plant (model, period, let, noise, x' = ... or next x = ...) or \"}\"");
    }
  }

  PlantLine define(StatementReader& reader, const Statement& statement) {
    const syntax::Token name = reader.name();
    if (const auto [first, is_new] = lines_.emplace(name.text, statement.source.line); !is_new) {
      throw syntax::Fault(name.offset,
                          fmt::format("{} is already defined on line {}", print_name(name.text), first->second));
    }
    return {.name = name, .statement = statement};
  }

  void read_equation(StatementReader& reader, const Statement& statement, bool is_differential) {
    if (is_differential_.value_or(is_differential) != is_differential)
      throw syntax::Fault(reader.offset(),
                          "a plant has either derivatives (x' = ...) or steps (next x = ...), not both");
    is_differential_ = is_differential;
    PlantLine& line = plant_.equations.emplace_back(define(reader, statement));
    if (!program_.states.empty()) syntax::index_of(program_.variables(), line.name.text, line.name, "undeclared state");
    if (is_differential) reader.expect(kPrimes);
    reader.expect("=");
    line.value = reader.expression();
  }

  void finish(std::size_t place) {
    if (!is_differential_) throw syntax::Fault(place, "this plant has no equations");
    if (*is_differential_ && !plant_.period)
      throw syntax::Fault(place, "this plant needs a period, the seconds for which an action is held: \"period 0.05\"");
    if (!*is_differential_ && plant_.period)
      throw syntax::Fault(place, "a plant with \"next\" counts time in steps, and has no period");
    std::vector<PlantLine> ordered;
    for (const State& state : program_.states) {
      const auto equation =
          std::ranges::find(plant_.equations, state.name, [](const PlantLine& line) { return line.name.text; });
      if (equation == plant_.equations.end())
        throw syntax::Fault(place, fmt::format("this plant has no equation for the state {}", print_name(state.name)));
      ordered.push_back(*equation);
    }
    if (!ordered.empty()) plant_.equations = std::move(ordered);
  }

  const Program& program_;
  std::string_view file_;
  PlantBlock plant_;
  std::optional<bool> is_differential_;
  std::map<std::string, std::size_t> lines_;
};

}  // namespace

std::vector<std::string> PlantBlock::states() const {
  std::vector<std::string> all;
  for (const PlantLine& line : equations) all.push_back(line.name.text);
  return all;
}

std::vector<std::string> PlantBlock::names() const {
  std::vector<std::string> all = states();
  for (const PlantLine& line : noises) all.push_back(line.name.text);
  for (const PlantLine& line : lets) all.push_back(line.name.text);
  return all;
}

std::optional<PlantBlock> read_plant(const Program& program, std::string_view file) {
  const Statement* block = only_statement(program, "plant", file);
  if (block == nullptr) return std::nullopt;
  if (has_model(program))
    refuse("{}:{}: a plant with a model is simulated and never proved; give this file to verify, or as --env", file,
           block->source.line);
  return PlantReader(program, file).read(*block);
}

void check_plant(const Program& program, std::string_view file) { read_plant(program, file); }

std::optional<Formula> read_start(const Program& program, std::string_view file, std::span<const std::string> states) {
  const Statement* statement = only_statement(program, "start", file);
  if (statement == nullptr) return std::nullopt;
  const auto state = [&](const syntax::Token& token) {
    if (!states.empty()) syntax::index_of(states, token.text, token, "unknown state");
    return token.text;
  };
  Formula start;
  read_statement(*statement, file, [&](StatementReader& reader) {
    reader.expect("start");
    start = syntax::to_formula(reader.formula(), {state});
    reader.expect_end();
  });
  return start;
}

void check_start(const Program& program, std::string_view file) {
  const std::optional<PlantBlock> plant = read_plant(program, file);
  read_start(program, file, plant ? plant->states() : std::vector<std::string>());
}

}  // namespace lpcheck
