#include "frontends/formats/trees/foreign_tree.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::foreign {

FeatureNames::FeatureNames(const std::string& list, std::string file) : file_(std::move(file)) {
  for (const std::string& name : list.empty() ? std::vector<std::string>() : split_list(list)) {
    if (name.empty() || std::ranges::count(names_, name) > 0)
      refuse("--state: the name {} is empty or repeated", quote(name));
    names_.push_back(name);
  }
}

std::string FeatureNames::of(std::size_t index) const {
  if (names_.empty()) return fmt::format("feature_{}", index);
  if (index >= names_.size())
    refuse("{}: a tree uses feature {}, but --state has {}", file_, index, counted(names_.size(), "name"));
  return names_[index];
}

Formula at_most_as_float32(const std::string& variable, float threshold) {
  const float above = std::nextafter(threshold, std::numeric_limits<float>::infinity());
  if (std::isinf(threshold) || std::isinf(above)) return constant(threshold > 0);
  const double halfway = (static_cast<double>(threshold) + above) / 2;
  return comparison(variable, static_cast<float>(halfway) == threshold ? Relation::kLessEqual : Relation::kLess,
                    Rational::of_decimal(halfway));
}

ProgramFile finished(Program program, const std::vector<std::string>& states, const std::string& file) {
  for (const std::string& name : states) program.states.push_back({name});
  return {file, parse_program(print(program), file + " (as a program)")};
}

}  // namespace lpcheck::foreign
