#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

/// A camera's observation is its pixels row by row, each as red, green and blue in 256 levels from -1 to 1.
namespace lpcheck {

struct CameraSize {
  std::size_t height = 0;
  std::size_t width = 0;

  /// Reads `200x320`. Throws an InputError for anything else, or a size out of range.
  static CameraSize parse(const std::string& text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::size_t values() const { return height * width * 3; }
};

/// The nearest level.
inline std::uint8_t pixel_level(double value) {
  return static_cast<std::uint8_t>(std::clamp(127.5 * value + 128, 0.0, 255.0));
}
inline double pixel_value(std::uint8_t level) { return level / 127.5 - 1; }

}  // namespace lpcheck
