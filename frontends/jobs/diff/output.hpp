#pragma once

#include <string>

#include "frontends/jobs/diff/diff.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const DiffResult& result);
Json to_json(const DiffResult& result);

}  // namespace lpcheck
