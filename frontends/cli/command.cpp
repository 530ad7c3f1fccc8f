#include "frontends/cli/command.hpp"

#include <unistd.h>

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "frontends/cli/watchdog.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {

Command::Command(std::string name, std::string summary, std::string example, std::vector<std::string> formats)
    : name_(std::move(name)), summary_(std::move(summary)), example_(std::move(example)) {
  add("--format", "FORMAT", format_, "How to print the result").one_of(std::move(formats));
  add("--threads", "N", threads_, "Use at most N threads; results do not depend on it (default: all cores)");
  common_options_.swap(options_);
}

Option& Command::add(std::string names, std::string placeholder, std::string help, Option::Setter set,
                     Option::Count count) {
  return options_.emplace_back(
      Option{std::move(names), std::move(placeholder), std::move(help), count, std::move(set)});
}

Option& Command::flag(std::string names, bool& target, std::string help) {
  return add(
      std::move(names), "", std::move(help), [&target](const std::string& /*value*/) { target = true; },
      Option::Count::kFlag);
}

Option& Command::add_trace(TraceSource& source, std::string help) {
  Option& trace = add(
      "--trace", "TRACE", std::move(help) + "; several files or a glob are one trace, - is standard input",
      [&source](const std::string& path) { source.files.paths.push_back(path); }, Option::Count::kRepeated);
  add_reading_options(source);
  return trace;
}

void Command::add_reading_options(TraceSource& source) {
  add("--where", "FORMULA", source.where, "Use only the steps that satisfy this, such as 'step >= 50'");
  flag("--drop-missing", source.files.drop_missing, "Leave out rows with an empty or NaN cell in a used column");
  add("--decimal", "MARK", "The trace's decimal mark, where cells such as 1,234 are ambiguous",
      [&source](const std::string& mark) { source.files.decimal_mark = mark == "comma" ? ',' : '.'; })
      .one_of({"point", "comma"});
}

void Command::add_tree_options(ExtractionOptions& options) {
  add("--max-depth", "N", options.tree.max_depth, "The most predicates in a rule (default 3)");
  add("--min-leaf", "FRACTION", options.tree.min_leaf, "The least share of steps in a rule (default 0.1)");
  add("--ccp-alpha", "A", options.tree.alpha, "Prune splits that explain less variance than this (default 0.003)");
  flag("--relative-alpha", options.relative_alpha, "Take --ccp-alpha as a share of each neuron's variance");
}

void Command::add_binding_options(BindingOptions& options) {
  add("--layer", "TENSOR", options.layer,
      "The layer to interpret (default: the last hidden one on the way to the action)");
  add("--action", "TENSOR", options.action,
      "The ONNX tensor that is the action; also 'TENSOR[0:3]' or 'argmax(TENSOR)'");
  add("--action-scale", "LOW:HIGH", options.action_scale, "What an output of -1 to 1 stands for, such as -2:2");
  add("--inputs", "NAMES", options.inputs,
      "The ONNX inputs in the order of the states (default: by name, or the model's order)");
  add("--memory", "IN=OUT,...", options.memory, "Which ONNX outputs feed which inputs at the next step, or none");
  flag("--no-batch", options.no_batch, "Take the inputs' fixed first dimension as part of one observation");
}

void Command::add_timeout(std::optional<double>& timeout) {
  add("--timeout", "SECONDS", timeout, "The solver's budget in all; past it, answers are unknown (default: none)");
}

void Command::add_solver_options(SolverOptions& options) {
  add_timeout(options.timeout);
  add("--engine", "ENGINE", "z3 sends every pair and joint program to Z3: slower, with the same answers",
      [&options](const std::string& engine) { options.engine = engine == "z3" ? Engine::kZ3 : Engine::kAuto; })
      .one_of({"auto", "z3"});
}

void Command::read(const std::string& text, const std::string& /*option*/, std::string& target) { target = text; }

void Command::read(const std::string& text, const std::string& option, double& target) {
  const std::string_view number =
      std::string_view(text).substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), target);
  if (error != std::errc() || end != number.data() + number.size() || !std::isfinite(target)) {
    refuse("{}: expected a number such as 0.25, found {}", option, quote(text));
  }
}

void Command::read(const std::string& text, const std::string& option, std::uint64_t& target) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), target);
  if (error == std::errc() && end == text.data() + text.size()) return;
  // Counts of steps are often written as 1e6.
  double value = -1;
  const bool whole_text =
      std::from_chars(text.data(), text.data() + text.size(), value).ptr == text.data() + text.size();
  if (!whole_text || !(value >= 0 && value < 0x1p53) || value != std::floor(value)) {
    refuse("{}: expected a whole number, 0 or more, found {}", option, quote(text));
  }
  target = static_cast<std::uint64_t>(value);
}

void Command::read(const std::string& text, const std::string& option, int& target) {
  std::uint64_t count = 0;
  read(text, option, count);
  target = static_cast<int>(std::min<std::uint64_t>(count, std::numeric_limits<int>::max()));
}

std::vector<std::string> Command::list_items(const std::string& text) {
  std::vector<std::string> items = split(text, ',');
  for (std::string& item : items) item = std::string(trim(item));
  return items;
}

void emit(std::string_view text) {
  Watchdog::call_off();
  ReadFiles::protect_from("-");
  write_fully(STDOUT_FILENO, text, "standard output");
}

void tell(std::string_view text) { std::ignore = std::fwrite(text.data(), 1, text.size(), stderr); }

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) tell("lpcheck: warning: " + warning + '\n');
}

bool use_colour() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

}  // namespace lpcheck::cli
