#include "frontends/formats/python/process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <python_scripts.hpp>

#include "lib/support/error.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string& preferred_python() {
  static std::string path;
  return path;
}

/// This process's environment, but one in which Python does not look for modules in the working folder, where a file
/// such as signal.py would be run in place of a library.
std::vector<std::string> isolated_environment() {
  constexpr std::string_view kModulePath = "PYTHONPATH=";
  std::vector<std::string> settings{"PYTHONSAFEPATH=1"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string& setting = settings.emplace_back(*entry);
    if (!setting.starts_with(kModulePath)) continue;
    std::vector<std::string> folders = split(setting.substr(kModulePath.size()), ':');
    std::erase_if(folders, [](const std::string& folder) {
      std::error_code ignored;
      return folder.empty() || std::filesystem::equivalent(folder, ".", ignored);
    });
    setting = std::string(kModulePath) + join(folders, ":");
  }
  return settings;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void prefer_python(const std::string& path) { preferred_python() = path; }

std::vector<std::string> python_candidates() {
  if (const char* named = std::getenv("LPCHECK_PYTHON"); named != nullptr && *named != 0) return {named};
  std::vector<std::string> candidates;
  if (!preferred_python().empty()) candidates.push_back(preferred_python());
  std::error_code error;
  std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  // auditwheel moves the command from PREFIX/bin to PREFIX/lib/python3.N/site-packages/lpcheck.scripts.
  if (folder.filename() == "lpcheck.scripts") folder = (folder / "../../../../bin").lexically_normal();
  const std::filesystem::path beside = folder / "python3";
  if (!error && std::filesystem::exists(beside, error)) candidates.push_back(beside);
  candidates.emplace_back("python3");
  return candidates;
}

std::vector<double> SentArray::numbers() const {
  std::vector<double> values(header.items());
  header.numbers(data.data(), 1, values);
  return values;
}

std::vector<std::string> SentArray::texts() const {
  std::vector<std::string> values(header.items());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = header.text(&data[i * header.item_bytes]);
  return values;
}

PythonProcess::PythonProcess(const std::string& python, const std::vector<std::string>& arguments, std::string name)
    : name_(std::move(name)) {
  std::vector<std::string> words{python, "-c", assets::serve_py};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment = isolated_environment();

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    refuse("{}: cannot connect to Python: {}", name_, std::strerror(errno));
  socket_ = ends[0];
  // With room for a block or two, Python reads on while the last one is in use. The system may grant less.
  constexpr int kBufferBytes = 1 << 22;
  setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &kBufferBytes, sizeof(kBufferBytes));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t process = 0;
  if (posix_spawnp(&process, python.c_str(), &actions, nullptr, pointers_to(words).data(),
                   pointers_to(environment).data()) == 0)
    process_ = process;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
}

PythonProcess::~PythonProcess() {
  close(socket_);
  if (process_) waitpid(*process_, nullptr, 0);
}

ByteStream PythonProcess::stream() const {
  return [this](std::span<char> buffer) {
    ssize_t count = 0;
    do {
      count = read(socket_, buffer.data(), buffer.size());
    } while (count < 0 && errno == EINTR);
    if (count > 0) return static_cast<std::size_t>(count);
    has_stopped();
  };
}

void PythonProcess::has_stopped() const {
  // Ctrl-C ends the process too.
  InterruptScope::poll();
  refuse("{}: the Python process that reads it stopped early; it needs Python 3.10 or later (see LPCHECK_PYTHON)",
         name_);
}

void PythonProcess::send(std::span<const std::byte> rest) const {
  while (!rest.empty()) {
    const ssize_t count = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    // A process that has ended may have said why, which the next read finds.
    if (count < 0 && errno != EINTR) return;
    rest = rest.subspan(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

std::vector<double> PythonProcess::next_numbers(std::size_t count) {
  std::vector<double> numbers(count);
  std::memcpy(numbers.data(), read_exactly(stream(), count * sizeof(double), name_).data(), count * sizeof(double));
  return numbers;
}

char PythonProcess::next_message() {
  const char letter = read_exactly(stream(), 1, name_).front();
  if (letter == 'E') refuse("{}: {}", name_, printable(join(next_array().texts(), " ")));
  return letter;
}

SentArray PythonProcess::next_array() {
  SentArray array{NpyHeader::read(stream(), name_)};
  if (!array.header.holds_numbers() && !array.header.holds_text()) refuse("{}: a column has an unknown type", name_);
  array.data = read_exactly(stream(), array.header.items() * array.header.item_bytes, name_);
  return array;
}

}  // namespace lpcheck
