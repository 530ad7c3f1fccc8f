#pragma once

#include <string>

#include "frontends/binding/recording.hpp"
#include "frontends/report/json.hpp"

namespace lpcheck {

std::string to_text(const RecordSummary& summary, const std::string& path);
Json to_json(const RecordSummary& summary, const std::string& path);

}  // namespace lpcheck
