#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lpcheck {

/// One key of a configuration file.
struct Setting {
  enum class Type : std::uint8_t { kBoolean, kNumber, kText, kOther };
  struct Value {
    Type type = Type::kOther;
    /// As it would be typed on the command line.
    std::string text;
    /// As `gates.toml:3:21`.
    std::string place;
  };

  /// As it is written.
  std::string key;
  /// As a flag, without its dashes in front.
  std::string name;
  std::size_t line = 0;
  std::string place;
  /// The elements of an array, or else one.
  std::vector<Value> values;
  bool is_array = false;
};

/// Reads TOML. Keys stand at the top, or in the table named gates. A key that is set twice, in any spelling,
/// is an InputError.
std::vector<Setting> load_config(const std::string& path);

}  // namespace lpcheck
