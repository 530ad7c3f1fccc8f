#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/study.hpp"

namespace lpcheck {

std::string to_text(const StudyResult& result);
Json to_json(const StudyResult& result);

}  // namespace lpcheck
