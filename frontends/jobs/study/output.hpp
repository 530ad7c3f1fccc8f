#pragma once

#include <string>

#include "frontends/jobs/study/study.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const StudyResult& result);
Json to_json(const StudyResult& result);

}  // namespace lpcheck
