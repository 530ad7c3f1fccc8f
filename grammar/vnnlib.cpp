#include "grammar/vnnlib.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <unordered_map>

#include "grammar/lexemes.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A parenthesis, a bracket, a comma, a string, or a run of other characters. It is empty at the end of the file.
struct Word {
  std::string_view text;
  std::size_t line = 1;
  std::size_t offset = 0;
};

class WordStream {
 public:
  WordStream(std::string_view text, std::string_view file) : lines_(split_lines(text)), file_(file) {
    if (lines_.empty()) lines_.emplace_back();
    take();
  }

  [[nodiscard]] const Word& next() const { return next_; }

  Word take() {
    const Word taken = next_;
    std::size_t offset = taken.offset + taken.text.size();
    for (std::size_t line = taken.line; line <= lines_.size(); ++line, offset = 0) {
      offset += lexemes::spaces(lines_[line - 1].substr(offset));
      const std::string_view rest = lines_[line - 1].substr(offset);
      if (rest.empty() || rest.starts_with(';')) continue;
      next_ = {rest.substr(0, word_length(rest)), line, offset};
      return taken;
    }
    next_ = {{}, taken.line, taken.offset + taken.text.size()};
    return taken;
  }

  bool accept(std::string_view text) {
    if (next_.text != text) return false;
    take();
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail_at(next_, quote(text));
  }

  [[noreturn]] void fail(const Word& word, const std::string& cause) const {
    throw InputError(syntax::describe({word.offset, cause}, file_, word.line, lines_[word.line - 1]));
  }

  [[noreturn]] void fail_at(const Word& word, std::string_view expected) const {
    constexpr std::size_t kLongestShown = 40;
    fail(word, fmt::format("expected {}, found {}", expected,
                           word.text.empty() ? "the end of the file; is it cut short?"
                                             : quote(word.text.substr(0, kLongestShown))));
  }

 private:
  static std::size_t word_length(std::string_view text) {
    constexpr std::string_view kMarks = "()[],;";
    if (kMarks.find(text.front()) != std::string_view::npos) return 1;
    if (const std::optional<std::size_t> quoted = lexemes::string(text)) return *quoted;
    std::size_t length = 1;
    while (length < text.size() && kMarks.find(text[length]) == std::string_view::npos &&
           lexemes::spaces(text.substr(length)) == 0)
      ++length;
    return length;
  }

  std::vector<std::string_view> lines_;
  std::string_view file_;
  Word next_;
};

bool names_an_output(const Formula& formula) {
  const auto is_output = [](const Term& term) { return term.variable.starts_with('Y'); };
  return std::ranges::any_of(formula.atom.left.terms, is_output) ||
         std::ranges::any_of(formula.atom.right.terms, is_output) ||
         std::ranges::any_of(formula.operands, names_an_output);
}

/// What a formula without negations implies of the inputs alone.
Formula of_inputs(const Formula& flat) {
  return flattened(map_atoms(
      flat, [](const Atom& atom) { return names_an_output(comparison(atom)) ? constant(true) : comparison(atom); }));
}

// A file may list thousands of boxes with hundreds of sides each. These two keep such a formula a quarter of the size.
// Each makes the first operand stand for both, if it can.

/// Of a conjunction: x >= c and x <= c.
bool merge_bounds(Formula& first, const Formula& second) {
  const bool are_opposite = first.kind == Formula::Kind::kAtom && second.kind == Formula::Kind::kAtom &&
                            first.atom.relation == Relation::kGreaterEqual &&
                            second.atom.relation == Relation::kLessEqual && first.atom.left == second.atom.left &&
                            first.atom.right == second.atom.right;
  if (are_opposite) first.atom.relation = Relation::kEqual;
  return are_opposite;
}

/// Of a disjunction: two conjunctions that differ only in their last parts.
bool merge_alternatives(Formula& first, const Formula& second) {
  if (first.kind != Formula::Kind::kAnd || second.kind != Formula::Kind::kAnd ||
      !std::equal(first.operands.begin(), first.operands.end() - 1, second.operands.begin(), second.operands.end() - 1))
    return false;
  Formula& last = first.operands.back();
  if (last.kind != Formula::Kind::kOr) last = {.kind = Formula::Kind::kOr, .operands = {last}};
  last.operands.push_back(second.operands.back());
  return true;
}

