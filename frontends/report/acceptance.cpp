#include "frontends/report/acceptance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/trial.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string_view evidence_name(Acceptance::Evidence evidence) {
  switch (evidence) {
    case Acceptance::Evidence::kActions: return "actions";
    case Acceptance::Evidence::kSimulation: return "simulation";
    case Acceptance::Evidence::kLog: return "log";
    case Acceptance::Evidence::kNone: break;
  }
  return "none";
}

std::string gap_phrase(const Acceptance& found) {
  if (!found.gap) return "its actions cannot be compared with the accepted policy's";
  if (found.gap->mean == 0 && found.gap->is_close) return "it gives the accepted policy's actions";
  if (found.is_choice)
    return fmt::format("it chooses another action than the accepted policy at {} of steps", percent(found.gap->mean));
  return fmt::format("a{} differs from the accepted policy's by {:.2g} standard deviations on average",
                     found.gap->action, found.gap->mean);
}

std::string acceptance_reason(const Acceptance& found) {
  if (found.doubt == Acceptance::Doubt::kEnvironmentChanged)
    return "the environment has changed, since the accepted policy now earns less there than when it was accepted";
  if (found.doubt == Acceptance::Doubt::kFedOtherwise && !found.gap && found.incomparable.empty())
    return "the project feeds the policy otherwise than the environment in which it was accepted";
  if (found.simulated) return "in the simulator " + trial_phrase(*found.simulated, "the accepted policy");
  if (found.logged && found.logged->returns)
    return "in the log that it drove " + returns_phrase(*found.logged->returns, "the accepted policy");
  if (found.logged && !found.logged->no_returns.empty()) return "the log that it drove has no returns to compare";
  if (found.logged) {
    return fmt::format(
        "in the log that it drove, {} has moved by {:.2g} standard deviations, and an episode is {:.2f} times as long",
        found.logged->state.empty() ? "each state" : print_name(found.logged->state), found.logged->shift,
        found.logged->relative_length);
  }
  return gap_phrase(found) + (found.status == Status::kPass ? "" : ", and nothing shows how it behaves");
}

std::string way_to_decide(const Acceptance& found) {
  switch (found.doubt) {
    case Acceptance::Doubt::kFedOtherwise:
      return "Its states or its observation are not the accepted ones or not the environment's, so a simulator cannot "
             "judge it. Correct them, or give --test with a log that it drove, actions included.";
    case Acceptance::Doubt::kEnvironmentChanged: return "Undo the change, or see that this policy is good there.";
    case Acceptance::Doubt::kNoBetterThanIdle:
      return "Actions of zero earn as much there, so the comparison shows nothing. See that the environment feeds "
             "the policy as the robot does.";
    case Acceptance::Doubt::kOtherDriver:
      return "The accepted policy is not known to have driven the log that it was accepted with, so there is no "
             "return to compare. Accept it again with a log of its own actions, or give --env.";
    case Acceptance::Doubt::kNone: break;
  }
  if (found.simulated) return trial_advice(*found.simulated);
  if (!found.logged)
    return "It may be a good retrain or a broken policy. To find out, give --env to try it in a simulator, or --test "
           "with a log that it drove, actions included.";
  if (found.logged->returns && found.logged->returns->owed_to_length)
    return "Give a log whose episodes run as long as the accepted log's.";
  if (!found.logged->no_returns.empty())
    return "The accepted log has returns, and this one has none: " + found.logged->no_returns + '.';
  return fmt::format(
      "That is too close to tell. More episodes with their rewards, and at least {} in each log, would decide it.",
      kLeastLoggedEpisodes);
}

std::vector<std::string> acceptance_details(const Acceptance& found) {
  std::vector<std::string> lines;
  if (found.simulated || found.logged) lines.push_back("On the recorded states, " + gap_phrase(found) + '.');
  if (!found.incomparable.empty()) lines.push_back(found.incomparable);
  for (const GapRegion& region : found.status == Status::kPass ? std::vector<GapRegion>() : found.regions) {
    lines.push_back(fmt::format("Where {} ({} of steps), {}.", print(region.formula), percent(region.share),
                                found.is_choice
                                    ? percent(region.mean_gap) + " of its choices differ"
                                    : fmt::format("an action differs by {:.3g} on average", region.mean_gap)));
  }
  if (found.status != Status::kUndecided) return lines;
  lines.push_back(way_to_decide(found));
  lines.emplace_back("If it is known to be good, run lpcheck accept.");
  return lines;
}

Json acceptance_json(const Acceptance& found) {
  const auto region = [](const GapRegion& each) {
    return Json{{"rule", print(each.formula)}, {"share", each.share}, {"mean_gap", each.mean_gap}};
  };
  Json body{{"status", status_name(found.status)},
            {"evidence", evidence_name(found.evidence)},
            {"action_gap", found.gap ? Json(found.gap->mean) : Json()},
            {"regions", json::each(found.regions, region)},
            {"return", found.logged ? returns_json(found.logged->returns) : Json()},
            {"failures", nullptr},
            {"state_shift", found.logged ? Json(found.logged->shift) : Json()}};
  if (found.simulated) add_trial_keys(body, *found.simulated);
  return body;
}

