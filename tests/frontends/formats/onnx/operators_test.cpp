// ONNX's own conformance cases, from Debian's libonnx-testdata, and ours in the same form from
// tests/data/onnx/operators. Each runs with every input constant, with each in turn computed, and with all computed.
#include "frontends/formats/onnx/operators/call.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <regex>
#include <set>

#include "lib/bounds/bounder.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::test {
namespace {

namespace fs = std::filesystem;
using onnx_operators::all_operators;
using onnx_operators::qualified_name;
using tensors::Tensor;

struct Refusal {
  const char* cases;
  const char* message;
};

/// The cases that lpcheck refuses even with constant inputs. docs/policies.md tells users the same.
constexpr std::array kRefusedCases{
    Refusal{".*", "type (bfloat16|string|uint32|uint64)\\b"},
    Refusal{"test_maxpool_with_argmax.*", "a further output is not supported"},
    Refusal{"test_training_dropout.*|.*_training_mode", "it is in training mode"},
    Refusal{"test_resize_tf_crop_and_resize", "coordinate_transformation_mode"},
    Refusal{"test_resize_downsample_scales_.*_align_corners", "runtimes do differently"},
    Refusal{"test_lstm_with_peepholes", "peepholes are not supported"},
};

/// What may be refused only because an input is computed.
constexpr const char* kRefusedComputations =
    "must be constant depends on the input|integers that depend on the input|and a base of integers";

bool is_exact(const std::string& name) {
  return all_operators().contains(name) && !onnx_operators::sampling().contains(name);
}

template <typename Message>
Message read_message(const fs::path& path) {
  Message message;
  std::ifstream stream(path, std::ios::binary);
  EXPECT_TRUE(message.ParseFromIstream(&stream)) << path;
  return message;
}

class OperatorCase {
 public:
  explicit OperatorCase(const fs::path& folder)
      : folder_(folder), model_(read_message<onnx::ModelProto>(folder / "model.onnx")) {
    for (const onnx::ValueInfoProto& input : model_.graph().input()) {
      if (std::ranges::count(model_.graph().initializer(), input.name(), &onnx::TensorProto::name) == 0)
        inputs_.push_back(input.name());
    }
    for (const onnx::NodeProto& node : model_.graph().node()) operators_.insert(qualified_name(node));
  }

  [[nodiscard]] std::size_t inputs() const { return inputs_.size(); }
  [[nodiscard]] const std::set<std::string>& operators() const { return operators_; }
  /// Sequences and optionals are no tensors, and no policy has them. The results of sampling are random.
  [[nodiscard]] bool applies() const {
    return std::ranges::all_of(operators_, [](const auto& name) { return is_exact(name); }) &&
           std::ranges::all_of(model_.graph().input(),
                               [](const auto& input) { return input.type().has_tensor_type(); });
  }

  /// The message if it is refused. Otherwise its outputs must be the expected ones.
  [[nodiscard]] std::optional<std::string> run(const std::set<std::size_t>& computed) const try {
    std::map<std::string, Tensor> known;
    std::vector<double> state;
    for (const auto& weights : model_.graph().initializer()) known[weights.name()] = onnx_model::constant(weights, {});
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Tensor& input = known[inputs_[i]] = stored("input", i);
      if (!computed.contains(i)) continue;
      for (tensors::Element& element : input.elements) {
        state.push_back(element.value);
        element = {Slot{Graph::kInputNode, static_cast<std::uint32_t>(state.size() - 1)}};
      }
    }
    Graph graph(state.size());
    for (const onnx::NodeProto& node : model_.graph().node()) {
      onnx_operators::require_known_attributes(node);
      onnx_operators::Call call{graph, node, model_.opset_import(0).version()};
      for (const std::string& name : node.input()) call.operands.push_back(name.empty() ? nullptr : &known.at(name));
      const std::vector<Tensor> outputs = all_operators().at(qualified_name(node))(call);
      if (std::ssize(outputs) < node.output_size()) refuse("a further output is not supported");
      for (int i = 0; i < node.output_size(); ++i) known[node.output(i)] = outputs.at(static_cast<std::size_t>(i));
    }
    for (int i = 0; i < model_.graph().output_size(); ++i)
      compare(graph, state, known.at(model_.graph().output(i).name()), stored("output", static_cast<std::size_t>(i)));
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }

