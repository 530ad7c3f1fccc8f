#include "frontends/formats/traces/numpy/numpy_archive.hpp"

#include <unistd.h>
#include <zip.h>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

NumpyArchive::NumpyArchive(InputFile file, bool is_transposed) : name_(file.name()), is_transposed_(is_transposed) {
  if (file.peek(4).starts_with("\x93NUM")) {
    sole_array_ = std::move(file);
    return;
  }
  const int descriptor = file.duplicate_descriptor();
  int code = 0;
  zip_ = {zip_fdopen(descriptor, 0, &code), [](zip_t* zip) {
            if (zip != nullptr) zip_discard(zip);
          }};
  if (zip_) return;
  close(descriptor);
  refuse("{}: the .npz archive is truncated or corrupt", name_);
}

std::string NumpyArchive::place(const std::string& array) const {
  return sole_array_ ? name_ : fmt::format("{}, array {}", name_, quote(array));
}

std::vector<std::string> NumpyArchive::arrays() const {
  if (sole_array_) return {"states"};
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
    const char* found = zip_get_name(zip_.get(), static_cast<zip_uint64_t>(i), 0);
    const std::string_view member = found != nullptr ? found : "";
    if (member.ends_with(".npy")) names.emplace_back(member.substr(0, member.size() - 4));
  }
  return names;
}

ByteStream NumpyArchive::open(const std::string& array) const {
  if (sole_array_) return InputFile(*sole_array_).bytes();
  // The deleter keeps the archive open for as long as its member is.
  const std::shared_ptr<zip_file_t> member(zip_fopen(zip_.get(), (array + ".npy").c_str(), 0),
                                           [zip = zip_](zip_file_t* file) {
                                             if (file != nullptr) zip_fclose(file);
                                           });
  if (!member) refuse("{}: {}", place(array), zip_strerror(zip_.get()));
  return [member, where = place(array)](std::span<char> buffer) {
    const zip_int64_t count = zip_fread(member.get(), buffer.data(), buffer.size());
    if (count < 0) refuse("{}: the data is corrupt ({})", where, zip_file_strerror(member.get()));
    return static_cast<std::size_t>(count);
  };
}

NpyHeader NumpyArchive::read_header(const ByteStream& stream, const std::string& array) const {
  NpyHeader header = NpyHeader::read(stream, place(array));
  if (is_transposed_ && header.shape.size() == 2) {
    std::swap(header.shape[0], header.shape[1]);
    header.fortran_order = !header.fortran_order;
  }
  return header;
}

ByteStream NumpyArchive::items(const std::string& array) const {
  ByteStream stream = open(array);
  const NpyHeader found = read_header(stream, array);
  if (!found.fortran_order) return stream;
  const std::size_t bytes = found.items() * found.item_bytes;
  if (bytes > limits::kArrayBytes)
    refuse("{}: larger than the limit of {} MiB", place(array), limits::kArrayBytes >> 20U);
  const std::string data = read_exactly(stream, bytes, place(array));
  expect_end(stream, place(array));
  return prepend(found.to_c_order(data), [](std::span<char> /*buffer*/) { return std::size_t{0}; });
}

void expect_end(const ByteStream& stream, const std::string& place) {
  char extra = 0;
  if (stream({&extra, 1}) != 0) refuse("{}: there is more data than its shape says", place);
}

}  // namespace lpcheck
