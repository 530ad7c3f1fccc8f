#include "frontends/formats/traces/numpy/npy.hpp"
#include "frontends/formats/traces/trace_files.hpp"
#include "lib/support/error.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

void trace(const std::string& bytes) {
  const TraceFiles files{{file_with(bytes)}, bytes.size() % 2 == 0};
  attempt([&] { NpyHeader::read(InputFile(files.paths.front()).bytes(), "input"); });
  const Trace opened = files.open(Passes::kSeveral);
  const auto read = [&](const std::vector<std::size_t>& texts) {
    std::vector<double> values;
    opened.scan({.columns = {opened.columns().back()}, .returns = true, .texts = texts}, [&](const Batch& batch) {
      return [&] { values.insert(values.end(), batch.columns[0].begin(), batch.columns[0].end()); };
    });
    return values;
  };
  if (opened.columns().empty()) return;
  const std::vector<double> fast = read({});
  // Asking for all the text sends every row down the general path, which the fast one must agree with.
  attempt([&] {
    if (read(opened.all_positions()) != fast) throw SelfCheckError("the two ways through a file disagree");
  });
}

}  // namespace lpcheck::fuzz
