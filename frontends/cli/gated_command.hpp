#pragma once

#include <optional>
#include <string>

#include "frontends/cli/command.hpp"
#include "frontends/jobs/check/check.hpp"

namespace lpcheck::cli {

/// A command that ends in a check, and so takes gates from flags and from a file.
class GatedCommand : public Command {
 protected:
  using Command::Command;

  void add_gate_options();
  /// The request, in which flags override the file's settings.
  [[nodiscard]] CheckRequest gated_request() const;

  CheckRequest request;

 private:
  std::optional<std::string> config_;
};

}  // namespace lpcheck::cli
