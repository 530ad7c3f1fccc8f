#include "frontends/jobs/declaration/coverage_options.hpp"

#include "lib/support/error.hpp"

namespace lpcheck {

void CoverageOptions::declare(Options& options) {
  options.add("coverage", "C", coverage_,
              "Write calibrated rules, which together hold this share of new states, such as 0.95");
  options.add("shape", "SHAPE", shape_, "What a calibrated rule bounds: a few states, or one weighted sum of them")
      .one_of({"boxes", "slabs"});
  options.add("blocks", "STEPS", block_length_,
              "Calibrate on blocks of this many steps, for a few long runs; the coverage is then approximate");
}

std::optional<CalibrationOptions> CoverageOptions::calibration(const ExtractionOptions& trees) const {
  if (!coverage_) {
    if (shape_ != "boxes" || block_length_) refuse("--{} needs --coverage", block_length_ ? "blocks" : "shape");
    return std::nullopt;
  }
  const ExtractionOptions usual;
  if (trees.relative_alpha || trees.tree.max_depth != usual.tree.max_depth ||
      trees.tree.min_leaf != usual.tree.min_leaf || trees.tree.alpha != usual.tree.alpha)
    refuse("--coverage fits no trees, so it takes no --max-depth, --min-leaf, --ccp-alpha or --relative-alpha");
  return CalibrationOptions{*coverage_, shape_ == "slabs" ? RuleShape::kSlabs : RuleShape::kBoxes, block_length_};
}

}  // namespace lpcheck
