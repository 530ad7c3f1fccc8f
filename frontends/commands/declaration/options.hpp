#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontends/binding/network_problem.hpp"
#include "lib/env/environment.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

/// An option's value: text as on the command line, or an input that a caller of the library already holds.
using Argument = std::variant<std::string, ProgramFile, TraceSource, NetworkRequest, Task>;

class Options;

/// One option of a job. Its flag, Python keyword, configuration key, help and completion all follow from this.
struct Option {
  /// What Python and configuration files take for it.
  enum class Type : std::uint8_t {
    kFlag,
    kCount,
    kNumber,
    kText,
    kList,     ///< separated by commas
    kMapping,  ///< NAME=VALUE, separated by commas
    kRanges,   ///< LOW:HIGH, separated by commas
    kPath,     ///< of a file to read
    kOutput,   ///< the path of a file or folder to write
    kProgram,
    kTrace,
    kPolicy,
    kProgramOrPolicy,
    kAnyFile,      ///< a trace, a program or a policy
    kEnvironment,  ///< its choices are only the bundled ones
  };
  enum class Need : std::uint8_t { kOptional, kOnCommandLine, kAlways };
  /// What it is about, where several options are treated alike.
  enum class Group : std::uint8_t { kOther, kBinding, kReading, kGate, kTrees, kCalibration };
  /// Of the options that are set so far. A project's policy and its source of steps are set before its other keys.
  using Condition = bool (*)(const Options& options);

  /// As a flag, without its dashes in front.
  std::string name;
  /// What stands for its value in help.
  std::string placeholder;
  std::string help;
  Type type = Type::kText;
  std::function<void(const Argument& value)> set;
  /// Its member's first value. Nothing if that is none, or depends on other options.
  std::optional<std::string> default_value;
  Need need = Need::kOptional;
  bool is_positional = false;
  bool repeats = false;
  std::vector<std::string> choices;
  Group group = Group::kOther;
  /// The key of a project's file that supplies it, if one does, and when. Null means always.
  std::string project_key;
  Condition takes_project_key = nullptr;

  /// What was given for it, in so far as that is text.
  std::vector<std::string> texts;
  bool is_given = false;
  /// Its line in the configuration file, if it came from there.
  std::optional<std::size_t> config_line;

  Option& required(Need when = Need::kAlways);
  /// On the command line it is then an argument without a flag, and required.
  Option& positional();
  Option& repeated();
  Option& as(Type other);
  /// By default, the key is its own name.
  Option& from_project(Condition when = nullptr, const std::string& key = "");
  Option& one_of(std::vector<std::string> values);

  /// As `--trace`, or `PROGRAM` for an argument.
  [[nodiscard]] std::string flag() const { return is_positional ? placeholder : "--" + name; }
  [[nodiscard]] std::string help_with_default() const;
  [[nodiscard]] bool names_an_input() const;
  /// Whether that value starts with a path, which a configuration file gives from its own folder.
  [[nodiscard]] bool is_path(const std::string& text) const;
  [[nodiscard]] bool is_from_caller() const { return is_given && !config_line; }
  /// Checks the value and stores it in the job.
  void assign(const Argument& value);
};

/// Each reads a value strictly. `flag` names it in errors.
void read_value(const std::string& text, const std::string& flag, std::string& target);
void read_value(const std::string& text, const std::string& flag, bool& target);
void read_value(const std::string& text, const std::string& flag, double& target);
void read_value(const std::string& text, const std::string& flag, std::uint64_t& target);
void read_value(const std::string& text, const std::string& flag, int& target);

template <typename T>
void read_value(const std::string& text, const std::string& flag, std::vector<T>& target) {
  target.clear();
  for (const std::string& item : split_list(text)) read_value(item, flag, target.emplace_back());
}

template <typename T>
void read_value(const std::string& text, const std::string& flag, std::optional<T>& target) {
  read_value(text, flag, target.emplace());
}

/// A job's options, in the order of its help.
class Options {
 public:
  /// Ties an option to a member, whose type decides how it is read and whose present value is its default.
  template <typename T>
  Option& add(const std::string& name, const std::string& placeholder, T& member, const std::string& help) {
    Option& option = add_text(name, placeholder, help,
                              [&member, name](const std::string& text) { read_value(text, "--" + name, member); });
    option.type = type_of(member);
    option.default_value = default_of(member);
    return option;
  }
  Option& flag(const std::string& name, bool& member, const std::string& help) { return add(name, "", member, help); }
  /// For one that no member holds as it is written.
  Option& add_text(const std::string& name, std::string placeholder, std::string help,
                   const std::function<void(const std::string& text)>& set);
  /// Puts that option, and all that were added after it, in a group.
  void group_from(std::string_view first, Option::Group group);
  /// Has a project supply each option of a group.
  void from_project(Option::Group group, Option::Condition when = nullptr);
  Option& add(Option option) { return options_.emplace_back(std::move(option)); }

  [[nodiscard]] std::list<Option>& all() { return options_; }
  [[nodiscard]] const std::list<Option>& all() const { return options_; }
  [[nodiscard]] std::vector<std::string> names() const;
  /// Null if there is none.
  [[nodiscard]] Option* find(std::string_view name);
  [[nodiscard]] bool is_given(std::string_view name) const;

 private:
  template <typename T>
  static Option::Type type_of(const T& /*member*/) {
    if constexpr (std::is_same_v<T, bool>) return Option::Type::kFlag;
    if constexpr (std::is_integral_v<T>) return Option::Type::kCount;
    return std::is_floating_point_v<T> ? Option::Type::kNumber : Option::Type::kText;
  }
  template <typename T>
  static Option::Type type_of(const std::optional<T>& /*member*/) {
    return type_of(T());
  }
  template <typename T>
  static Option::Type type_of(const std::vector<T>& /*member*/) {
    return Option::Type::kList;
  }

  template <typename T>
  static std::optional<std::string> default_of(const T& member) {
    const std::string text = fmt::format("{}", member);
    return text.empty() || std::is_same_v<T, bool> ? std::nullopt : std::optional(text);
  }
  template <typename T>
  static std::optional<std::string> default_of(const std::optional<T>& /*member*/) {
    return std::nullopt;
  }
  template <typename T>
  static std::optional<std::string> default_of(const std::vector<T>& member) {
    return member.empty() ? std::nullopt : std::optional(fmt::format("{}", fmt::join(member, ",")));
  }

  /// A list, so that references to its elements stay valid.
  std::list<Option> options_;
};

}  // namespace lpcheck
