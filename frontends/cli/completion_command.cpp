#include <fmt/core.h>

#include "frontends/cli/command.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

std::vector<const Option*> flags_of(const Command& command) {
  std::vector<const Option*> flags;
  for (const auto* options : {&command.options(), &command.common_options()}) {
    for (const Option& option : *options) flags.push_back(&option);
  }
  return flags;
}

/// With no words to offer, bash falls back on the names of files.
std::string bash_completion(const Commands& commands) {
  std::vector<std::string> names;
  std::string flags;
  std::string values;
  for (const auto& command : commands) {
    names.push_back(command->name());
    std::string own = "--help";
    for (const Option* option : flags_of(*command)) {
      const bool is_flag = option->names.starts_with('-');
      if (is_flag) own += ' ' + join(split(option->names, ','), " ");
      if (option->choices.empty()) continue;
      values += fmt::format("      \"{} {}\") words=\"{}\" ;;\n", command->name(),
                            is_flag ? option->names : command->name(), join(option->choices, " "));
    }
    flags += fmt::format("      {}) words=\"{}\" ;;\n", command->name(), own);
  }
  return fmt::format(R"script(_lpcheck() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words="{} --help --version"
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}    esac
  fi
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _lpcheck lpcheck
)script",
                     join(names, " "), flags, values);
}

std::string fish_text(std::string_view text) {
  std::string escaped = "'";
  for (const char c : text) escaped += c == '\'' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return escaped + '\'';
}

std::string fish_completion(const Commands& commands) {
  std::string script;
  for (const auto& command : commands) {
    script += fmt::format("complete -c lpcheck -f -n __fish_use_subcommand -a {} -d {}\n", command->name(),
                          fish_text(command->summary()));
    for (const Option* option : flags_of(*command)) {
      std::string line;
      for (const std::string& name : split(option->names, ',')) {
        if (name.starts_with('-')) line += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!line.empty() && option->count != Option::Count::kFlag) line += " -r";
      if (!option->choices.empty()) line += " -f -a " + fish_text(join(option->choices, " "));
      if (line.empty()) continue;
      script += fmt::format("complete -c lpcheck -n '__fish_seen_subcommand_from {}'{} -d {}\n", command->name(), line,
                            fish_text(option->help));
    }
  }
  return script;
}

class CompletionCommand : public Command {
 public:
  explicit CompletionCommand(const Commands& commands)
      : Command("completion", "Print a script that completes lpcheck's commands in a shell", "bash > ~/.lpcheck.bash",
                {"text"}),
        commands_(commands) {
    add("SHELL", "SHELL", shell_, "bash, zsh or fish").one_of({"bash", "zsh", "fish"}).required();
  }

  Status run() override {
    if (shell_ == "zsh")
      emit("autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n");
    emit(shell_ == "fish" ? fish_completion(commands_) : bash_completion(commands_));
    return Status::kPass;
  }

 private:
  const Commands& commands_;
  std::string shell_;
};

}  // namespace

void add_completion_command(Commands& commands) { commands.push_back(std::make_unique<CompletionCommand>(commands)); }

}  // namespace lpcheck::cli
