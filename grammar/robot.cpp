#include "grammar/robot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "grammar/lexemes.hpp"
#include "grammar/names.hpp"

namespace lpcheck {
namespace {

class RobotReader {
 public:
  RobotReader(const Program& program, std::string_view file) : program_(program), file_(file) {}

  RobotBlock read() && {
    const Statement& block = *only_statement(program_, "plant", file_);
    robot_.heading = {block.text, block.source};
    for (const Statement& line : block.body)
      read_whole(line, [&](StatementReader& reader) { read_line(reader, line); });
    read_whole(block, [&](StatementReader& reader) {
      const std::size_t place = reader.offset();
      reader.expect("plant");
      reader.expect("{");
      if (!period_)
        throw syntax::Fault(place,
                            "this plant needs a period, the seconds for which an action is held: \"period 0.02\"");
      if (!horizon_) throw syntax::Fault(place, "this plant needs a horizon, the seconds of one run: \"horizon 5\"");
    });
    for (const Statement* line : statements_of(program_, "let"))
      read_whole(*line, [&](StatementReader& reader) { read_line(reader, *line); });
    robot_.model = model_.value();
    robot_.period = *period_;
    robot_.horizon = *horizon_;
    if (const Statement* line = only_statement(program_, "start", file_)) {
      read_whole(*line, [&](StatementReader& reader) {
        reader.expect("start");
        if (!lexemes::one_of(reader.rest(), "key")) reader.fail("a keyframe of the model, as in start key(\"home\")");
        robot_.start = {*line, {reader.place()}};
      });
    }
    if (const Statement* line = only_statement(program_, "observe", file_)) {
      read_whole(*line, [&](StatementReader& reader) {
        reader.expect("observe");
        robot_.observe = {*line, list(reader, [&] { return reader.expression(); })};
      });
    }
    return std::move(robot_);
  }

 private:
  void read_whole(const Statement& statement, const std::function<void(StatementReader& reader)>& read_part) const {
    read_statement(statement, file_, [&](StatementReader& reader) {
      read_part(reader);
      reader.expect_end();
    });
  }

  static std::vector<syntax::Tokens> list(StatementReader& reader, const std::function<syntax::Tokens()>& item) {
    std::vector<syntax::Tokens> items{item()};
    while (reader.accept(",")) items.push_back(item());
    return items;
  }

  void read_line(StatementReader& reader, const Statement& statement) {
    const std::size_t start = reader.offset();
    const auto once = [&](std::optional<RobotLine>& line, std::vector<syntax::Tokens> values) {
      if (line)
        throw syntax::Fault(start, fmt::format("this is already given on line {}", line->statement.source.line));
      line = {statement, std::move(values)};
    };
    const auto assigned = [&] {
      reader.expect("=");
      return reader.expression();
    };
    const auto quoted = [&] {
      if (!reader.rest().starts_with('"')) reader.fail("a name in double quotes");
      return syntax::Tokens{reader.name()};
    };
    if (reader.accept("model")) return once(model_, {quoted()});
    if (reader.accept("period")) return once(period_, {reader.arithmetic()});
    if (reader.accept("horizon")) return once(horizon_, {reader.arithmetic()});
    if (reader.accept("joints")) return once(robot_.joints, list(reader, quoted));
    if (reader.accept("ctrl")) return once(robot_.control, {assigned()});
    if (reader.accept("reward")) return once(robot_.reward, {assigned()});
    if (reader.accept("vary")) return robot_.varied.push_back(read_range(reader, statement));
    if (reader.accept("noise")) return robot_.noises.push_back(read_range(reader, statement));
    if (reader.accept("set")) return robot_.settings.push_back(read_change(reader, {statement}));
    if (reader.accept("stop")) {
      reader.expect("when");
      once(robot_.stop, {reader.nonlinear_formula()});
    } else if (reader.accept("let")) {
      PlantLine& line = robot_.lets.emplace_back(define(reader, statement));
      line.value = assigned();
    } else if (reader.accept("at")) {
      RobotChange change{statement, reader.expression()};
      reader.expect(":");
      robot_.events.push_back(read_change(reader, std::move(change)));
    } else {
      reader.fail(
          "a line of a plant with a model (period, horizon, joints, vary, noise, let, set, at, ctrl, reward or stop) "
          "or \"}\"");
    }
  }

  PlantLine define(StatementReader& reader, const Statement& statement) {
    const syntax::Token name = reader.name();
    if (const auto [first, is_new] = lines_.emplace(name.text, statement.source.line); !is_new)
      throw syntax::Fault(name.offset,
                          fmt::format("{} is already defined on line {}", print_name(name.text), first->second));
    return {.name = name, .statement = statement};
  }

  PlantLine read_range(StatementReader& reader, const Statement& statement) {
    PlantLine line = define(reader, statement);
    reader.expect("in ∈");
    const std::size_t place = reader.offset();
    line.range = reader.interval();
    if (!line.range.length() || line.range.low->value.abs() + line.range.high->value.abs() > Rational::power_of_ten(30))
      throw syntax::Fault(place, "values are drawn from this range, so it must be bounded");
    return line;
  }

  static RobotChange read_change(StatementReader& reader, RobotChange change) {
    using syntax::Op;
    change.place = reader.place();
    const std::size_t sign = reader.offset();
    std::optional<Op> op;
    for (const auto& [spelling, meaning] :
         {std::pair("+=", Op::kAdd), {"-=", Op::kSubtract}, {"*=", Op::kMultiply}, {"/=", Op::kDivide}}) {
      if (!op && reader.accept(spelling)) op = meaning;
    }
    if (!op) reader.expect("=");
    change.value = reader.expression();
    if (!op) return change;
    change.value.insert(change.value.begin(), change.place.begin(), change.place.end());
    change.value.push_back({*op, "", sign});
    return change;
  }

  const Program& program_;
  std::string_view file_;
  RobotBlock robot_;
  std::optional<RobotLine> model_;
  std::optional<RobotLine> period_;
  std::optional<RobotLine> horizon_;
  std::map<std::string, std::size_t> lines_;
};

}  // namespace

bool has_model(const Program& program) {
  // In other plants, a state may be called `model`.
  const auto names_model = [](const Statement& line) {
    StatementReader reader(line.text);
    return reader.accept("model") && !reader.accept("' ′ ’");
  };
  return std::ranges::any_of(statements_of(program, "plant"),
                             [&](const Statement* block) { return std::ranges::any_of(block->body, names_model); });
}

RobotBlock read_robot(const Program& program, std::string_view file) { return RobotReader(program, file).read(); }

}  // namespace lpcheck
