#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "frontends/io/output_file.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

std::string file_with(const std::string& bytes) {
  static int descriptor = -1;
  if (descriptor >= 0) close(descriptor);
  descriptor = memfd_create("input", 0);
  write_fully(descriptor, bytes, "the input");
  return fmt::format("/proc/self/fd/{}", descriptor);
}

void attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError&) {
    return;
  }
}

}  // namespace lpcheck::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const lpcheck::ThreadLimit one_thread(1);
  lpcheck::fuzz::attempt([&] { lpcheck::fuzz::LPCHECK_FUZZ_TARGET(std::string(data, data + size)); });
  return 0;
}
