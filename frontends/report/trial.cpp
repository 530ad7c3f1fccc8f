#include "frontends/report/trial.hpp"

#include <fmt/core.h>

#include <cmath>

#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "grammar/names.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string returns_phrase(const ReturnComparison& found, std::string_view other) {
  const int places = return_places(found.accepted, 1);
  return fmt::format(
      "its mean return is {} over {}, against {}'s {}{}", decimals(found.earned, places),
      counted(found.episodes, "episode"), other, decimals(found.accepted, places),
      found.owed_to_length ? fmt::format(", but they are {:.2f} times as long", *found.owed_to_length) : "");
}

std::string trial_phrase(const TrialResult& found, std::string_view other) {
  if (!found.failures) return returns_phrase(found.returns.value(), other);
  const TrialResult::Failures& failures = *found.failures;
  if (found.returns) {
    const double loss = found.returns->loss;
    return fmt::format("{} ({} of {}), and it fails in {} of them against {}", returns_phrase(*found.returns, other),
                       loss < 0 ? "a gain" : "a loss", percent(std::abs(loss)), failures.now, failures.accepted);
  }
  return fmt::format("it fails in {} of {}, against {}'s {}, and {} moves by {:.2g} standard deviations", failures.now,
                     counted(found.episodes, "episode"), other, failures.accepted,
                     found.shift->state.empty() ? "each state" : print_name(found.shift->state), found.shift->size);
}

std::string trial_advice(const TrialResult& found) {
  if (found.returns && found.returns->owed_to_length)
    return "An episode that ends early saves its costs. See whether it ends at the goal or in a failure.";
  if (found.shift && found.shift->size > kMostShiftToPass)
    return "The robot moves otherwise, and a robot that only stands would not fail either. Give the plant a reward "
           "line, so that the two can be compared by their returns.";
  if (found.failures && found.failures->status != Status::kPass)
    return "It fails more often, though that may be chance. lpcheck verify measures each policy's rate in as many "
           "--runs as you give.";
  return fmt::format("That is too close to the tolerance of {} to tell (see --max-return-loss).",
                     percent(found.tolerance));
}

Json returns_json(const std::optional<ReturnComparison>& found) {
  if (!found) return {};
  return {{"accepted", found->accepted},
          {"now", found->earned},
          {"loss", found->loss},
          {"standard_error", found->standard_error},
          {"episodes", found->episodes}};
}

void add_trial_keys(Json& body, const TrialResult& found) {
  body["return"] = returns_json(found.returns);
  body["state_shift"] = found.shift ? Json(found.shift->size) : Json();
  body["failures"] = nullptr;
  if (found.failures)
    body["failures"] = {
        {"accepted", found.failures->accepted}, {"now", found.failures->now}, {"episodes", found.episodes}};
}

}  // namespace lpcheck
