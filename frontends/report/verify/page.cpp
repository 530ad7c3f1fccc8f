// The data of a verification's page, which requirements.js draws.
#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/document.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/verify/closed_loop.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/wording.hpp"
#include "lib/support/text.hpp"
#include "verify_script.hpp"

namespace lpcheck {
namespace {

/// One requirement's failing or open states, over the few states that say most about them.
class RequirementPicture {
 public:
  RequirementPicture(const VerifyResult& result, const RequirementResult& requirement)
      : result_(result), requirement_(requirement), whole_(requirement.box) {
    whole_.intersect(Box::implied_by(requirement.claim.premise));
    if (requirement.region) {
      for (const FailingBox& part : requirement.region->boxes)
        boxes_.emplace_back(part.is_proved ? "proved" : "sampled", part.box);
    }
    if (requirement.partial) {
      for (const IntervalBox& box : requirement.partial->open_boxes)
        boxes_.emplace_back("open", decimal_box(result, requirement, box));
    }
    choose_axes();
  }

  [[nodiscard]] Json data() const {
    if (axes_.empty() || (!requirement_.witness && !requirement_.partial)) return {};
    Json picture{{"axes", json::each(axes_, [&](std::size_t s) { return result_.states[s]; })},
                 {"states", result_.states.size()},
                 {"whole", result_.scope ? ends_of(whole_) : Json()},
                 {"witness", requirement_.witness ? place(requirement_.witness->state) : Json()}};
    picture["boxes"] = json::each(boxes_, [&](const auto& part) {
      return Json{{"kind", part.first}, {"ends", ends_of(part.second)}};
    });
    picture["passing"] = picture["failing"] = picture["recorded"] = Json::array();
    if (const std::optional<FailingRegion>& region = requirement_.region) {
      for (const SampledState& sample : region->samples)
        picture[sample.fails() ? "failing" : "passing"].push_back(place(sample));
      for (const SampledState& sample : region->samples_near_witness) {
        if (sample.fails()) picture["failing"].push_back(place(sample));
      }
    }
    if (requirement_.recorded)
      picture["recorded"] =
          json::each(requirement_.recorded->examples, [&](const auto& step) { return place(step.state); });
    return picture;
  }

 private:
  /// First the states that the boxes narrow most, then those that the requirement names.
  void choose_axes() {
    constexpr std::size_t kMostAxes = 6;
    constexpr double kWeightOfNamed = 0.01;
    const std::vector<std::string> named = variables(requirement_.claim.sought());
    std::vector<double> weights;
    for (std::size_t s = 0; s < result_.states.size(); ++s) {
      const std::string& name = result_.states[s];
      const double width = whole_.side(name).length().value_or(1).to_double();
      weights.push_back(std::ranges::count(named, name) > 0 ? kWeightOfNamed : 0);
      if (!(width > 0) || (requirement_.witness && !requirement_.witness->state.contains(name))) continue;
      for (const auto& [kind, box] : boxes_) weights[s] += 1 - box.side(name).length().value_or(0).to_double() / width;
      axes_.push_back(s);
    }
    std::ranges::stable_sort(axes_, std::greater(), [&](std::size_t s) { return weights[s]; });
    axes_.resize(std::min(axes_.size(), kMostAxes));
    if (axes_.size() > 1 && axes_[0] > axes_[1]) std::swap(axes_[0], axes_[1]);
  }

  [[nodiscard]] Json ends_of(const Box& box) const {
    return json::each(axes_, [&](std::size_t s) {
      const Interval side = box.side(result_.states[s]);
      return Json::array({side.low.value().value.to_double(), side.high.value().value.to_double()});
    });
  }

  [[nodiscard]] Json place(const Point& state) const {
    return json::each(axes_, [&](std::size_t s) { return state.at(result_.states[s]).to_double(); });
  }

  /// As text with six digits, which halves the page.
  [[nodiscard]] Json place(const SampledState& sample) const {
    std::vector<std::string> values;
    for (const std::size_t s : axes_) values.push_back(fmt::format("{:.6g}", sample.state[s]));
    return join(values, " ");
  }

  const VerifyResult& result_;
  const RequirementResult& requirement_;
  Box whole_;
  std::vector<std::pair<std::string, Box>> boxes_;
  std::vector<std::size_t> axes_;
};

Json page_entry(const VerifyResult& result, const RequirementResult& requirement) {
  const auto line = [](const LabelledLine& each) { return Json::array({each.label, each.text}); };
  return {{"name", printable(requirement.name)},
          {"line", requirement.line},
          {"text", requirement.text},
          {"status", status_name(requirement.status())},
          {"verdict", verdict_name(requirement.verdict)},
          {"reason", verdict_reason(result, requirement)},
          {"details", json::each(requirement_details(result, requirement, true), line)},
          {"picture", requirement.loop ? Json() : RequirementPicture(result, requirement).data()},
          {"tube", requirement.loop ? tube_picture(*result.loop_scope, *requirement.loop) : Json()}};
}

}  // namespace

std::string verification_script() {
  return std::string(assets::trajectories_js) + assets::scenarios_js + assets::requirements_js;
}

Drawing drawing_of(const std::shared_ptr<const VerifyResult>& found) {
  const auto data = [found] {
    const auto entry = [&](const RequirementResult& each) { return page_entry(*found, each); };
    return Json{{"specification", found->specification},
                {"notes", verify_notes(*found)},
                {"requirements", json::each(found->requirements, entry)},
                {"subject", subject_text(*found, true)}};
  };
  return {data, verification_script()};
}

}  // namespace lpcheck
