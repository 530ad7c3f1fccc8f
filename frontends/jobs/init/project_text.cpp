#include "frontends/jobs/init/project_text.hpp"

#include <algorithm>
#include <numeric>

#include "frontends/inputs/logs/held_out.hpp"
#include "frontends/jobs/declaration/project.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

/// JSON's escapes are TOML's too.
std::string toml_string(const std::string& text) {
  if (!is_utf8(text)) refuse("{} is not UTF-8, so {} cannot hold it", quote(text), kProjectFile);
  return quote(text);
}

std::string toml_array(const std::vector<std::string>& items) {
  constexpr std::size_t kLineWidth = 110;
  std::vector<std::string> lines(1);
  for (const std::string& item : items) {
    if (lines.back().size() + item.size() > kLineWidth) lines.emplace_back();
    lines.back() += ' ' + toml_string(item) + ',';
  }
  if (lines.size() > 1) return "[\n " + join(lines, "\n ") + "\n]";
  return '[' + lines.front().substr(1, lines.front().size() - 2) + ']';
}

std::string setting_line(const Option& option) {
  const bool is_bare = option.type == Option::Type::kFlag || option.type == Option::Type::kNumber;
  return fmt::format("{} = {}\n", option.name,
                     option.texts.size() > 1 ? toml_array(option.texts)
                     : is_bare               ? option.texts.front()
                                             : toml_string(option.texts.front()));
}

std::string states_text(const BoundInputs& inputs) {
  std::vector<std::string> names = inputs.map.states;
  for (std::string& name : names) name = name.find(',') == std::string::npos ? name : '"' + name + '"';
  const bool is_guess = std::ranges::count(inputs.binding.assumptions, "--state", &Assumption::flag) > 0;
  return fmt::format(
      "{}state = {}\n",
      is_guess ? "# A guess from the log's columns. Check that the network takes them in this order.\n" : "",
      toml_array(names));
}

/// Calibrated rules mean something at any width, so they are chosen wherever there are steps enough. With the least
/// number of episodes that a coverage allows, the worst of them sets the margin and the rules say little, so about
/// twice that is asked for.
std::string method_and_gates(const LogSurvey& log, bool has_test, std::size_t states) {
  constexpr std::size_t kEpisodesFor95 = 80;
  constexpr std::size_t kEpisodesFor90 = 36;
  constexpr std::uint64_t kBlocks = 60;
  constexpr std::uint64_t kShortestBlock = 20;
  constexpr std::size_t kFewStates = 4;
  std::vector<std::uint64_t> lengths = HeldOutSplit(log).fitted_rows;
  if (has_test) std::ranges::transform(log.episodes, lengths.begin(), &LogSurvey::Episode::rows);
  std::erase(lengths, 0);
  const std::size_t episodes = log.has_episodes ? lengths.size() : 1;
  const std::uint64_t block = std::reduce(lengths.begin(), lengths.end()) / kBlocks;
  if (episodes < kEpisodesFor90 && block < kShortestBlock) {
    return "\n# The log is too short to calibrate on. With more episodes, set coverage = 0.9 and gate on containment.\n"
           "relative-alpha = true\n\n[gates]\nmax-pair-conflict-rate = 0.2\nmin-r2 = 0.2\n";
  }
  const double coverage = episodes < kEpisodesFor95 ? 0.9 : 0.95;
  std::string text =
      fmt::format("\n# Rules that together hold this share of new states.\ncoverage = {}\nshape = \"{}\"\n", coverage,
                  states > kFewStates ? "slabs" : "boxes");
  if (episodes < kEpisodesFor90)
    text += fmt::format("blocks = {}  # these stand in for episodes, so the coverage is approximate\n", block);
  return text + fmt::format(
                    "\n[gates]\nmin-containment = {:.2f}  # they hold on steps that they were not fitted on\n"
                    "max-joint-share = 0.60  # and they tell one step from another\n",
                    coverage - 0.1);
}

}  // namespace

std::string project_text(const Options& given, const BoundInputs& inputs, const LogSurvey& log) {
  std::string text =
      "# `lpcheck run` checks all of this, and other commands borrow from it. Keys are the flags of run.\n";
  const auto add_given = [&](const std::function<bool(const std::string&)>& wanted) {
    for (const Option& option : given.all()) {
      if (!option.texts.empty() && wanted(option.name)) text += setting_line(option);
    }
  };
  add_given([](const std::string& name) { return name == "policy" || (is_binding_option(name) && name != "state"); });
  text += states_text(inputs) + '\n';
  add_given([](const std::string& name) {
    return is_reading_option(name) || name == "trace" || name == "test" || name == "where" || name == "requirements";
  });
  if (!given.is_given("test")) text += "# test = \"other.csv\"  # without it, a quarter of the trace is held out\n";
  if (!given.is_given("requirements")) text += "# requirements = \"requirements.lp\"\n";
  text += "output = \"results\"\n" + method_and_gates(log, given.is_given("test"), inputs.map.states.size());
  if (given.is_given("drop-missing")) text += "max-dropped-share = 0.05\n";
  return text;
}

}  // namespace lpcheck
