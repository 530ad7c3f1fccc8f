#include "frontends/io/checksum.hpp"

#include <fmt/format.h>
#include <zlib.h>
#include <fstream>
#include <vector>

namespace lpcheck {

std::string checksum_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(std::size_t{1} << 16U);
  uLong sum = crc32(0, nullptr, 0);
  std::streamsize size = 0;
  while (file.read(block.data(), std::ssize(block)), file.gcount() > 0) {
    sum = crc32(sum, reinterpret_cast<const Bytef*>(block.data()), static_cast<uInt>(file.gcount()));
    size += file.gcount();
  }
  return fmt::format("{}:{:08x}", size, sum);
}

}  // namespace lpcheck
