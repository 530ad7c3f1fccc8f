#include "lib/support/number_lists.hpp"

#include <fmt/compile.h>

namespace lpcheck {
namespace {

template <typename Number>
void append_numbers(std::string& text, std::span<const Number> values) {
  // A comma, a sign, 17 digits, a point and an exponent.
  constexpr std::size_t kMostCharacters = 25;
  const std::size_t start = text.size();
  text.resize(start + kMostCharacters * values.size());
  char* end = text.data() + start;
  for (const Number value : values) end = fmt::format_to(end, FMT_COMPILE(",{}"), value);
  text.resize(static_cast<std::size_t>(end - text.data()));
}

}  // namespace

void append_each_after_comma(std::string& text, std::span<const double> values) { append_numbers(text, values); }
void append_each_after_comma(std::string& text, std::span<const float> values) { append_numbers(text, values); }

}  // namespace lpcheck
