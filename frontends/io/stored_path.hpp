#pragma once

#include <span>
#include <string>

/// What lpcheck stores is committed and passed around, so it must not say where on this machine a file was.
namespace lpcheck {

/// An absolute path as one from the working folder if it lies within that, and otherwise as its bare name.
std::string stored_path(const std::string& path);
/// The text with each of those paths in that form.
std::string with_stored_paths(std::string text, std::span<const std::string> paths);
/// A path that leads to the file from the working folder, for a file that must find it again.
std::string path_from_here(const std::string& path);

}  // namespace lpcheck
