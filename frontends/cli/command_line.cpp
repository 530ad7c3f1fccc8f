#include "frontends/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "frontends/cli/help.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

/// Put before an argument that starts with a minus but is no flag, such as the formula `-1 < x`, to get it past CLI11.
constexpr char kShield = '\x01';

bool looks_like_flag(const std::string& argument) {
  if (argument.starts_with("--")) return true;
  return argument.size() >= 2 && argument[0] == '-' && std::isalpha(static_cast<unsigned char>(argument[1])) != 0 &&
         argument.find_first_of("<>= ") == std::string::npos;
}

void declare(CLI::App& app, Option& option) {
  const auto set = [&option](const std::string& given) {
    option.assign(given.substr(given.starts_with(kShield) ? 1 : 0));
  };
  const std::string names = option.is_positional ? option.placeholder : join(flags_of(option), ",");
  const std::string help = option.help_with_default();
  if (option.type == Option::Type::kFlag) {
    app.add_flag_callback(
        names, [set] { set("true"); }, help);
    return;
  }
  const auto set_each = [set](const std::vector<std::string>& values) { std::ranges::for_each(values, set); };
  CLI::Option* declared = option.repeats ? app.add_option_function<std::vector<std::string>>(names, set_each, help)
                                         : app.add_option_function<std::string>(names, set, help);
  if (option.is_positional) {
    // A project's file may give the policy or the requirements.
    declared->required(option.name != "policy" && option.name != "spec")->option_text(" ");
    return;
  }
  // The job itself requires the others, since a configuration file may give them.
  declared->allow_extra_args(false)->option_text((option.choices.empty() || option.type == Option::Type::kEnvironment
                                                      ? option.placeholder
                                                      : join(option.choices, "|")) +
                                                 (option.need == Option::Need::kOptional ? "" : " (required)"));
}

/// The shell turns `--trace logs/*.csv` into one value and some stray arguments, which are traces too.
void accept_expanded_globs(CLI::App& app, Option& trace) {
  const auto add_all = [&app, &trace](const std::vector<std::string>& paths) {
    if (app.count("--trace") == 0)
      refuse("unexpected argument {}; a trace is given with --trace", quote(paths.front()));
    for (const std::string& path : paths) trace.assign(path);
  };
  app.add_option_function<std::vector<std::string>>("TRACE", add_all, "")->group("");
}

/// An example and the usual options come first, since most commands have dozens.
std::string command_help(const CLI::App& command, const Job& job) {
  constexpr std::size_t kFlagColumns = 34;
  CLI::Formatter formatter;
  formatter.column_width(kFlagColumns);
  std::vector<const CLI::Option*> others =
      command.get_options([](const CLI::Option* each) { return each->nonpositional(); });
  std::vector<const CLI::Option*> usual;
  for (const std::string& name : usual_options(job)) {
    usual.push_back(command.get_option("--" + name));
    std::erase(others, usual.back());
  }
  const Job::Description& about = job.description();
  std::string usage = "lpcheck " + about.name;
  for (const Option& option : job.options().all()) {
    if (option.is_positional) usage += ' ' + option.placeholder + (option.repeats ? "..." : "");
  }
  return fmt::format("{}\n\nExample: lpcheck {} {}\nUsage:   {} [OPTIONS]\n{}{}{}", about.summary, about.name,
                     about.example, usage, formatter.make_positionals(&command),
                     usual.empty() ? "" : formatter.make_group("Usual options", false, usual),
                     formatter.make_group(usual.empty() ? "Options" : "More options", false, others));
}

std::unique_ptr<CLI::App> parser_for(const Jobs& jobs) {
  auto app = std::make_unique<CLI::App>("", "lpcheck");
  app->set_version_flag("--version", "lpcheck " LPCHECK_VERSION);
  app->require_subcommand(1);
  app->formatter_fn([&jobs](const auto&... /*unused*/) { return general_help(jobs); });
  for (const auto& job : jobs) {
    CLI::App& command = *app->add_subcommand(job->description().name);
    command.formatter_fn([&job](const CLI::App* self, const auto&... /*unused*/) { return command_help(*self, *job); });
    for (Option& option : job->options().all()) declare(command, option);
    if (Option* trace = job->options().find("trace"); trace != nullptr && !trace->is_positional)
      accept_expanded_globs(command, *trace);
  }
  return app;
}

/// CLI11 would list every argument that it did not expect, where the first unknown flag and its nearest name say more.
/// And it takes whatever follows an option for its value, so an unset shell variable, as in `--proofs=$DIR`, would
/// swallow the next flag and leave a gate unchecked.
void check_flags(const Job& job, std::span<const std::string> arguments) {
  std::vector<std::string> known{"-h", "--help"};
  std::map<std::string, std::string> placeholders;
  for (const Option& option : job.options().all()) {
    for (const std::string& flag : flags_of(option)) {
      known.push_back(flag);
      if (option.type != Option::Type::kFlag) placeholders[flag] = option.placeholder;
    }
  }
  for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    const std::string name = arguments[i].substr(0, arguments[i].find('='));
    if (name.starts_with("--") && std::ranges::count(known, name) == 0)
      refuse("{} has no option {}{}", job.description().name, quote(name), suggestion(name, known));
    const bool flag_follows = i + 1 < arguments.size() && arguments[i + 1].starts_with("--");
    if (placeholders.contains(name) && (arguments[i] == name + '=' || (arguments[i] == name && flag_follows)))
      refuse("{} has no value; it takes {}", name, placeholders[name]);
  }
}

}  // namespace

std::vector<std::string> flags_of(const Option& option) {
  if (option.is_positional) return {};
  return option.name == "output" ? std::vector<std::string>{"-o", option.flag()} : std::vector{option.flag()};
}

Job* parse_command_line(std::span<const std::string> arguments, const Jobs& jobs) {
  Job* chosen = nullptr;
  std::vector<std::string> names;
  for (const auto& job : jobs) {
    names.push_back(job->description().name);
    if (names.back() == arguments.front()) chosen = job.get();
  }
  if (chosen != nullptr) {
    check_flags(*chosen, arguments);
  } else if (!arguments.front().starts_with('-')) {
    refuse("unknown command {}{}", quote(arguments.front()), suggestion(arguments.front(), names));
  }

  std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
  for (std::string& argument : reversed) {
    if ((argument.starts_with('-') && !looks_like_flag(argument)) || argument.starts_with('['))
      argument.insert(0, 1, kShield);
  }
  const std::unique_ptr<CLI::App> parser = parser_for(jobs);
  try {
    parser->parse(reversed);
  } catch (const CLI::Success& request) {
    parser->exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    std::string message = error.what();
    std::erase(message, kShield);
    refuse("{} (see lpcheck {}--help)", printable(message), chosen != nullptr ? arguments.front() + " " : "");
  }
  if (chosen == nullptr) refuse("the command comes first, as in lpcheck check PROGRAM");
  return chosen;
}

}  // namespace lpcheck::cli
