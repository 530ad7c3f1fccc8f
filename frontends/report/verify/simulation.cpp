#include "frontends/report/verify/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/wording.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/scenario/envelope.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string rate_text(double share) { return fmt::format("{:.3g}%", 100 * share); }

/// Rounded up, so that it is still a bound.
std::string upper_rate_text(double share) {
  if (share == 0) return "0%";
  const double unit = std::pow(10.0, std::floor(std::log10(share)) - 2);
  return rate_text(std::min(1.0, std::ceil(share / unit) * unit));
}

std::string measured_text(const FailureRate& rate) {
  const std::string counts = fmt::format("{} of {} failed", with_commas(rate.failures), counted(rate.runs, "run"));
  return rate.lower == rate.upper ? counts + ", and every run is the same"
                                  : fmt::format("{}, so the failure rate is at most {} (95% confidence)", counts,
                                                upper_rate_text(rate.upper));
}

/// What is said of one requirement.
class TestedRequirement {
 public:
  TestedRequirement(const SimulationResult& result, std::size_t index)
      : result_(result),
        index_(index),
        written_(result.plant().requirements[index]),
        test_(result.requirements[index]),
        replay_(result.replays[index]) {}

  [[nodiscard]] const RobotRequirement& written() const { return written_; }
  [[nodiscard]] Status status() const { return result_.status_of(index_); }
  [[nodiscard]] std::string verdict() const {
    return status() == Status::kPass ? "observed" : status() == Status::kFail ? "refuted" : "unknown";
  }

  [[nodiscard]] std::string reason() const {
    const double allowed = written_.allowed_rate;
    if (status() == Status::kFail && allowed == 0)
      return fmt::format("a scenario was found in which {} after {:.6g} s",
                         replay_->instability ? "the simulation is unstable" : "it fails", failed_at());
    if (!is_whole())
      return fmt::format("it was stopped after {} of {}", with_commas(test_.rate.runs),
                         counted(result_.planned_runs, "run"));
    if (!test_.is_premise_met && status() != Status::kFail) return "no run met its premise";
    if (status() == Status::kFail)
      return fmt::format("{} of {} failed ({}), so the failure rate is above the {} allowed",
                         with_commas(test_.rate.failures), counted(test_.rate.runs, "run"),
                         percent(share_of(test_.rate.failures, test_.rate.runs)), rate_text(allowed));
    if (status() == Status::kPass) return measured_text(test_.rate);
    return fmt::format("{}; more --runs may tell whether it is within the {} allowed", measured_text(test_.rate),
                       rate_text(allowed));
  }

  [[nodiscard]] std::vector<LabelledLine> details() const {
    std::vector<LabelledLine> lines;
    if (replay_) {
      lines.push_back({"scenario", scenario_text()});
      lines.push_back({"failure", failure_text()});
    }
    if (test_.search_runs > 0)
      lines.push_back({"search", fmt::format("{} in {}", test_.is_found_by_search ? "it found a failure" : "no failure",
                                             counted(test_.search_runs, "run"))});
    if (status() == Status::kFail && is_whole())
      lines.push_back({"rate", "in random scenarios, " + measured_text(test_.rate)});
    if (unstable_runs() > 0)
      lines.push_back({"unstable", counted(unstable_runs(), "run") + " of those, which count as failures"});
    if (result_.wants_envelopes) add_envelope_lines(lines);
    return lines;
  }