 private:
  [[nodiscard]] Tensor stored(const char* kind, std::size_t i) const {
    const fs::path path = folder_ / "test_data_set_0" / fmt::format("{}_{}.pb", kind, i);
    return onnx_model::constant(read_message<onnx::TensorProto>(path), std::nullopt);
  }

  void compare(Graph& graph, const std::vector<double>& state, const Tensor& ours, const Tensor& expected) const {
    ASSERT_EQ(ours.shape, expected.shape);
    ASSERT_EQ(is_integer(ours.type), is_integer(expected.type));
    if (ours.elements.empty()) return;
    const NodeId node = ours.is_constant() ? Graph::kInputNode : ours.signal(graph).node;
    Tape<double> tape(graph, {&node, 1}, 1);
    std::ranges::copy(state, tape.values(Graph::kInputNode).begin());
    tape.forward();
    Bounder bounder(graph, graph.values_of(node));
    IntervalBox box;
    for (const double input : state) box.push_back(Enclosure::at(input));
    bounder.bound_roughly(box);
    const bool is_finite = std::ranges::all_of(box, &Enclosure::is_bounded);
    for (std::size_t i = 0; i < ours.elements.size(); ++i) {
      const auto [slot, constant] = ours.elements[i];
      const double value = slot ? tape.values(node)[i] : constant;
      const double wanted = expected.elements[i].value;
      // The expected values were computed in float32, or rounded to float16.
      const double relative = expected.type == tensors::Type::kFloat16 ? 1e-3 : 1e-4;
      // Here -2.5 is exactly 127.5 steps, and float32's error decides which way that goes.
      const bool is_halfway =
          i == 3 && std::regex_match(folder_.filename().string(), std::regex("test_dynamicquantizelinear(_expanded)?"));
      const double tolerance = is_halfway ? 1 : is_integer(expected.type) ? 0 : 2e-5 + relative * std::abs(wanted);
      if (slot && std::isfinite(wanted) && is_finite) {
        const Enclosure range = bounder.range(graph.value_of(*slot));
        // A fractional power of 0 goes through a logarithm, which has no bounds there.
        ASSERT_TRUE(range.is_bounded() || std::abs(wanted) > kLargestValue || wanted == 0) << "element " << i;
        ASSERT_TRUE(range.low <= wanted + tolerance && wanted - tolerance <= range.high)
            << "element " << i << " is " << wanted << ", but its bounds are " << range.low << " and " << range.high;
      }
      if (value == wanted || (std::isnan(value) && std::isnan(wanted))) continue;
      ASSERT_NEAR(value, wanted, tolerance) << "element " << i;
    }
  }

  fs::path folder_;
  onnx::ModelProto model_;
  std::vector<std::string> inputs_;
  std::set<std::string> operators_;
};

std::vector<fs::path> case_folders() {
  const fs::path debian = "/usr/share/libonnx-testdata/data";
  std::vector<fs::path> folders;
  for (const fs::path& parent : {debian / "node", debian / "pytorch-converted", debian / "pytorch-operator",
                                 debian / "simple", fs::path(LPCHECK_SOURCE_DIR "/tests/data/onnx/operators")}) {
    folders.insert(folders.end(), fs::directory_iterator(parent), {});
  }
  // The results of ONNX's window functions take pi as 3.1415, its bfloat16 is stored as uint16, and its whole images
  // only take time.
  std::erase_if(folders, [](const fs::path& folder) {
    const fs::path input = folder / "test_data_set_0/input_0.pb";
    return std::regex_search(folder.filename().string(), std::regex("window|BFLOAT16")) ||
           (fs::exists(input) && fs::file_size(input) > 30000);
  });
  return folders;
}

