#include "tests/support/property.hpp"

#include <gtest/gtest-spi.h>
#include <rapidcheck.h>

#include <sstream>

namespace lpcheck::test {

void for_all(int cases, const std::function<void()>& body) {
  const auto property = [&] {
    testing::TestPartResultArray failures;
    {
      const testing::ScopedFakeTestPartResultReporter intercept(&failures);
      body();
    }
    if (failures.size() > 0) RC_FAIL(testing::PrintToString(failures.GetTestPartResult(0)));
  };
  rc::detail::TestParams parameters;
  parameters.seed = 20231106;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

int pick(int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1)); }

}  // namespace lpcheck::test
