#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "frontends/report/document.hpp"
#include "frontends/workflows/accept.hpp"

namespace lpcheck {

/// Its JSON is the value of the key `accepted`. Without `found`, nothing has been accepted yet. The measures are those
/// of the accepted policy's rules, and of this one's.
Document document_of(const std::optional<Acceptance>& found, const std::string& policy,
                     const std::map<std::string, double>& accepted, const std::map<std::string, double>& now);
Document document_of(const std::shared_ptr<const AcceptResult>& found);

}  // namespace lpcheck