std::string self_test_text(const AcceptResult& result) {
  TextTable table("lllrll");
  const bool tells_failures = std::ranges::any_of(result.self_test, [](const SelfTestResult& each) {
    return each.found.simulated && each.found.simulated->failures;
  });
  const bool tells_returns = std::ranges::any_of(result.self_test, [](const SelfTestResult& each) {
    return each.found.simulated && each.found.simulated->returns;
  });
  table.add(
      {"copy", "should", "gate says", "action gap", tells_returns ? "return" : "", tells_failures ? "failures" : ""});
  for (const auto& [copy, should_pass, found] : result.self_test) {
    const std::optional<ReturnComparison> earned = found.simulated ? found.simulated->returns : std::nullopt;
    const auto failures = found.simulated ? found.simulated->failures : std::nullopt;
    const int places = earned ? return_places(earned->accepted, 1) : 0;
    table.add(
        {copy, should_pass ? "pass" : "not pass", std::string(status_name(found.status)),
         found.gap ? decimals(found.gap->mean, 3) : "-",
         earned ? fmt::format("{}, from {}", decimals(earned->earned, places), decimals(earned->accepted, places)) : "",
         failures ? fmt::format("{} of {}, from {}", failures->now, found.simulated->episodes, failures->accepted)
                  : ""});
  }
  return "The gate, tried on good and broken copies of the policy (the action gap is in standard deviations)\n" +
         table.text();
}

std::string accept_verdict(const AcceptResult& result) {
  if (result.status == Status::kPass)
    return fmt::format("{} is accepted; commit the folder {}", result.binding.policy, result.folder);
  std::vector<std::string> passed;
  for (const SelfTestResult& each : result.self_test) {
    if (each.is_false_pass()) passed.push_back(each.copy);
  }
  if (passed.empty()) return "nothing was accepted";
  return fmt::format(
      "the gate would pass a broken copy ({}), so nothing was written; see that the policy is trained, and that the "
      "log shows the robot at work",
      join(passed, ", "));
}

}  // namespace

Document document_of(const std::optional<Acceptance>& found, const std::string& policy,
                     const std::map<std::string, double>& accepted, const std::map<std::string, double>& now) {
  Document document{.status = found ? found->status : Status::kUndecided,
                    .subject = policy,
                    .verdict = found ? acceptance_reason(*found)
                                     : "no policy has been accepted yet, so there is none to compare this one with"};
  Check check{"accepted", document.status, document.verdict, {policy}};
  check.details =
      found ? acceptance_details(*found)
            : std::vector<std::string>{
                  "If this policy is known to be good, run lpcheck accept and commit the folder that it writes."};
  FigureTable beside{"The rules' measures", {"", "accepted", "now"}};
  for (const auto& [key, value] : accepted) {
    std::string name = key;
    std::ranges::replace(name, '_', ' ');
    if (now.contains(key)) beside.rows.push_back({name, decimals(value), decimals(now.at(key))});
  }
  if (!beside.rows.empty() && accepted != now) document.tables = {beside};
  document.checks = {check};
  document.text = [details = check.details, tables = document.tables](TextStyle /*style*/) {
    TextTable table("lrr");
    for (const FigureTable& each : tables) {
      table.add(each.header);
      for (const std::vector<std::string>& row : each.rows) table.add(row);
    }
    return (details.empty() ? "" : "  " + join(details, "\n  ") + '\n') + table.text();
  };
  document.json = [found, accepted, reason = document.verdict] {
    Json body = acceptance_json(found.value_or(Acceptance()));
    body["reason"] = reason;
    body["measures"] = found ? Json(accepted) : Json();
    return body;
  };
  return document;
}

Document document_of(const std::shared_ptr<const AcceptResult>& found) {
  Document document{.status = found->status,
                    .subject = found->binding.policy,
                    .verdict = accept_verdict(*found),
                    .warnings = found->warnings};
  for (const SelfTestResult& each : found->self_test)
    document.checks.push_back({"self-test: " + each.copy,
                               each.is_false_pass() ? Status::kFail : Status::kPass,
                               acceptance_reason(each.found),
                               {document.subject}});
  document.text = [found](TextStyle /*style*/) {
    return '\n' + self_test_text(*found) + '\n' + binding_text(found->binding);
  };
  document.json = [found] {
    const auto entry = [](const SelfTestResult& each) {
      Json body{{"copy", each.copy}, {"should_pass", each.should_pass}};
      body.update(acceptance_json(each.found));
      return body;
    };
    return Json{{"folder", found->status == Status::kPass ? Json(found->folder) : Json()},
                {"self_test", json::each(found->self_test, entry)},
                {"measures", found->measures},
                {"binding", binding_json(found->binding)},
                {"warnings", found->warnings}};
  };
  return document;
}

}  // namespace lpcheck
