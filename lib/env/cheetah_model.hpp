#pragma once

#include <string>

namespace lpcheck {

/// The bundled cheetah, as MJCF.
std::string cheetah_mjcf();

}  // namespace lpcheck
