#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "frontends/io/input_file.hpp"

namespace lpcheck {

/// The header of one NumPy array.
struct NpyHeader {
  char kind = 0;  ///< NumPy's letter: f, i, u, b, U or S; 0 for any other type
  std::size_t item_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::size_t> shape;

  /// Consumes exactly the header. `name` is for errors.
  static NpyHeader read(const ByteStream& stream, const std::string& name);

  [[nodiscard]] std::size_t items() const;
  [[nodiscard]] bool holds_numbers() const;
  [[nodiscard]] bool holds_text() const { return kind == 'U' || kind == 'S'; }
  [[nodiscard]] bool holds_integers() const { return kind == 'i' || kind == 'u'; }
  [[nodiscard]] double binary_value(const char* item) const;
  /// The same for as many items as there are values, which lie `stride` items apart.
  void binary_values(const char* first, std::size_t stride, std::span<double> values) const;
  /// Here a float32 stands for its own shortest decimal, as it would in a CSV file.
  void numbers(const char* first, std::size_t stride, std::span<double> values) const;
  /// A string, or all the digits of an integer.
  [[nodiscard]] std::string text(const char* item) const;
  /// The items of an array in Fortran order, in C order.
  [[nodiscard]] std::string to_c_order(const std::string& data) const;
};

/// The next `size` bytes; it is an InputError if there are fewer.
std::string read_exactly(const ByteStream& stream, std::size_t size, const std::string& name);

}  // namespace lpcheck
