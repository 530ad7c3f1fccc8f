#include "frontends/cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

struct CommandGroup {
  std::string question;
  std::vector<std::string> commands;
};

/// Any other command stands under "More".
const std::vector<CommandGroup> kCommandGroups{
    {"Is this policy as good as the one that we shipped?", {"inspect", "init", "run", "accept"}},
    {"What do its neurons mean, do they agree, and which states satisfy a rule?", {"extract", "check", "query"}},
    {"Does it meet my requirements? If not, mend it or replace it with rules.", {"verify", "repair", "distill"}},
    {"What changed in the policy? Has the robot changed?", {"diff", "monitor"}},
};

/// Beyond those that a command requires or that its example uses.
const std::map<std::string, std::vector<std::string>> kUsualOptions{
    {"inspect", {"verbose", "format"}},
    {"init", {"state", "env", "requirements", "ci"}},
    {"accept", {"trace", "state", "env", "accepted"}},
    {"run", {"state", "env", "requirements", "coverage", "min-return"}},
    {"extract", {"coverage", "max-depth", "where"}},
    {"check", {"min-containment", "min-return", "where", "format"}},
    {"query", {"implies", "trace", "policy", "box"}},
    {"verify", {"trace", "box", "env", "timeout", "runs", "envelope"}},
    {"repair", {"trace", "shield", "min-return"}},
    {"distill", {"trace", "min-return"}},
    {"diff", {"box", "state"}},
    {"monitor", {"false-alarms-per-hour", "period", "max-return-loss", "output", "scores"}},
    {"sweep", {"alphas", "leaves"}},
    {"metrics", {"where", "episodes"}},
    {"report", {"policy", "max-conflict-rate"}},
    {"certify", {"trace", "gap"}},
    {"explain", {"at", "trace", "policy", "resolve"}},
    {"record", {"episodes", "trace", "layer", "list-layers"}},
    {"ablate", {"trace", "neurons"}},
    {"train", {"steps", "seed", "resume"}},
    {"study", {"archs", "seeds", "steps"}},
};

}  // namespace

std::string general_help(const Jobs& jobs) {
  std::map<std::string, std::string> unlisted;
  for (const auto& job : jobs) {
    const Job::Description& about = job->description();
    unlisted[about.name] = fmt::format("  {:<12}{}\n", about.name, about.summary);
  }
  std::string text =
      "Checks the neural policy that controls a robot.\n"
      "Usage: lpcheck COMMAND [OPTIONS]\n";
  const auto list = [&](const std::string& name) {
    if (const auto line = unlisted.extract(name)) text += line.mapped();
  };
  for (const CommandGroup& group : kCommandGroups) {
    text += '\n' + group.question + '\n';
    std::ranges::for_each(group.commands, list);
  }
  text += "\nMore\n";
  for (const auto& job : jobs) list(job->description().name);
  return text +
         "\nExit codes: 0 pass, 1 fail, 2 bad usage or input, 3 undecided.\n"
         "lpcheck COMMAND --help shows a command's options, and lpcheck --version the version.\n";
}

std::vector<std::string> usual_options(const Job& job) {
  const Job::Description& about = job.description();
  std::set<std::string> example;
  for (const auto& word : split(about.example, ' ')) example.emplace(word);
  std::vector<std::string> names;
  for (const Option& option : job.options().all()) {
    const bool is_shown =
        std::ranges::any_of(flags_of(option), [&](const auto& flag) { return example.contains(flag); });
    if (is_shown || (option.need != Option::Need::kOptional && !option.is_positional)) names.push_back(option.name);
  }
  if (!kUsualOptions.contains(about.name)) return names;
  for (const std::string& name : kUsualOptions.at(about.name)) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

}  // namespace lpcheck::cli
