#include <fmt/format.h>

#include <algorithm>

#include "frontends/formats/traces/csv_writer.hpp"
#include "frontends/report/verify/output.hpp"

namespace lpcheck {
namespace {

/// A table with a column for each state, and for each response or action that a refuted requirement names.
class ViolationTable {
 public:
  explicit ViolationTable(const VerifyResult& result) : states_(result.states), columns_(result.states) {
    for (const RequirementResult& requirement : result.requirements) {
      if (requirement.witness) add_variables(requirement.claim.sought(), columns_);
      for (const auto& entry : of_twins(requirement)) {
        if (std::ranges::count(columns_, entry.first) == 0) columns_.push_back(entry.first);
      }
    }
    std::vector<std::string> header{"requirement", "source"};
    header.insert(header.end(), columns_.begin(), columns_.end());
    text_ = csv_line(header);
  }

  /// The twins' states at the witness.
  static std::map<std::string, double> of_twins(const RequirementResult& requirement) {
    std::map<std::string, double> values;
    for (const auto& [twin, state] : requirement.twin_states) {
      for (const auto& [name, value] : state) values[fmt::format("{}.{}", twin, name)] = value.to_double();
    }
    return values;
  }

  void add(const std::string& requirement, const Counterexample& example, std::map<std::string, double> values = {}) {
    values.insert(example.outputs.begin(), example.outputs.end());
    for (const auto& [name, value] : example.state) values[name] = value.to_double();
    add_row(requirement, example.recorded_at.value_or("witness"), values);
  }

  void add(const std::string& requirement, const FailingRegion& region) {
    constexpr std::size_t kMostSamples = 1000;
    // A sample is judged in floating point, so one that fails by no more than rounding might not.
    constexpr double kLeastDepth = 1e-9;
    std::size_t added = 0;
    for (const std::vector<SampledState>* samples : {&region.samples, &region.samples_near_witness}) {
      for (const SampledState& sample : *samples) {
        if (sample.depth < kLeastDepth || ++added > kMostSamples) continue;
        std::map<std::string, double> values;
        for (std::size_t s = 0; s < states_.size(); ++s) values[states_[s]] = sample.state[s];
        for (std::size_t o = 0; o < region.outputs.size(); ++o) values[region.outputs[o]] = sample.outputs[o];
        add_row(requirement, "sample", values);
      }
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add_row(const std::string& requirement, const std::string& source, const std::map<std::string, double>& values) {
    std::vector<std::string> row{requirement, source};
    for (const std::string& name : columns_)
      row.push_back(values.contains(name) ? fmt::format("{}", values.at(name)) : "");
    text_ += csv_line(row);
  }

  const std::vector<std::string>& states_;
  std::vector<std::string> columns_;
  std::string text_;
};

}  // namespace

std::string violations_csv(const VerifyResult& result) {
  ViolationTable table(result);
  for (const RequirementResult& requirement : result.requirements) {
    if (!requirement.witness || requirement.loop) continue;
    table.add(requirement.name, *requirement.witness, ViolationTable::of_twins(requirement));
    if (requirement.recorded) {
      for (const Counterexample& step : requirement.recorded->examples) {
        if (step.recorded_at != requirement.witness->recorded_at) table.add(requirement.name, step);
      }
    }
    if (requirement.region) table.add(requirement.name, *requirement.region);
  }
  return table.text();
}

}  // namespace lpcheck