class VnnLibReader {
 public:
  VnnLibReader(std::string_view text, std::string_view file) : words_(text, file) {}

  VnnLibProperty read() && {
    while (!words_.next().text.empty()) command();
    if (inputs_.empty() || outputs_.empty())
      words_.fail(words_.next(), "the file must declare inputs, from X_0, and outputs, from Y_0");
    if (assertions_.empty()) words_.fail(words_.next(), "the file asserts nothing; is it cut short?");
    property_.input_lines = lines_of(inputs_, 'X');
    property_.output_lines = lines_of(outputs_, 'Y');

    const Formula unsafe = flattened(conjunction(std::move(assertions_)));
    std::vector<Formula> of_outputs = conjuncts(unsafe);
    std::erase_if(of_outputs, [](const Formula& part) { return !names_an_output(part); });
    property_.claim.premise = of_inputs(unsafe);
    property_.claim.conclusion = flattened(negation(conjunction(std::move(of_outputs))));
    return std::move(property_);
  }

 private:
  using Declared = std::map<std::size_t, Word>;
  /// Where a tensor's elements stand among the inputs or the outputs.
  struct Elements {
    char letter = 'X';
    std::size_t first = 0;
    std::vector<std::size_t> shape;
  };

  void command() {
    words_.expect("(");
    const Word name = words_.take();
    require_one_query(name);
    if (name.text == "declare-const" || name.text == "declare-fun") {
      declare(words_.take());
      if (name.text == "declare-fun") {
        words_.expect("(");
        words_.expect(")");
      }
      words_.expect("Real");
    } else if (name.text == "assert") {
      assertions_.push_back(formula(0));
      if (!has_named_output_) property_.line = name.line;
      has_named_output_ = has_named_output_ || names_an_output(assertions_.back());
    } else if (name.text == "set-logic") {
      words_.take();
    } else if (name.text == "vnnlib-version") {
      const Word version = words_.take();
      if (!version.text.starts_with("<2.") && !version.text.starts_with("2.")) words_.fail_at(version, "version <2.0>");
    } else if (name.text == "declare-network") {
      declare_network(name);
    } else if (name.text != "check-sat" && name.text != "get-model" && name.text != "exit") {
      words_.fail_at(name, "declare-const or assert");
    }
    words_.expect(")");
  }

  /// In SMT-LIB, a query is about the assertions that stand when it is asked. A file has one verdict, so it may ask
  /// once, about all that it asserts.
  void require_one_query(const Word& command) {
    static const std::set<std::string_view> kOfSeveralQueries{"push", "pop", "reset", "reset-assertions",
                                                              "check-sat-assuming"};
    if (kOfSeveralQueries.contains(command.text)) {
      words_.fail(command,
                  fmt::format("({}) is for several queries, and a property is one; write each in a file of its own",
                              command.text));
    }
    if (query_end_ && command.text != "get-model" && command.text != "exit" && !command.text.empty()) {
      words_.fail(command,
                  fmt::format("the query ended with ({}) on line {}, so this is no part of it; move it above that, or "
                              "to a file of its own",
                              query_end_->text, query_end_->line));
    }
    if (!query_end_ && (command.text == "check-sat" || command.text == "exit")) query_end_ = command;
  }

  void declare_network(const Word& command) {
    if (!inputs_.empty() || !outputs_.empty())
      words_.fail(command, "lpcheck reads a query about one network, and one is already declared");
    words_.take();
    while (words_.accept("(")) {
      const Word kind = words_.take();
      if (kind.text != "declare-input" && kind.text != "declare-output")
        words_.fail_at(kind, "declare-input or declare-output");
      declare_tensor(kind.text == "declare-input");
      words_.expect(")");
    }
  }

