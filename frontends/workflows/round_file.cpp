#include "frontends/workflows/round_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "frontends/io/input_file.hpp"
#include "frontends/io/output_file.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

RoundFile::RoundFile(const std::string& output) : output_(output), path_(output) {
  std::ignore = OutputFile(output);
  if (!std::filesystem::is_regular_file(output)) return;
  std::filesystem::path aside = output;
  path_ = aside.replace_extension(".unproved" + aside.extension().string()).string();
  std::ignore = OutputFile(path_);
}

void RoundFile::promote() {
  if (path_ == output_) return;
  // A copy follows a link and keeps the file's permissions, as a rename would not.
  InputFile file(path_);
  write_file(output_, read_all(file.bytes(), limits::kNetworkBytes, file.name()));
  std::filesystem::remove(path_);
  path_ = output_;
}

std::string RoundFile::note() const {
  return path_ == output_ ? "" : fmt::format("{} was left as it was, since this did not pass.", printable(output_));
}

}  // namespace lpcheck