  [[nodiscard]] Json json() const {
    Json entry{{"name", written_.name},
               {"line", written_.line},
               {"text", written_.text},
               {"verdict", verdict()},
               {"reason", reason()},
               {"allowed_rate", written_.allowed_rate},
               {"scenario", nullptr},
               {"noise_seed", nullptr},
               {"failed_at", nullptr},
               {"search", {{"runs", test_.search_runs}, {"found", test_.is_found_by_search}}},
               {"failure_rate", rate_json(test_.rate, is_whole())},
               {"envelope", nullptr}};
    entry["failure_rate"]["unstable"] = unstable_runs();
    if (replay_) {
      entry["scenario"] = Json::object();
      for (std::size_t p = 0; p < space().size(); ++p) entry["scenario"][space()[p].name] = test_.failing->values[p];
      if (!result_.plant().noises.empty()) entry["noise_seed"] = test_.failing->noise_seed;
      entry["failed_at"] = failed_at();
    }
    if (result_.has_envelope(index_)) {
      entry["envelope"] = {{"rule", print(result_.envelope_rule(index_))}, {"volume", test_.envelope->volume}};
      entry["envelope"].update(rate_json(test_.envelope->rate, true));
    }
    return entry;
  }

  /// What scenarios.js draws.
  [[nodiscard]] Json picture() const {
    constexpr std::size_t kMostPassingShown = 3000;
    const std::vector<std::size_t> axes = by_influence(space(), test_.runs);
    const auto along = [&](const auto& value) { return json::each(axes, value); };
    const auto ends = [&](const ScenarioSpace& box) {
      return along([&](std::size_t p) { return Json::array({box[p].low, box[p].high}); });
    };
    const auto place = [&](const Scenario& run) {
      return along([&](std::size_t p) { return std::stod(fmt::format("{:.4g}", run.values[p])); });
    };
    Json data{{"axes", along([&](std::size_t p) { return space()[p].name; })},
              {"whole", ends(space())},
              {"envelope", result_.has_envelope(index_) ? ends(test_.envelope->part) : Json()},
              {"witness", replay_ ? place(*test_.failing) : Json()},
              {"passing", Json::array()},
              {"failing", Json::array()},
              {"run", replay_ ? run_picture() : Json()}};
    for (const JudgedRun& run : test_.runs) {
      Json& kind = data[run.fails ? "failing" : "passing"];
      if (kind.size() < kMostPassingShown) kind.push_back(place(run.scenario));
    }
    return data;
  }

 private:
  [[nodiscard]] const ScenarioSpace& space() const { return result_.plant().space; }
  [[nodiscard]] bool is_whole() const { return test_.rate.runs == result_.planned_runs; }
  [[nodiscard]] std::size_t unstable_runs() const {
    return static_cast<std::size_t>(std::ranges::count(test_.runs, true, &JudgedRun::is_unstable));
  }
  [[nodiscard]] double failed_at() const {
    return std::stod(
        fmt::format("{:.12g}", static_cast<double>(replay_->failed_at.value()) * result_.plant().period()));
  }

  /// A bound holds only for a number of runs that was fixed beforehand.
  static Json rate_json(const FailureRate& rate, bool is_bounded) {
    return {{"runs", rate.runs},
            {"failures", rate.failures},
            {"lower", is_bounded ? rate.lower : 0},
            {"upper", is_bounded ? rate.upper : 1}};
  }

  [[nodiscard]] std::string scenario_text() const {
    std::vector<std::string> values;
    for (std::size_t p = 0; p < space().size(); ++p)
      values.push_back(fmt::format("{}={}", print_name(space()[p].name), test_.failing->values[p]));
    if (!result_.plant().noises.empty()) values.push_back(fmt::format("noise of seed {}", test_.failing->noise_seed));
    return values.empty() ? "nothing is varied" : join(values, ", ");
  }

  [[nodiscard]] std::string failure_text() const {
    constexpr std::size_t kMostValuesShown = 4;
    if (replay_->instability)
      return fmt::format("at {:.6g} s the simulation is unstable: {}", failed_at(), printable(*replay_->instability));
    std::vector<std::string> values;
    for (const std::size_t c : nearest_comparisons()) {
      const double value = replay_->rows[*replay_->failed_at].compared[c].first;
      values.push_back(written_.comparisons[c].text +
                       (std::isnan(value) ? " is no number" : fmt::format(" is {:.4g}", value)));
    }
    return fmt::format("at {:.6g} s, {}", failed_at(), printable(abridge(values, kMostValuesShown)));
  }

