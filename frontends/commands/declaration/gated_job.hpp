#pragma once

#include <memory>

#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/workflows/check.hpp"

namespace lpcheck {

/// A job that ends in a check, and so takes gates.
class GatedJob : public Job {
 protected:
  using Job::Job;

  void add_gate_options();
  /// With the places of the gates that came from a configuration file.
  [[nodiscard]] CheckRequest gated_request() const;

  CheckRequest request;
};

}  // namespace lpcheck
