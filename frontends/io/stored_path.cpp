#include "frontends/io/stored_path.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "lib/support/text.hpp"

namespace lpcheck {

std::string path_from_here(const std::string& path) {
  const std::filesystem::path given(path);
  if (!given.is_absolute()) return path;
  // The file itself may be a link, whose name is the one that the user knows.
  return (std::filesystem::proximate(given.parent_path()) / given.filename()).lexically_normal().string();
}

std::string stored_path(const std::string& path) {
  if (!path.starts_with('/')) return path;
  const std::string relative = path_from_here(path);
  return relative.starts_with("../") ? std::filesystem::path(path).filename().string() : relative;
}

std::string with_stored_paths(std::string text, std::span<const std::string> paths) {
  if (text.find('/') == std::string::npos) return text;
  for (const std::string& path : paths) {
    if (path.starts_with('/') && text.find(printable(path)) != std::string::npos)
      boost::replace_all(text, printable(path), printable(stored_path(path)));
  }
  return text;
}

}  // namespace lpcheck
