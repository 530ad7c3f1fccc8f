#include <algorithm>
#include <cmath>

#include "frontends/report/binding.hpp"
#include "frontends/report/history.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/loop_scope.hpp"
#include "frontends/report/scope.hpp"
#include "frontends/report/verify/closed_loop.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/wording.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

Json failing_region_json(const VerifyResult& result, const FailingRegion& region) {
  const auto box = [&](const FailingBox& part) {
    return Json{{"formula", print(part.box.to_formula(result.states, region.whole))},
                {"box", json::box_sides(result.states, part.box)},
                {"proved", part.is_proved},
                {"sampled_failing_share", json::or_null(share_of(part.failing_samples, part.samples))}};
  };
  return {{"boxes", json::each(region.boxes, box)},
          {"samples", region.samples.size()},
          {"failing_samples", std::ranges::count_if(region.samples, &SampledState::fails)},
          {"failing_samples_in_boxes", region.held_samples}};
}

Json recorded_steps_json(const RecordedSteps& steps) {
  return {{"values", steps.is_by_network ? "network" : "recorded"},
          {"matching_steps", steps.meeting},
          {"violating_steps", steps.breaking},
          {"violating_steps_outside_box", steps.breaking_outside}};
}

Json local_proof_json(const LocalProof& local) {
  return {{"recorded_states", local.recorded},
          {"centres", local.centres},
          {"least_radius", local.least_radius},
          {"median_radius", local.median_radius}};
}

Json proof_json(const ProofReport& proof) {
  return {{"outcome", proof.outcome_name()},
          {"leaves", proof.leaves > 0 ? Json(proof.leaves) : Json()},
          {"reason", proof.reason.empty() ? Json() : Json(proof.reason)}};
}

Json witness_origin_json(const WitnessOrigin& origin) {
  using enum WitnessOrigin::Kind;
  const bool has_nearest = std::isfinite(origin.distance);
  return {{"kind", origin.kind == kRecorded ? "recorded"
                   : origin.kind == kNear   ? "near"
                                            : "far"},
          {"nearest", has_nearest ? Json(origin.place) : Json()},
          {"distance", has_nearest ? Json(origin.distance) : Json()}};
}

void add_near_and_twin_keys(Json& entry, const RequirementResult& requirement) {
  entry["witness_origin"] = requirement.origin ? witness_origin_json(*requirement.origin) : Json();
  entry["twins"] = entry["near"] = nullptr;
  for (const auto& [twin, state] : requirement.twin_states) {
    for (const auto& [name, value] : state) entry["twins"][twin][name] = value.to_double();
  }
  if (!requirement.near || !requirement.near_proof) return;
  const NearProof& proof = *requirement.near_proof;
  entry["proved_share"] = proof.share();
  entry["near"] = {{"radius", requirement.near->radius.to_double()},
                   {"recorded_states", proof.states},
                   {"proved_states", proof.proved},
                   {"open_at", json::or_null(proof.open_at)}};
}

void add_witness_keys(Json& entry, const std::optional<Counterexample>& witness) {
  json::add_point(entry, "witness", witness ? std::optional(witness->state) : std::nullopt);
  entry["outputs"] = witness ? Json::object() : Json();
  entry["recorded_at"] = witness ? json::or_null(witness->recorded_at) : Json();
  if (!witness) return;
  for (const auto& [name, value] : witness->outputs) entry["outputs"][name] = value;
}

}  // namespace

Json requirement_json(const VerifyResult& result, const RequirementResult& requirement) {
  Json entry{{"name", requirement.name},
             {"line", requirement.line},
             {"text", requirement.text},
             {"verdict", verdict_name(requirement.verdict)},
             {"reason", verdict_reason(result, requirement)}};
  add_witness_keys(entry, requirement.witness);
  entry["only_in_real_arithmetic"] = requirement.stop == Stop::kRealOnly;
  entry["provable"] = requirement.provable ? Json(print(*requirement.provable)) : Json();
  entry["trajectory"] = nullptr;
  entry["box"] = result.scope ? json::box_sides(result.states, requirement.box) : Json();
  entry["ranges_from_trace"] = requirement.ranges_from_trace;
  entry["proof"] = requirement.proof ? proof_json(*requirement.proof) : Json();
  entry["refuted_by_trace_alone"] = requirement.is_refuted_by_trace_alone;
  entry["region"] = requirement.region ? failing_region_json(result, *requirement.region) : Json();
  entry["violated_volume"] = nullptr;
  if (const std::optional<Enclosure>& volume = requirement.violated_volume) {
    entry["violated_volume"] = {
        {"lower", volume->low}, {"upper", volume->high}, {"gap_reached", volume->width() <= result.gap.value_or(1)}};
  }
  entry["trace"] = requirement.recorded ? recorded_steps_json(*requirement.recorded) : Json();
  entry["first_recorded_violation"] = json::or_null(requirement.first_recorded_violation);

  const auto open_box = [&](const IntervalBox& box) {
    return json::box_sides(result.states, decimal_box(result, requirement, box));
  };
  entry["proved_share"] = requirement.partial ? Json(requirement.partial->proved_share) : Json();
  entry["open_boxes"] = requirement.partial ? json::each(requirement.partial->open_boxes, open_box) : Json();
  entry["near_trace"] = requirement.local ? local_proof_json(*requirement.local) : Json();
  add_near_and_twin_keys(entry, requirement);
  entry["closed_loop"] = entry["steps_cleared"] = nullptr;
  if (const std::shared_ptr<HistoryEvidence>& history = requirement.history) {
    if (!history->states.empty()) entry["trajectory"] = history_json(result.states, history->states, history->values);
    if (requirement.verdict == RequirementVerdict::kUnknown) entry["steps_cleared"] = history->steps_cleared;
  }
  if (requirement.loop) add_trajectory_keys(entry, *result.loop_scope, requirement);
  return entry;
}

Json to_json(const VerifyResult& result) {
  Json body{{"specification", result.specification}, {"summary", verdict_sentence(result)}};
  body["requirements"] =
      json::each(result.requirements, [&](const RequirementResult& each) { return requirement_json(result, each); });
  body["binding"] = result.binding() != nullptr ? binding_json(*result.binding()) : Json();
  body["arithmetic"] = result.binding() != nullptr ? Json(arithmetic_name(*result.binding())) : Json();
  body["plant"] = result.loop_scope ? loop_scope_json(*result.loop_scope) : Json();
  body["network"] = result.scope ? scope_json(*result.scope) : Json();
  if (result.scope && common_box(result) == nullptr) body["network"]["box"] = body["network"]["ranges_from_trace"] = {};
  body["trace"] = nullptr;
  if (result.trace_name)
    body["trace"] = {
        {"name", *result.trace_name}, {"steps", result.scan.steps}, {"dropped_rows", result.scan.dropped_rows}};
  body["notes"] = verify_notes(result);
  return body;
}

}  // namespace lpcheck