  /// Those that came out otherwise at the failure than just before it come first, and then the closest.
  [[nodiscard]] std::vector<std::size_t> nearest_comparisons() const {
    const std::size_t at = std::min(*replay_->failed_at, replay_->rows.size() - 1);
    const auto excess = [&](std::size_t step, std::size_t c) {
      return replay_->rows[step].compared[c].first - replay_->rows[step].compared[c].second;
    };
    std::vector<std::size_t> order(written_.comparisons.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t c) {
      return std::pair((excess(at, c) > 0) == (excess(at == 0 ? 0 : at - 1, c) > 0),
                       std::isnan(excess(at, c)) ? 0 : std::abs(excess(at, c)));
    });
    return order;
  }

  [[nodiscard]] Json run_picture() const {
    constexpr std::size_t kMostPlots = 3;
    if (replay_->rows.empty()) return {};
    std::vector<std::size_t> shown = nearest_comparisons();
    shown.resize(std::min(shown.size(), kMostPlots));
    const auto plot = [&](std::size_t c) {
      return Json{
          {"text", written_.comparisons[c].text},
          {"values", json::each(replay_->rows, [&](const ReplayedRun::Row& row) { return row.compared[c].first; })},
          {"limits", json::each(replay_->rows, [&](const ReplayedRun::Row& row) { return row.compared[c].second; })}};
    };
    return {{"period", result_.plant().period()}, {"failed_at", failed_at()}, {"plots", json::each(shown, plot)}};
  }

  void add_envelope_lines(std::vector<LabelledLine>& lines) const {
    if (!test_.envelope)
      return lines.push_back({"envelope", result_.is_cut_short
                                              ? "none, since it was stopped"
                                              : "none: no simple part of the ranges fails seldom enough"});
    const SafeEnvelope& envelope = *test_.envelope;
    const std::string rule = print(result_.envelope_rule(index_));
    if (!envelope.is_validated) {
      return lines.push_back(
          {"envelope",
           fmt::format("none: within {}, {} of {} failed, which does not show a rate under {}; try more --runs", rule,
                       envelope.rate.failures, counted(envelope.rate.runs, "fresh run"),
                       rate_text(envelope.allowed_rate))});
    }
    lines.push_back({"envelope", fmt::format("{}, which is {} of the ranges", rule, percent(envelope.volume))});
    lines.push_back({"", "in new scenarios within it, " + measured_text(envelope.rate)});
  }

  const SimulationResult& result_;
  std::size_t index_;
  const RobotRequirement& written_;
  const RequirementTest& test_;
  const std::optional<ReplayedRun>& replay_;
};

std::vector<TestedRequirement> tested_in(const SimulationResult& result) {
  std::vector<TestedRequirement> all;
  for (std::size_t r = 0; r < result.requirements.size(); ++r) all.emplace_back(result, r);
  return all;
}

std::string simulated_verdict(const SimulationResult& result) {
  const std::vector<TestedRequirement> all = tested_in(result);
  std::vector<std::string> parts;
  for (const char* verdict : {"refuted", "unknown", "observed"}) {
    const auto count = std::ranges::count(all, verdict, &TestedRequirement::verdict);
    if (count == std::ssize(all))
      parts.push_back(fmt::format("{} {}", counted(all.size(), "requirement"), verdict));
    else if (count > 0)
      parts.push_back(parts.empty() ? fmt::format("{} of {} {}", count, counted(all.size(), "requirement"), verdict)
                                    : fmt::format("{} {}", count, verdict));
  }
  const bool holds = std::ranges::count(all, Status::kPass, &TestedRequirement::status) == std::ssize(all);
  return join(parts, ", ") + " in simulation" +
         (!holds                             ? ""
          : result.status() == Status::kPass ? ", which is evidence but no proof"
                                             : ", but no safe envelope was found");
}

