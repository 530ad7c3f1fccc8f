#include "frontends/commands/declaration/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool takes_input(Option::Type type, const Argument& value) {
  using enum Option::Type;
  if (std::holds_alternative<Task>(value)) return type == kEnvironment;
  if (type == kAnyFile) return true;
  if (std::holds_alternative<TraceSource>(value)) return type == kTrace;
  if (type == kEnvironment) return std::holds_alternative<ProgramFile>(value);
  return type == kProgramOrPolicy || type == (std::holds_alternative<ProgramFile>(value) ? kProgram : kPolicy);
}

}  // namespace

Option& Option::required(Need when) {
  need = when;
  return *this;
}

Option& Option::positional() {
  is_positional = true;
  return required();
}

Option& Option::repeated() {
  repeats = true;
  return *this;
}

Option& Option::as(Type other) {
  type = other;
  return *this;
}

Option& Option::one_of(std::vector<std::string> values) {
  choices = std::move(values);
  return *this;
}

std::string Option::help_with_default() const {
  return default_value ? fmt::format("{} (default {})", help, *default_value) : help;
}

bool Option::names_an_input() const {
  return type == Type::kPath || type == Type::kProgram || type == Type::kTrace || type == Type::kPolicy ||
         type == Type::kProgramOrPolicy || type == Type::kAnyFile;
}

bool Option::is_path(const std::string& text) const {
  if (type == Type::kEnvironment) return is_program_path(text) || text.find(".py:") != std::string::npos;
  return names_an_input() || type == Type::kOutput;
}

void Option::assign(const Argument& value) {
  if (is_given && !repeats) refuse("{} is given twice", flag());
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (!choices.empty() && type != Type::kEnvironment && std::ranges::count(choices, *text) == 0)
      refuse("{}: expected one of {}, found {}", flag(), join(choices, ", "), quote(*text));
    if (text->empty() && (names_an_input() || type == Type::kOutput)) refuse("{}: the path is empty", flag());
    texts.push_back(*text);
  } else if (!takes_input(type, value)) {
    refuse("{} does not take such an input", flag());
  }
  set(value);
  is_given = true;
}

void read_value(const std::string& text, const std::string& /*flag*/, std::string& target) { target = text; }

void read_value(const std::string& text, const std::string& flag, bool& target) {
  if (text != "true" && text != "false") refuse("{}: expected true or false, found {}", flag, quote(text));
  target = text == "true";
}

void read_value(const std::string& text, const std::string& flag, double& target) {
  const std::string_view number =
      std::string_view(text).substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), target);
  if (error != std::errc() || end != number.data() + number.size() || !std::isfinite(target))
    refuse("{}: expected a number such as 0.25, found {}", flag, quote(text));
}

void read_value(const std::string& text, const std::string& flag, std::uint64_t& target) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), target);
  if (error == std::errc() && end == text.data() + text.size()) return;
  // Counts of steps are often written as 1e6.
  double value = -1;
  const bool whole_text =
      std::from_chars(text.data(), text.data() + text.size(), value).ptr == text.data() + text.size();
  if (!whole_text || !(value >= 0 && value < 0x1p53) || value != std::floor(value))
    refuse("{}: expected a whole number, 0 or more, found {}", flag, quote(text));
  target = static_cast<std::uint64_t>(value);
}

void read_value(const std::string& text, const std::string& flag, int& target) {
  std::uint64_t count = 0;
  read_value(text, flag, count);
  target = static_cast<int>(std::min<std::uint64_t>(count, std::numeric_limits<int>::max()));
}

Option& Options::add_text(const std::string& name, std::string placeholder, std::string help,
                          const std::function<void(const std::string& text)>& set) {
  return add({name, std::move(placeholder), std::move(help), Option::Type::kText,
              [set](const Argument& value) { set(std::get<std::string>(value)); }});
}

std::vector<std::string> Options::names() const {
  std::vector<std::string> known;
  for (const Option& option : options_) known.push_back(option.name);
  return known;
}

Option* Options::find(std::string_view name) {
  const auto found = std::ranges::find(options_, name, &Option::name);
  return found == options_.end() ? nullptr : &*found;
}

bool Options::is_given(std::string_view name) const {
  return std::ranges::any_of(options_, [&](const Option& option) { return option.name == name && option.is_given; });
}

Option& Option::from_project(Condition when, const std::string& key) {
  project_key = key.empty() ? name : key;
  takes_project_key = when;
  return *this;
}

void Options::group_from(std::string_view first, Option::Group group) {
  for (auto option = std::ranges::find(options_, first, &Option::name); option != options_.end(); ++option)
    option->group = group;
}

void Options::from_project(Option::Group group, Option::Condition when) {
  for (Option& option : options_) {
    if (option.group == group) option.from_project(when);
  }
}

}  // namespace lpcheck
