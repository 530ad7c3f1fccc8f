#include "frontends/cli/completion.hpp"

#include <fmt/format.h>

#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

/// With no words to offer, bash falls back on the names of files.
std::string bash_completion(const Jobs& commands) {
  std::vector<std::string> names;
  std::string flags;
  std::string values;
  for (const auto& command : commands) {
    names.push_back(command->description().name);
    std::string own = "--help";
    for (const Option& option : command->options().all()) {
      const bool is_flag = !option.is_positional;
      if (is_flag) own += ' ' + join(flags_of(option), " ");
      if (option.choices.empty()) continue;
      values += fmt::format("      \"{} {}\") words=\"{}\" ;;\n", command->description().name,
                            is_flag ? option.flag() : command->description().name, join(option.choices, " "));
    }
    flags += fmt::format("      {}) words=\"{}\" ;;\n", command->description().name, own);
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

std::string fish_completion(const Jobs& commands) {
  std::string script;
  for (const auto& command : commands) {
    script += fmt::format("complete -c lpcheck -f -n __fish_use_subcommand -a {} -d {}\n", command->description().name,
                          fish_text(command->description().summary));
    for (const Option& option : command->options().all()) {
      std::string line;
      for (const std::string& name : flags_of(option)) {
        line += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!line.empty() && option.type != Option::Type::kFlag) line += " -r";
      if (!option.choices.empty())
        line += (option.type == Option::Type::kEnvironment ? " -a " : " -f -a ") + fish_text(join(option.choices, " "));
      if (line.empty()) continue;
      script += fmt::format("complete -c lpcheck -n '__fish_seen_subcommand_from {}'{} -d {}\n",
                            command->description().name, line, fish_text(option.help_with_default()));
    }
  }
  return script;
}

class CompletionJob : public Job {
 public:
  explicit CompletionJob(const Jobs& jobs)
      : Job({"completion",
             "Print a script that completes lpcheck's commands in a shell",
             "bash > ~/.lpcheck.bash",
             {"text"}}),
        jobs_(jobs) {
    options().add("shell", "SHELL", shell_, "bash, zsh or fish").one_of({"bash", "zsh", "fish"}).positional();
  }

 private:
  JobResult run(const Console& /*console*/) override {
    std::string script = shell_ == "fish" ? fish_completion(jobs_) : bash_completion(jobs_);
    if (shell_ == "zsh")
      script.insert(0, "autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n");
    return {{.status = Status::kPass, .judges = false, .text = [script](TextStyle /*style*/) { return script; }}};
  }

  const Jobs& jobs_;
  std::string shell_;
};

}  // namespace

std::unique_ptr<Job> completion_job(const Jobs& jobs) {
  auto job = std::make_unique<CompletionJob>(jobs);
  job->add_common_options();
  return job;
}

}  // namespace lpcheck::cli
