#include <gmock/gmock.h>

#include <cmath>

#include "lpcheck/lpcheck.hpp"

namespace {

namespace api = lpcheck::api;
using StepVerdict = api::Interpreter::Verdict;

api::Program signs_of(const std::vector<std::string>& formulas) {
  std::string text = "state x in [-5, 5]\nstate y\n";
  for (std::size_t n = 0; n < formulas.size(); ++n) {
    text += "neuron z" + std::to_string(n) + " {\nno: not (" + formulas[n] + ")\nyes: " + formulas[n] +
            "\nwhen (-inf, 0.1] -> no\nwhen (0.1, 9] -> yes\n}\n";
  }
  return api::Program::parse(text);
}

TEST(Library, VerifiesRequirements) {
  const api::Program requirements = api::Program::parse(
      "state theta in [-1, 1]\nstate theta_dot in [-1, 1]\nrequire limited: a0 <= 2\nrequire idle: a0 <= 0\n");
  const api::Network network = api::Network::load(LPCHECK_SOURCE_DIR "/examples/pendulum/fc.policy");
  const api::Result result = api::verify(requirements, {.network = network});
  EXPECT_EQ(result.status, api::Status::kFail);
  EXPECT_THAT(result.text(), testing::StartsWith("FAIL: 1 of 2 requirements refuted, 1 proved"));
  EXPECT_GT(result.number("/requirements/1/outputs/a0"), 0);
  EXPECT_THROW(api::verify(requirements, {}), api::Error);
}

TEST(Library, VerifiesTrajectoriesAndHistories) {
  const api::Network network = api::Network::load(LPCHECK_SOURCE_DIR "/examples/pendulum/gru.policy");
  const api::Program upright =
      api::Program::parse("start theta == 0.1 and theta_dot == 0\nrequire r: always [0, 20] theta <= 0.2\n");
  EXPECT_EQ(api::verify(upright, {.network = network, .env = "pendulum"}).status, api::Status::kPass);
  const api::Program limited = api::Program::parse("require r: a0 <= 2\n");
  EXPECT_EQ(api::verify(limited, {.network = network, .history = 3}).number("/network/memory/history"), 3);
}

TEST(EmbeddedInterpreter, InfersRulesAndRanges) {
  api::Interpreter interpreter(signs_of({"x > 1", "x > 2"}));
  EXPECT_EQ(interpreter.step(std::vector{1.0, 0.0}), StepVerdict::kConsistent);
  EXPECT_THAT(interpreter.ranges(),
              testing::ElementsAre(testing::FieldsAre(1, 2), testing::FieldsAre(-HUGE_VAL, HUGE_VAL)));
  EXPECT_EQ(interpreter.step(std::vector{0.1F, 1.0F}), StepVerdict::kConflict);
  EXPECT_THAT(interpreter.rules(), testing::ElementsAre(0, 1));
  EXPECT_THROW(interpreter.step(std::vector{0.0}), api::Error);
}

TEST(EmbeddedInterpreter, ScoresTheStateAgainstTheInferredRules) {
  api::Interpreter interpreter(signs_of({"x > 1", "x + y > 2"}));
  EXPECT_DOUBLE_EQ(interpreter.score(std::vector{1.0, 1.0}, std::vector{4.0, -3.0}), 1);
  EXPECT_DOUBLE_EQ(interpreter.score(std::vector{1.0, 1.0}, std::vector{4.0, 0.0}), -2);
  // As a double 0.1F is above the band's end, but it stands for 0.1.
  EXPECT_DOUBLE_EQ(interpreter.score(std::vector{0.1F, 1.0F}, std::vector{4.0F, 0.0F}), 3);
  EXPECT_EQ(interpreter.score(std::vector{1.0, std::nan("")}, std::vector{4.0, 0.0}), HUGE_VAL);
  EXPECT_EQ(interpreter.score(std::vector{1.0, 1.0}, std::vector{std::nan(""), 0.0}), HUGE_VAL);
  EXPECT_THROW(static_cast<void>(interpreter.score(std::vector{1.0, 1.0}, std::vector{4.0})), api::Error);
}

TEST(EmbeddedInterpreter, NeverCallsWhatItCannotJudgeConsistent) {
  api::Interpreter boxes(signs_of({"x > 1", "x > 2"}));
  for (const double uncovered : {10.0, std::nan(""), -HUGE_VAL}) {
    EXPECT_EQ(boxes.step(std::vector{1.0, uncovered}), StepVerdict::kUnknown);
    EXPECT_EQ(boxes.rules()[1], api::Interpreter::kUncovered);
  }
  api::Interpreter slanted(signs_of({"x > 0", "y > 0", "x + y < 0"}));
  EXPECT_EQ(slanted.step(std::vector{1.0, 1.0, 1.0}), StepVerdict::kUnknown);
}

TEST(InstalledInterface, ChecksColumnsAndGivesNumbers) {
  const api::Trace trace = api::Trace::from_columns({{"z0", {1, 0, 0, 1}}, {"z1", {0, 1, 0, 1}}});
  const api::Result result =
      api::check(signs_of({"x > 1", "x > 2"}), {.trace = trace, .gates = {{"max-conflict-rate", 0.2}}});
  EXPECT_EQ(result.status, api::Status::kFail);
  EXPECT_EQ(result.number("/trace/conflict_rate"), 0.25);
  EXPECT_EQ(result.number("/metrics/r2"), std::nullopt);
  EXPECT_THROW(std::ignore = result.number("/trace/rate"), api::Error);
}

TEST(InstalledInterface, ShardsThatDoNotAllAnswerGiveNoFigure) {
  const api::Trace shard = api::Trace::from_columns({{"z0", {1}}, {"z1", {0}}});
  const auto first_only = [&](const std::vector<std::string>& jobs, const auto& accept) {
    accept(shard.run_job(jobs[0]));
  };
  const api::Program program = signs_of({"x > 1", "x > 2"});
  EXPECT_EQ(api::check(program, {.trace = api::Trace::from_shards(1, first_only)}).number("/trace/steps"), 1);
  EXPECT_THROW(api::check(program, {.trace = api::Trace::from_shards(2, first_only)}), api::Error);
}

}  // namespace