  void declare_tensor(bool is_input) {
    const Word name = words_.take();
    const Word type = words_.take();
    const std::string kind = lower_case(type.text);
    if (kind != "real" && kind != "float16" && kind != "float32" && kind != "float64")
      words_.fail_at(type, "real, float16, float32 or float64");
    property_.is_real = property_.is_real && kind == "real";
    VnnLibTensor tensor{std::string(name.text), std::string(type.text), bracketed()};
    for (const std::size_t extent : tensor.shape) {
      tensor.size *= std::min(extent, limits::kColumns + 1);
      if (inputs_.size() + outputs_.size() + tensor.size > limits::kColumns)
        words_.fail(name, fmt::format("more than {} variables", limits::kColumns));
    }
    if (const std::string_view next = words_.next().text; next.size() > 1 && next.starts_with('"'))
      tensor.onnx_name = words_.take().text.substr(1, next.size() - 2);
    Declared& declared = is_input ? inputs_ : outputs_;
    if (!tensors_.emplace(name.text, Elements{is_input ? 'X' : 'Y', declared.size(), tensor.shape}).second)
      words_.fail(name, fmt::format("{} is already declared", quote(name.text)));
    for (std::size_t i = 0; i < tensor.size; ++i) declared.emplace(declared.size(), name);
    (is_input ? property_.input_tensors : property_.output_tensors).push_back(std::move(tensor));
  }

  /// A shape, or an index.
  std::vector<std::size_t> bracketed() {
    std::vector<std::size_t> numbers;
    words_.expect("[");
    while (!words_.accept("]")) {
      if (!numbers.empty()) words_.expect(",");
      const Word word = words_.take();
      const char* const last = word.text.data() + word.text.size();
      const auto [end, error] = std::from_chars(word.text.data(), last, numbers.emplace_back());
      if (error != std::errc() || end != last) words_.fail_at(word, "a whole number");
    }
    return numbers;
  }

