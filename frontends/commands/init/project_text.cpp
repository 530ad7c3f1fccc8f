#include "frontends/commands/init/project_text.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "frontends/binding/logs/held_out.hpp"
#include "frontends/commands/declaration/project.hpp"
#include "frontends/io/stored_path.hpp"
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
  std::vector<std::string> texts = option.texts;
  if (option.names_an_input() || (option.type == Option::Type::kEnvironment && is_program_path(texts.front())))
    std::ranges::transform(texts, texts.begin(), path_from_here);
  return fmt::format("{} = {}\n", option.name,
                     texts.size() > 1 ? toml_array(texts)
                     : is_bare        ? texts.front()
                                      : toml_string(texts.front()));
}

/// A key counts as the user's word, so a guess is written as a comment.
std::string states_text(const BoundInputs& inputs) {
  if (inputs.follows_observe_line) return "";
  std::vector<std::string> names = inputs.states;
  for (std::string& name : names) name = literal_list({name});
  const std::string line = fmt::format("state = {}", toml_array(names));
  if (std::ranges::count(open_among(inputs.binding.assumptions), "--state", &Assumption::flag) == 0) return line + '\n';
  return fmt::format(
      "# A guess, on which nothing passes. Put them in the order in which the network takes them, and remove the #.\n# "
      "{}\n",
      join(split(line, '\n'), "\n# "));
}

std::string box_text(const Box& ranges) {
  std::vector<std::string> sides;
  for (const auto& [name, side] : ranges.sides())
    sides.push_back(fmt::format("{}={}:{}", name.find_first_of(",\"") == std::string::npos ? name : quote(name),
                                side.low.value().value.to_string(), side.high.value().value.to_string()));
  if (sides.empty()) return "";
  return fmt::format(
      "# Only as far as the log went. Proofs say nothing beyond these, so widen them to the robot's true ranges.\nbox "
      "= {}\n",
      toml_array(sides));
}

std::string method_and_gates(const FittingMethod& method) {
  if (!method.calibration) {
    return "\n# The log is too short to calibrate on. With more episodes, set coverage = 0.9 and gate on containment.\n"
           "relative-alpha = true\n\n[gates]\n# Set these a little beyond what `lpcheck run` measures.\n"
           "# max-pair-conflict-rate = 0.2\n# min-r2 = 0.2\n";
  }
  const CalibrationOptions& options = *method.calibration;
  std::string text =
      fmt::format("\n# Rules that together hold this share of new states.\ncoverage = {}\nshape = \"{}\"\n",
                  options.coverage, options.shape == RuleShape::kSlabs ? "slabs" : "boxes");
  if (options.block_length)
    text += fmt::format("blocks = {}  # these stand in for episodes, so the coverage is approximate\n",
                        *options.block_length);
  return text + fmt::format(
                    "\n[gates]\nmin-containment = {:.2f}  # they hold on steps that they were not fitted on\n"
                    "max-joint-share = 0.60  # and they tell one step from another\n",
                    options.coverage - 0.1);
}

}  // namespace

// Calibrated rules mean something at any width, so they are chosen wherever there are steps enough. With the least
// number of episodes that a coverage allows, the worst of them sets the margin and the rules say little, so about
// twice that is asked for.
FittingMethod method_for(const LogSurvey& log, bool has_test, std::size_t states) {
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
  if (episodes < kEpisodesFor90 && block < kShortestBlock) return {{.relative_alpha = true}};
  return {.calibration = CalibrationOptions{episodes < kEpisodesFor95 ? 0.9 : 0.95,
                                            states > kFewStates ? RuleShape::kSlabs : RuleShape::kBoxes,
                                            episodes < kEpisodesFor90 ? std::optional(block) : std::nullopt}};
}

std::string project_text(const Options& given, const BoundInputs* inputs, const Box& ranges,
                         const FittingMethod& method) {
  std::string text =
      "# `lpcheck run` checks all of this, and other commands borrow from it. Keys are the flags of run.\n";
  const auto add_given = [&](const std::function<bool(const Option&)>& wanted) {
    for (const Option& option : given.all()) {
      if (!option.texts.empty() && wanted(option)) text += setting_line(option);
    }
  };
  add_given([](const Option& option) {
    return option.name == "policy" || option.name == "observation" || option.group == Option::Group::kBinding;
  });
  if (inputs == nullptr) add_given([](const Option& option) { return option.name == "state"; });
  text += (inputs != nullptr ? states_text(*inputs) : "") + '\n';
  add_given([](const Option& option) {
    constexpr std::array kNames{"trace", "test", "where", "action-columns", "env", "requirements", "box"};
    return (option.group == Option::Group::kReading && option.name != "max-dropped-share") ||
           std::ranges::count(kNames, option.name) > 0;
  });
  text += box_text(ranges);
  if (inputs != nullptr && !given.is_given("test"))
    text += "# test = \"other.csv\"  # without it, a quarter of the trace is held out\n";
  if (!given.is_given("env"))
    text += "# env = \"robot.lp\"  # a simulator in which to judge a policy whose actions differ\n";
  if (!given.is_given("requirements")) text += "# requirements = \"requirements.lp\"\n";
  text += "accepted = \"accepted\"  # the reference, which only `lpcheck accept` changes\noutput = \"results\"\n" +
          (inputs != nullptr ? method_and_gates(method) : "");
  if (given.is_given("drop-missing") && !given.is_given("max-dropped-share")) text += "max-dropped-share = 0.05\n";
  add_given([](const Option& option) { return option.name == "max-dropped-share"; });
  return text;
}

}  // namespace lpcheck
