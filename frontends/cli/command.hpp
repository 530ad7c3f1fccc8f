#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontends/formats/onnx/binding.hpp"
#include "frontends/inputs/analysis.hpp"
#include "lib/interpret/extraction.hpp"

namespace lpcheck::cli {

/// One flag or argument, and where its value goes. Commands describe theirs with this, so that only one file pays
/// for compiling CLI11.
struct Option {
  using Setter = std::function<void(const std::string& value)>;
  enum class Count : std::uint8_t { kFlag, kOne, kRepeated, kList };

  /// As `--trace`, `-o,--output`, or `PROGRAM` for an argument.
  std::string names;
  std::string placeholder;
  std::string help;
  Count count = Count::kOne;
  Setter set;
  bool is_required = false;
  std::vector<std::string> choices;

  Option& required() {
    is_required = true;
    return *this;
  }
  Option& one_of(std::vector<std::string> values) {
    choices = std::move(values);
    return *this;
  }
};

/// A subcommand. An implementation adds its options in its constructor; run() finds them filled in.
class Command {
 public:
  Command(std::string name, std::string summary, std::string example,
          std::vector<std::string> formats = {"text", "json"});
  virtual ~Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  [[nodiscard]] virtual Status run() = 0;
  /// Whether it may write over a file that it has read.
  [[nodiscard]] virtual bool works_in_place() const { return false; }
  /// The time within which all of it must end, if its work is a verdict that may be left undecided.
  [[nodiscard]] virtual std::optional<double> time_limit() const { return std::nullopt; }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& summary() const { return summary_; }
  [[nodiscard]] const std::string& example() const { return example_; }
  [[nodiscard]] const std::list<Option>& options() const { return options_; }
  [[nodiscard]] const std::list<Option>& common_options() const { return common_options_; }
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] bool wants_json() const { return format_ == "json"; }

 protected:
  Option& add(std::string names, std::string placeholder, std::string help, Option::Setter set,
              Option::Count count = Option::Count::kOne);
  Option& flag(std::string names, bool& target, std::string help);

  /// For a string or a number, optional or not. A number is read strictly, and must be finite.
  template <typename T>
  Option& add(std::string names, std::string placeholder, T& target, std::string help) {
    const std::string shown = names.substr(names.rfind(',') + 1);
    return add(std::move(names), std::move(placeholder), std::move(help),
               [&target, shown](const std::string& text) { read(text, shown, target); });
  }

  /// `--trace`, which may repeat, and the options on how traces are read.
  Option& add_trace(TraceSource& source, std::string help);
  void add_reading_options(TraceSource& source);
  void add_tree_options(ExtractionOptions& options);
  void add_binding_options(BindingOptions& options);
  void add_timeout(std::optional<double>& timeout);
  void add_solver_options(SolverOptions& options);

  [[nodiscard]] const std::string& format() const { return format_; }

  static void read(const std::string& text, const std::string& option, std::string& target);
  static void read(const std::string& text, const std::string& option, double& target);
  static void read(const std::string& text, const std::string& option, std::uint64_t& target);
  static void read(const std::string& text, const std::string& option, int& target);
  /// Separated by commas.
  template <typename T>
  static void read(const std::string& text, const std::string& option, std::vector<T>& target) {
    target.clear();
    for (const std::string& part : list_items(text)) read(part, option, target.emplace_back());
  }
  template <typename T>
  static void read(const std::string& text, const std::string& option, std::optional<T>& target) {
    read(text, option, target.emplace());
  }

 private:
  static std::vector<std::string> list_items(const std::string& text);

  std::string name_;
  std::string summary_;
  std::string example_;
  std::list<Option> options_;
  std::list<Option> common_options_;
  std::string format_ = "text";
  std::uint64_t threads_ = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;
void add_extraction_commands(Commands& commands);
void add_checking_commands(Commands& commands);
void add_certify_command(Commands& commands);
void add_program_commands(Commands& commands);
void add_policy_commands(Commands& commands);
void add_training_commands(Commands& commands);
/// It describes all the commands, so they must outlive it.
void add_completion_command(Commands& commands);

/// Results go to standard output. A failure to write them is an InputError, so that it cannot end in a pass.
void emit(std::string_view text);
/// To standard error.
void tell(std::string_view text);
void warn(const std::vector<std::string>& warnings);
/// Whether standard output is a terminal that wants colour.
bool use_colour();

}  // namespace lpcheck::cli
