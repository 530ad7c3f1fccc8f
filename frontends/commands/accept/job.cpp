#include "frontends/commands/declaration/project_job.hpp"
#include "frontends/io/read_files.hpp"
#include "frontends/report/acceptance.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class AcceptJob : public ProjectJob {
 public:
  AcceptJob()
      : ProjectJob({"accept", "Make a policy the reference that run holds later ones against",
                    "policy.onnx --trace log.csv --accepted accepted", kVerdictFormats},
                   nullptr) {}

 private:
  JobResult run(const Console& console) override {
    Project inputs = project(console);
    inputs.accepted = earlier_reference();
    return {document_of(std::make_shared<const AcceptResult>(accept(inputs, accepted_folder())))};
  }

  /// It only tells who drove the log. It is about to be replaced, so it is no input to protect, and may be damaged.
  [[nodiscard]] std::optional<AcceptedPolicy> earlier_reference() const {
    const ReadFiles apart;
    try {
      return load_accepted(accepted_folder());
    } catch (const InputError&) {
      return std::nullopt;
    }
  }
};

}  // namespace

std::unique_ptr<Job> accept_job() { return std::make_unique<AcceptJob>(); }

}  // namespace lpcheck
