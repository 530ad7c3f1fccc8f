#pragma once

#include <string>

#include "frontends/inputs/recording.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const RecordSummary& summary, const std::string& path);
Json to_json(const RecordSummary& summary, const std::string& path);

}  // namespace lpcheck
