#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/traces/numpy/npy.hpp"

struct zip;

namespace lpcheck {

/// The arrays of an `.npz` file, or the one array of an `.npy` file, which is then called `states`.
class NumpyArchive {
 public:
  /// If `is_transposed`, the two axes of each matrix change places.
  explicit NumpyArchive(InputFile file, bool is_transposed = false);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Names an array for messages.
  [[nodiscard]] std::string place(const std::string& array) const;
  /// In the file's order.
  [[nodiscard]] std::vector<std::string> arrays() const;
  [[nodiscard]] NpyHeader header(const std::string& array) const { return read_header(open(array), array); }
  /// The bytes of its items, in C order. An array in Fortran order has each step spread over its whole length, so it
  /// is loaded; others stream.
  [[nodiscard]] ByteStream items(const std::string& array) const;

 private:
  [[nodiscard]] ByteStream open(const std::string& array) const;
  [[nodiscard]] NpyHeader read_header(const ByteStream& stream, const std::string& array) const;

  std::string name_;
  bool is_transposed_;
  std::shared_ptr<zip> zip_;
  std::optional<InputFile> sole_array_;
};

/// Reading past the last item is what makes libzip compare the checksum.
void expect_end(const ByteStream& stream, const std::string& place);

}  // namespace lpcheck
