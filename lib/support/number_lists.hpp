#pragma once

#include <span>
#include <string>

namespace lpcheck {

/// Appends a comma and the shortest decimal that reads back as the value, for each value.
void append_each_after_comma(std::string& text, std::span<const double> values);
void append_each_after_comma(std::string& text, std::span<const float> values);

}  // namespace lpcheck
