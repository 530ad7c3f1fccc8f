#pragma once

#include <string>

#include "frontends/formats/stored/policy_file.hpp"
#include "frontends/report/json.hpp"
#include "lib/metrics/bootstrap.hpp"

namespace lpcheck {

struct TrainedPolicy {
  std::string path;
  Policy policy;
  Binding binding;
  std::size_t episodes = 0;
  Estimate mean_return;
};

std::string to_text(const TrainedPolicy& trained);
Json to_json(const TrainedPolicy& trained);

}  // namespace lpcheck
