#include "frontends/commands/declaration/coverage_options.hpp"

#include <algorithm>
#include <array>

#include "frontends/commands/declaration/project.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

void CoverageOptions::declare(Options& options) {
  options.add("coverage", "C", coverage_,
              "Write calibrated rules, which together hold this share of new states, such as 0.95");
  options.add("conflict-rate", "R", conflict_rate_,
              "Write rules that a healthy policy breaks at this share of its steps (default: 0.05 above 16 neurons)");
  options
      .add("shape", "SHAPE", shape_,
           "What a rule of --coverage bounds: a few states (the default), or one weighted sum; trees gives the paper's "
           "rules")
      .one_of({"boxes", "slabs", "trees"});
  options.add("blocks", "STEPS", block_length_,
              "Calibrate on blocks of this many steps, for a few long runs; the promise is then approximate");
  options.group_from("coverage", Option::Group::kCalibration);
  options.from_project(Option::Group::kCalibration, may_calibrate);
  options.find("conflict-rate")->from_project(may_calibrate_for_conflicts);
}

FittingMethod CoverageOptions::method(const Options& given, const ExtractionOptions& trees) const {
  if (coverage_ && conflict_rate_) refuse("--coverage and --conflict-rate are two ways to calibrate; give one");
  if (!coverage_ && !conflict_rate_) {
    if (shape_.value_or("trees") != "trees") refuse("--shape needs --coverage");
    if (block_length_) refuse("--blocks needs --coverage or --conflict-rate");
    constexpr std::array kOfTrees{"shape",
                                  "max-depth",
                                  "min-leaf",
                                  "ccp-alpha",
                                  "relative-alpha",
                                  "min-r2",
                                  "max-pair-conflict-rate",
                                  "min-path-accuracy"};
    return {trees, std::nullopt,
            std::ranges::none_of(kOfTrees, [&](const char* name) { return given.is_given(name); })};
  }
  const char* flag = coverage_ ? "--coverage" : "--conflict-rate";
  const ExtractionOptions usual;
  if (trees.relative_alpha || trees.tree.max_depth != usual.tree.max_depth ||
      trees.tree.min_leaf != usual.tree.min_leaf || trees.tree.alpha != usual.tree.alpha)
    refuse("{} fits no trees, so it takes no --max-depth, --min-leaf, --ccp-alpha or --relative-alpha", flag);
  if (shape_ == "trees" || (conflict_rate_ && shape_ == "boxes"))
    refuse("{} does not go with --shape {}", flag, *shape_);
  const CalibrationOptions calibration{coverage_.value_or(CalibrationOptions().coverage),
                                       shape_ == "slabs" ? RuleShape::kSlabs : RuleShape::kBoxes, block_length_,
                                       conflict_rate_};
  calibration.validate();
  return {trees, calibration};
}

}  // namespace lpcheck
