#include "frontends/commands/train/output.hpp"

#include <fmt/format.h>

#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/phrases.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string to_text(const TrainedPolicy& trained) {
  return fmt::format("Wrote {}\n{}Mean return over {}: {}\n", printable(trained.path), binding_text(trained.binding),
                     counted(trained.episodes, "fresh episode"), with_interval(trained.mean_return));
}

Json to_json(const TrainedPolicy& trained) {
  return Json{{"output", trained.path},
              {"environment", trained.policy.environment},
              {"binding", binding_json(trained.binding)},
              {"settings", trained.policy.provenance},
              {"episodes", trained.episodes},
              {"return", json::or_null(trained.mean_return.value)},
              {"return_interval", json::range(trained.mean_return.interval)}};
}

}  // namespace lpcheck
