#pragma once

#include <string>

#include "frontends/jobs/study/study.hpp"

namespace lpcheck {

std::string to_text(const StudyResult& result);
std::string json_text(const StudyResult& result);

}  // namespace lpcheck
