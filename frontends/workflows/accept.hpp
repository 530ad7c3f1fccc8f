#pragma once

#include <string>
#include <vector>

#include "frontends/workflows/pipeline.hpp"

namespace lpcheck {

struct AcceptResult {
  /// It passes if the policy was accepted, and fails if its gate let a broken copy through.
  Status status = Status::kUndecided;
  std::string folder;
  Binding binding;
  std::vector<SelfTestResult> self_test;
  std::map<std::string, double> measures;
  /// The gates on the rules that it misses, and that `run` will fail on.
  std::vector<std::string> warnings;
};

/// Writes the folder, unless an assumption is open or the gate fails its own test.
AcceptResult accept(const Project& project, const std::string& folder);

}  // namespace lpcheck
