#include "frontends/cli/memory.hpp"

#include <gmp.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "frontends/cli/terminal.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace lpcheck::cli {
namespace {

int exit_code_without_memory = 0;

[[noreturn]] void end_without_memory() {
  tell(kOutOfMemory);
  std::_Exit(exit_code_without_memory);
}

void* or_end(void* allocated) {
  if (allocated == nullptr) end_without_memory();
  return allocated;
}

}  // namespace

void take_over_memory(int exit_code) {
  exit_code_without_memory = exit_code;
  mp_set_memory_functions(
      [](std::size_t bytes) { return or_end(std::malloc(bytes)); },
      [](void* old, std::size_t /*old_bytes*/, std::size_t bytes) { return or_end(std::realloc(old, bytes)); },
      nullptr);
  static const std::terminate_handler usual = std::set_terminate([] {
    if (errno == ENOMEM) end_without_memory();
    usual();
  });
#ifdef __GLIBC__
  // Each neuron's fit frees columns that the next one needs again. Given back to the system, they would be cleared and
  // faulted in anew, which is a tenth of the time of `extract`.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

bool is_refused_thread(const std::exception& error) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  // TBB throws a plain runtime_error.
  return system != nullptr ? system->code() == std::errc::resource_unavailable_try_again
                           : std::string_view(error.what()).starts_with("pthread_create");
}

}  // namespace lpcheck::cli