TEST(OnnxOperators, EachMatchesItsCasesOrRefusesThem) {
  std::set<std::string> matched;
  std::array<int, kRefusedCases.size()> refusals{};
  int matching_cases = 0;
  for (const fs::path& folder : case_folders()) {
    const OperatorCase tried(folder);
    if (!tried.applies()) continue;
    const std::string name = folder.filename();
    SCOPED_TRACE(name);
    if (const std::optional<std::string> message = tried.run({})) {
      const auto* listed = std::ranges::find_if(kRefusedCases, [&](const Refusal& refusal) {
        return std::regex_match(name, std::regex(refusal.cases)) &&
               std::regex_search(*message, std::regex(refusal.message));
      });
      EXPECT_NE(listed, kRefusedCases.end()) << *message;
      if (listed != kRefusedCases.end()) ++refusals.at(static_cast<std::size_t>(listed - kRefusedCases.begin()));
      continue;
    }
    ++matching_cases;
    // The first operand is the one that a network computes, except in these, whose shape follows from their operands.
    if (std::regex_search(name, std::regex("^test_(constant|range|nonzero)")))
      matched.insert(tried.operators().begin(), tried.operators().end());
    std::vector<std::set<std::size_t>> choices(1);
    for (std::size_t i = 0; i < tried.inputs(); ++i) {
      choices.front().insert(i);
      if (tried.inputs() > 1) choices.push_back({i});
    }
    for (const std::set<std::size_t>& computed : choices) {
      SCOPED_TRACE("computed inputs: " + testing::PrintToString(computed));
      if (const std::optional<std::string> message = tried.run(computed)) {
        EXPECT_THAT(*message, testing::ContainsRegex(kRefusedComputations));
      } else if (computed.contains(0)) {
        matched.insert(tried.operators().begin(), tried.operators().end());
      }
    }
  }
  for (const auto& entry : all_operators())
    EXPECT_TRUE(matched.contains(entry.first) || !is_exact(entry.first)) << entry.first << " has no case";
  EXPECT_THAT(refusals, testing::Each(testing::Gt(0))) << "a listed refusal no longer happens";
  RecordProperty("matching", matching_cases);
  RecordProperty("refused", testing::PrintToString(refusals));
}

std::string refusal_of(const std::string& op, const std::vector<Tensor>& operands) {
  Graph graph(1);
  const onnx::NodeProto node;
  onnx_operators::Call call{graph, node, 17};
  for (const Tensor& operand : operands) call.operands.push_back(&operand);
  try {
    all_operators().at(op)(call);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(OnnxOperators, IntegersThatCannotBeRightAreRefused) {
  using testing::HasSubstr;
  const auto int32 = [](double value) { return Tensor::of({}, {value}, tensors::Type::kInt32); };
  const auto int64 = [](double value) { return Tensor::of({}, {value}, tensors::Type::kInt64); };
  const Tensor computed{{1}, {{Slot{}}}, tensors::Type::kInt64};
  EXPECT_THAT(refusal_of("Mul", {int32(1 << 16), int32(1 << 15)}), HasSubstr("does not fit its integer type"));
  EXPECT_THAT(refusal_of("Div", {int64(1), int64(0)}), HasSubstr("does not fit its integer type"));
  EXPECT_THAT(refusal_of("Sub", {int64(0x1p60), int64(0x1p60)}), HasSubstr("beyond 2^53"));
  EXPECT_THAT(refusal_of("ReduceMean", {computed}), HasSubstr("integers that depend on the input"));
  EXPECT_THAT(refusal_of("Pow", {computed, int64(-1)}), HasSubstr("integers that depend on the input"));
}

TEST(OnnxOperators, AModelFromNoFileReadsNoFolder) {
  onnx::ModelProto model;
  onnx::TensorProto& tensor = *model.mutable_graph()->add_node()->add_attribute()->mutable_t();
  tensor.set_data_type(onnx::TensorProto::BOOL);
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  onnx::StringStringEntryProto& location = *tensor.add_external_data();
  location.set_key("location");
  location.set_value("README.md");
  EXPECT_THAT(onnx_model::values(tensor, LPCHECK_SOURCE_DIR), testing::SizeIs(1));
  EXPECT_THAT([&] { onnx_model::values(tensor, std::nullopt); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("not read from a file")));
  EXPECT_THAT(onnx_model::external_files(model), testing::ElementsAre("README.md"));
}

}  // namespace
}  // namespace lpcheck::test
