#include "frontends/cli/run.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>

#include "frontends/cli/command.hpp"
#include "frontends/cli/watchdog.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

constexpr int kBadInput = 2;
/// Put before an argument that starts with a minus but is no flag, such as the formula `-1 < x`, to get it past CLI11.
constexpr char kShield = '\x01';

int exit_code(Status status) { return status == Status::kPass ? 0 : status == Status::kFail ? 1 : 3; }

bool looks_like_flag(const std::string& argument) {
  if (argument.starts_with("--")) return true;
  return argument.size() >= 2 && argument[0] == '-' && std::isalpha(static_cast<unsigned char>(argument[1])) != 0 &&
         argument.find_first_of("<>= ") == std::string::npos;
}

void declare(CLI::App& app, const Option& option) {
  const auto set = [&option](const std::string& given) {
    const std::string value = given.substr(given.starts_with(kShield) ? 1 : 0);
    if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
      refuse("{}: expected one of {}, found {}", option.names, join(option.choices, ", "), quote(value));
    }
    option.set(value);
  };
  CLI::Option* declared = nullptr;
  if (option.count == Option::Count::kFlag) {
    declared = app.add_flag_callback(
        option.names, [&option] { option.set(""); }, option.help);
  } else if (option.count == Option::Count::kOne) {
    declared = app.add_option_function<std::string>(option.names, set, option.help);
  } else {
    declared = app.add_option_function<std::vector<std::string>>(
        option.names, [set](const std::vector<std::string>& values) { std::ranges::for_each(values, set); },
        option.help);
    if (option.count == Option::Count::kRepeated) declared->allow_extra_args(false);
  }
  declared->required(option.is_required);
  if (option.count != Option::Count::kFlag) {
    const std::string value = option.choices.empty() ? option.placeholder : join(option.choices, "|");
    declared->option_text(option.names.starts_with('-') ? value + (option.is_required ? " (required)" : "") : " ");
  }
}

/// The shell turns `--trace logs/*.csv` into one value and some stray arguments, which are traces too.
void accept_expanded_globs(CLI::App& app, const Command& command) {
  const auto trace = std::ranges::find(command.options(), "--trace", &Option::names);
  if (trace == command.options().end()) return;
  const auto add_all = [&app, &option = *trace](const std::vector<std::string>& paths) {
    if (app.count("--trace") == 0)
      refuse("unexpected argument {}; a trace is given with --trace", quote(paths.front()));
    std::ranges::for_each(paths, option.set);
  };
  app.add_option_function<std::vector<std::string>>("TRACE", add_all, "")->group("");
}

/// CLI11 would list every argument that it did not expect; the first unknown flag and its nearest name say more.
void reject_unknown_flags(const Command& command, std::span<const std::string> arguments) {
  std::vector<std::string> known{"-h", "--help"};
  for (const auto* options : {&command.options(), &command.common_options()}) {
    for (const Option& option : *options) {
      if (option.names.starts_with('-')) std::ranges::copy(split(option.names, ','), std::back_inserter(known));
    }
  }
  for (const std::string& argument : arguments) {
    if (argument == "--") return;
    const std::string name = argument.substr(0, argument.find('='));
    if (argument.starts_with("--") && std::ranges::count(known, name) == 0) {
      refuse("{} has no option {}{}", command.name(), quote(name), suggestion(name, known));
    }
  }
}

/// CLI11 takes whatever follows an option for its value. An unset shell variable, as in `--proofs=$DIR`, would then
/// swallow the next flag, and a gate would go unchecked.
void reject_missing_values(const Command& command, std::span<const std::string> arguments) {
  for (const auto* options : {&command.options(), &command.common_options()}) {
    for (const Option& option : *options) {
      if (option.count == Option::Count::kFlag || !option.names.starts_with('-')) continue;
      for (const std::string& name : split(option.names, ',')) {
        for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
          const bool flag_follows = i + 1 < arguments.size() && arguments[i + 1].starts_with("--");
          if (arguments[i] == name + '=' || (arguments[i] == name && flag_follows))
            refuse("{} has no value; it takes {}", name, option.placeholder);
        }
      }
    }
  }
}

int dispatch(std::span<const std::string> arguments) {
  Commands commands;
  add_extraction_commands(commands);
  add_checking_commands(commands);
  add_certify_command(commands);
  add_program_commands(commands);
  add_policy_commands(commands);
  add_training_commands(commands);
  add_completion_command(commands);

  CLI::App app("Extracts the logic inside a neural control policy and checks it with Z3.", "lpcheck");
  app.set_version_flag("--version", "lpcheck " LPCHECK_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit codes: 0 all holds, 1 a finding or a missed gate, 2 bad usage or input, 3 undecided within the budget.\n"
      "lpcheck COMMAND --help shows a command's options.");
  app.get_formatter()->column_width(34);
  std::vector<std::string> names;
  for (const auto& command : commands) {
    names.push_back(command->name());
    CLI::App& sub = *app.add_subcommand(command->name(), command->summary());
    sub.footer("Example: lpcheck " + command->name() + " " + command->example());
    for (const auto* options : {&command->options(), &command->common_options()}) {
      for (const Option& option : *options) declare(sub, option);
    }
    accept_expanded_globs(sub, *command);
  }
  if (arguments.empty()) {
    tell(app.help());
    return kBadInput;
  }
  const auto chosen = std::ranges::find(commands, arguments.front(), &Command::name);
  if (chosen != commands.end()) {
    reject_unknown_flags(**chosen, arguments);
    reject_missing_values(**chosen, arguments);
  } else if (!arguments.front().starts_with('-')) {
    refuse("unknown command {}{}", quote(arguments.front()), suggestion(arguments.front(), names));
  }

  std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
  for (std::string& argument : reversed) {
    if ((argument.starts_with('-') && !looks_like_flag(argument)) || argument.starts_with('['))
      argument.insert(0, 1, kShield);
  }
  try {
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::string message = error.what();
    std::erase(message, kShield);
    refuse("{} (see lpcheck {}--help)", printable(message), chosen != commands.end() ? (*chosen)->name() + " " : "");
  }
  if (chosen == commands.end()) refuse("the command comes first, as in lpcheck check PROGRAM");
  const ThreadLimit limit((*chosen)->threads());
  std::optional<ReadFiles> inputs;
  if (!(*chosen)->works_in_place()) inputs.emplace();
  const Watchdog watchdog((*chosen)->time_limit(), (*chosen)->wants_json());
  return exit_code((*chosen)->run());
}

}  // namespace

int run(std::span<const std::string> arguments) {
  // A closed pipe or a full quota then fails the write, which is reported like any other failure.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch(arguments);
  } catch (const SelfCheckError& error) {
    tell(fmt::format("lpcheck: {}. This is a fault in lpcheck; no verdict is given.\n", error.what()));
  } catch (const std::bad_alloc&) {
    tell("lpcheck: error: out of memory\n");
  } catch (const std::exception& error) {
    tell(fmt::format("lpcheck: error: {}\n", error.what()));
  }
  return kBadInput;
}

}  // namespace lpcheck::cli
