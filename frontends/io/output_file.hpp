#pragma once

#include <string>
#include <string_view>

namespace lpcheck {

enum class Durability : bool {
  kLazy,    ///< for thousands of small files, where waiting for the disk each time would take minutes
  kSynced,  ///< on the disk before it takes the earlier file's place
};

/// A file that appears whole or not at all. Until commit(), an earlier file of that name is untouched, and the new
/// one has no name, so even a killed process leaves nothing behind. `-`, pipes and devices are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Small writes are gathered, so nothing is sure to have been written before commit().
  void write(std::string_view bytes);
  void commit(Durability durability = Durability::kSynced);

 private:
  [[noreturn]] void fail() const;
  void flush();

  std::string name_;
  std::string target_;     ///< empty when writing directly
  std::string temporary_;  ///< set while the new file has a name of its own
  std::string pending_;
  int descriptor_ = -1;
};

void write_file(const std::string& path, std::string_view bytes, Durability durability = Durability::kSynced);
void write_fully(int descriptor, std::string_view bytes, std::string_view name);
void make_directory(const std::string& path);
}  // namespace lpcheck