std::string robot_text(const SimulationResult& result) {
  const RobotPlant& plant = result.plant();
  TextTable table("ll");
  table.add({"robot", fmt::format("{}, in runs of {:.6g} s with an action every {:.6g} s", plant.model.name(),
                                  static_cast<double>(plant.steps) * plant.period(), plant.period())});
  std::vector<std::string> ranges;
  for (const auto& [name, low, high] : plant.space)
    ranges.push_back(fmt::format("{} in [{}, {}]", print_name(name), low, high));
  if (!ranges.empty()) table.add({"varied", abridge(ranges)});
  if (result.binding) add_binding_rows(table, *result.binding);
  return table.text();
}

std::string simulation_text(const SimulationResult& result) {
  TextTable verdicts("lll");
  std::string details;
  for (const TestedRequirement& each : tested_in(result)) {
    const RobotRequirement& written = each.written();
    verdicts.add({each.verdict(), print_label(written.name), each.reason()});
    TextTable table("ll");
    for (const auto& [label, line] : each.details()) table.add({label, line});
    if (!each.details().empty())
      details += fmt::format("\n{}:{}: {}: {}\n{}", result.specification, written.line, print_label(written.name),
                             written.text, table.text());
  }
  return fmt::format("{}{}\n{}", verdicts.text(), details, robot_text(result));
}

Json simulation_json(const SimulationResult& result) {
  const RobotPlant& plant = result.plant();
  Json varied = Json::object();
  for (const auto& [name, low, high] : plant.space) varied[name] = {low, high};
  return {{"specification", result.specification},
          {"summary", simulated_verdict(result)},
          {"requirements", json::each(tested_in(result), [](const TestedRequirement& each) { return each.json(); })},
          {"binding", result.binding ? binding_json(*result.binding) : Json()},
          {"robot",
           {{"model", plant.model.name()},
            {"period", plant.period()},
            {"steps", plant.steps},
            {"varied", varied},
            {"states", plant.state_names}}}};
}

Json simulation_page(const SimulationResult& result) {
  const auto entry = [](const TestedRequirement& each) {
    return Json{{"name", printable(each.written().name)},
                {"line", each.written().line},
                {"text", each.written().text},
                {"status", status_name(each.status())},
                {"verdict", each.verdict()},
                {"reason", each.reason()},
                {"details", json::each(each.details(),
                                       [](const LabelledLine& line) {
                                         return Json::array({line.label, line.text});
                                       })},
                {"scenarios", each.picture()}};
  };
  return {{"specification", result.specification},
          {"notes", Json::array()},
          {"requirements", json::each(tested_in(result), entry)},
          {"subject", robot_text(result)}};
}

}  // namespace

Document document_of(const std::shared_ptr<const SimulationResult>& found) {
  Document document{
      .status = found->status(),
      .subject = found->specification,
      .verdict = simulated_verdict(*found),
      .alert_kinds = {{"refuted", "A requirement is refuted", "The simulated robot breaks it.",
                       "The message has a scenario that breaks it. Mend the policy, or keep to an envelope."},
                      {"unknown", "A requirement is undecided", "The runs did not settle it.", "Give more --runs."}},
      .text = [found](TextStyle /*style*/) { return simulation_text(*found); },
      .json = [found] { return simulation_json(*found); },
      .drawing =
          [found] {
            return Drawing{[found] { return simulation_page(*found); }, verification_script()};
          }};
  for (const TestedRequirement& each : tested_in(*found)) {
    Check& check = document.checks.emplace_back(Check{each.written().name,
                                                      each.status(),
                                                      each.reason(),
                                                      {found->specification, each.written().line},
                                                      {},
                                                      each.verdict()});
    for (const auto& [label, line] : each.details())
      check.details.push_back(label.empty() ? line : label + ": " + line);
  }
  if (found->binding) document.warnings = found->binding->warnings();
  return document;
}

}  // namespace lpcheck
