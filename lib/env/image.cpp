#include "lib/env/image.hpp"

#include <charconv>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

CameraSize CameraSize::parse(const std::string& text) {
  constexpr std::size_t kShortestSide = 8;
  constexpr std::size_t kLongestSide = 400;
  const std::vector<std::string> sides = split(text, 'x');
  const auto side = [&](const std::string& digits) {
    std::size_t pixels = 0;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, pixels).ptr != end || pixels < kShortestSide || pixels > kLongestSide) {
      refuse("a camera's size is HEIGHTxWIDTH, such as 200x320, with each from {} to {}; found {}", kShortestSide,
             kLongestSide, quote(text));
    }
    return pixels;
  };
  return {side(sides.size() == 2 ? sides[0] : ""), side(sides.back())};
}

std::string CameraSize::text() const { return fmt::format("{}x{}", height, width); }

}  // namespace lpcheck