  Linear element_of(const Word& name) {
    const Elements& tensor = tensors_.at(name.text);
    std::vector<std::size_t> index = words_.next().text == "[" ? bracketed() : std::vector<std::size_t>();
    if (tensor.shape.empty() && index == std::vector<std::size_t>{0}) index.clear();
    if (!std::ranges::equal(index, tensor.shape, std::less()))
      words_.fail(name, fmt::format("{} has the shape [{}], so it has no element [{}]", quote(name.text),
                                    fmt::join(tensor.shape, ", "), fmt::join(index, ", ")));
    std::size_t position = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) position = position * tensor.shape[axis] + index[axis];
    return Linear::of(fmt::format("{}_{}", tensor.letter, tensor.first + position));
  }

  void declare(const Word& name) {
    if (!tensors_.empty()) words_.fail(name, "a file that declares a network declares no other variable");
    std::size_t number = 0;
    const bool is_input = name.text.starts_with("X_");
    if (is_input || name.text.starts_with("Y_"))
      std::from_chars(name.text.data() + 2, name.text.data() + name.text.size(), number);
    if (name.text != fmt::format("{}_{}", is_input ? 'X' : 'Y', number))
      words_.fail_at(name, "an input such as X_0 or an output such as Y_0");
    if (const auto [first, is_new] = (is_input ? inputs_ : outputs_).emplace(number, name); !is_new)
      words_.fail(name, fmt::format("{} is already declared on line {}", name.text, first->second.line));
    if (names_.size() == limits::kColumns) words_.fail(name, fmt::format("more than {} variables", limits::kColumns));
    names_.insert(name.text);
  }

  [[nodiscard]] std::vector<std::size_t> lines_of(const Declared& declared, char letter) const {
    std::vector<std::size_t> lines;
    for (const auto& [number, name] : declared) {
      if (number != lines.size())
        words_.fail(name, fmt::format("{} is declared, but {}_{} is not", name.text, letter, lines.size()));
      lines.push_back(name.line);
    }
    return lines;
  }

  /// Takes the opening parenthesis, and gives the operator after it.
  Word open(std::size_t depth, std::string_view expected) {
    if (!words_.accept("(")) words_.fail_at(words_.next(), expected);
    if (depth > limits::kFormulaDepth)
      words_.fail(words_.next(), fmt::format("nested more than {} deep", limits::kFormulaDepth));
    return words_.take();
  }

  Formula formula(std::size_t depth) {
    static const std::map<std::string_view, Relation> kRelations{
        {"<", Relation::kLess},          {"<=", Relation::kLessEqual}, {">", Relation::kGreater},
        {">=", Relation::kGreaterEqual}, {"=", Relation::kEqual},      {"==", Relation::kEqual}};
    if (words_.next().text == "true" || words_.next().text == "false") return constant(words_.take().text == "true");
    const Word op = open(depth, "a formula in parentheses");
    if (kRelations.contains(op.text)) return chain(kRelations.at(op.text), depth);
    if (op.text == "!=") {
      const Linear left = term(depth + 1);
      const Formula equal = comparison({left, Relation::kEqual, term(depth + 1)});
      words_.expect(")");
      return negation(equal);
    }
    if (op.text != "and" && op.text != "or" && op.text != "not") words_.fail_at(op, "and, or, not or a comparison");
    std::vector<Formula> operands;
    do {
      Formula operand = formula(depth + 1);
      const bool is_merged = !operands.empty() && (op.text == "and" ? merge_bounds(operands.back(), operand)
                                                                    : merge_alternatives(operands.back(), operand));
      if (!is_merged) operands.push_back(std::move(operand));
    } while (op.text != "not" && words_.next().text != ")");
    words_.expect(")");
    if (op.text == "not") return negation(std::move(operands.front()));
    return op.text == "and" ? conjunction(std::move(operands)) : disjunction(std::move(operands));
  }

  Formula chain(Relation relation, std::size_t depth) {
    std::vector<Formula> links;
    Linear left = term(depth + 1);
    do {
      const Linear right = term(depth + 1);
      links.push_back(comparison({left, relation, right}));
      left = right;
    } while (!words_.accept(")"));
    return conjunction(std::move(links));
  }

  Linear term(std::size_t depth) {
    if (words_.next().text != "(") return operand(words_.take());
    const Word op = open(depth, "");
    if (op.text != "+" && op.text != "-" && op.text != "*" && op.text != "/") words_.fail_at(op, "+, -, * or /");
    Linear value = term(depth + 1);
    if (op.text == "-" && words_.next().text == ")") value = value.times(-1);
    while (!words_.accept(")")) {
      apply(op, value, term(depth + 1));
      const auto fits = [](const Term& each) { return each.coefficient.within_limits(); };
      if (!value.constant.within_limits() || !std::ranges::all_of(value.terms, fits))
        words_.fail(op, fmt::format("a number has more than {} digits", limits::kDigits));
    }
    return value;
  }

  void apply(const Word& op, Linear& left, const Linear& right) const {
    if (op.text == "+" || op.text == "-") return left.add(right, op.text == "+" ? 1 : -1);
    if (op.text == "/") {
      if (!right.terms.empty() || right.constant == 0) words_.fail(op, "a divisor must be a non-zero constant");
      left = left.times(1 / right.constant);
      return;
    }
    if (!left.terms.empty() && !right.terms.empty()) words_.fail(op, "a product of variables is not linear");
    left = right.terms.empty() ? left.times(right.constant) : right.times(left.constant);
  }

  Linear operand(const Word& word) {
    if (tensors_.contains(word.text)) return element_of(word);
    if (names_.contains(word.text)) return Linear::of(std::string(word.text));
    std::optional<Rational>& number = numbers_[word.text];
    try {
      if (!number) number = Rational::parse(word.text);
    } catch (const InputError& error) {
      words_.fail(word, error.what());
    }
    if (!number) words_.fail_at(word, "a number or a declared variable");
    return Linear::of(*number);
  }

  WordStream words_;
  Declared inputs_;
  Declared outputs_;
  std::set<std::string_view> names_;
  std::map<std::string_view, Elements> tensors_;
  /// Equal numbers share their storage.
  std::unordered_map<std::string_view, std::optional<Rational>> numbers_;
  std::vector<Formula> assertions_;
  bool has_named_output_ = false;
  std::optional<Word> query_end_;
  VnnLibProperty property_;
};

}  // namespace

bool is_vnnlib(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && (text[first] == '(' || text[first] == ';');
}

VnnLibProperty parse_vnnlib(std::string_view text, std::string_view file) { return VnnLibReader(text, file).read(); }

}  // namespace lpcheck
