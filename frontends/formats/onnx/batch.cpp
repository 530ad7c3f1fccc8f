// Which axes of a model's inputs are a batch. No name or position tells: PyTorch's recurrent layers put time where a
// batch usually is. So the model is lowered with several rows, and the expressions that compute them are compared.
#include "frontends/formats/onnx/batch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "frontends/formats/onnx/row_forms.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// By the name of an input, its axis of rows. An input without one is shared by all rows.
using RowAxes = std::map<std::string, std::size_t>;

std::vector<OnnxPort> ports_of(const LoweringPlan& plan) {
  std::vector<OnnxPort> ports = plan.observations;
  for (const MemoryPair& pair : plan.memory) ports.push_back(pair.input);
  return ports;
}

LoweringPlan with_rows(LoweringPlan plan, const RowAxes& axes, std::int64_t rows) {
  const auto resize = [&](OnnxPort& port) {
    if (axes.contains(port.name)) port.shape[axes.at(port.name)] = rows;
  };
  std::ranges::for_each(plan.observations, resize);
  for (MemoryPair& pair : plan.memory) resize(pair.input);
  return plan;
}

/// The model, lowered with so many rows.
struct RowTrial {
  OnnxLowering lowered;
  std::int64_t rows;
  /// By value.
  std::vector<RowForm> forms;
};

class BatchFinder {
 public:
  BatchFinder(const BatchQuestion& question, LoweringPlan& plan, Binding& binding)
      : question_(question), plan_(plan), binding_(binding), results_(plan.computed()) {}

  OnnxLowering run() && {
    if (question_.no_batch) return question_.lower(plan_);
    const std::int64_t fixed = fixed_rows();
    OnnxLowering lowered = fixed > 1 ? lower_fixed_rows(fixed) : lower_open_rows();
    assume_open_axes(lowered);
    return lowered;
  }

 private:
  /// The first extent that all observations share, unless the user gave it.
  [[nodiscard]] std::int64_t fixed_rows() const {
    const tensors::Shape& first = plan_.observations.front().shape;
    const bool is_shared = std::ranges::all_of(plan_.observations, [&](const OnnxPort& input) {
      return input.shape.size() >= 2 && input.shape[0] == first[0] && !input.is_first_extent_given;
    });
    return is_shared ? first[0] : 1;
  }

  /// Recurrent operators keep the batch of their memory on the second axis.
  [[nodiscard]] RowAxes first_axes(std::int64_t rows) const {
    RowAxes axes;
    for (const OnnxPort& input : plan_.observations) axes[input.name] = 0;
    for (const MemoryPair& pair : plan_.memory) {
      const tensors::Shape& shape = pair.input.shape;
      const std::size_t axis = shape.size() == 3 && shape[1] == rows ? 1 : 0;
      if (!shape.empty() && shape[axis] == rows) axes[pair.input.name] = axis;
    }
    return axes;
  }

  std::vector<RowForm> forms_of(const OnnxLowering& lowered, const RowAxes& axes, std::int64_t rows) {
    const std::vector<OnnxPort> ports = ports_of(with_rows(plan_, axes, rows));
    const auto count = static_cast<std::size_t>(rows);
    std::vector<RowForm> inputs;
    for (std::size_t p = 0; p < ports.size(); ++p) {
      const std::size_t size = ports[p].size();
      const auto axis = axes.find(ports[p].name);
      const std::size_t run =
          axis == axes.end() ? size : static_cast<std::size_t>(tensors::strides_of(ports[p].shape)[axis->second]);
      for (std::size_t i = 0; i < size; ++i) {
        inputs.push_back({table_.input(p, i / (run * count) * run + i % run),
                          axis == axes.end() ? RowForm::kNoRow : static_cast<std::uint32_t>(i / run % count)});
      }
    }
    return table_.of_graph(lowered.graph(), inputs);
  }

  [[nodiscard]] std::optional<OnnxLowering> try_to_lower(const LoweringPlan& plan) const {
    try {
      return question_.lower(plan);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  RowTrial trial(OnnxLowering lowered, const RowAxes& axes, std::int64_t rows) {
    std::vector<RowForm> forms = forms_of(lowered, axes, rows);
    return {std::move(lowered), rows, std::move(forms)};
  }

  std::optional<RowTrial> attempt(const RowAxes& axes, std::int64_t rows) {
    std::optional<OnnxLowering> lowered = try_to_lower(with_rows(plan_, axes, rows));
    return lowered ? std::optional(trial(std::move(*lowered), axes, rows)) : std::nullopt;
  }

  std::vector<RowForm> forms_of(RowTrial& trial, const std::string& tensor) {
    return table_.of_tensor(trial.lowered.tensor(tensor), trial.lowered.graph(), trial.forms);
  }

  /// The forms that each row has, if they are the same and read no other row. Rows take turns in runs of `run`.
  static std::optional<std::vector<std::uint32_t>> common_row(const std::vector<RowForm>& forms, std::size_t rows,
                                                              std::size_t run) {
    if (run == 0 || forms.size() % (run * rows) != 0) return std::nullopt;
    std::vector<std::uint32_t> first;
    for (std::size_t i = 0; i < forms.size(); ++i) {
      const std::size_t row = i / run % rows;
      if (!forms[i].reads_only(row) || forms[i].form != forms[i - row * run].form) return std::nullopt;
      if (row == 0) first.push_back(forms[i].form);
    }
    return first;
  }

  /// For each axis of the tensor, the run that rows would have on it. Recurrent layers keep theirs behind the steps.
  static std::vector<std::size_t> possible_runs(RowTrial& trial, const std::string& tensor) {
    const tensors::Shape& shape = trial.lowered.tensor(tensor).shape;
    const tensors::Shape strides = tensors::strides_of(shape);
    std::vector<std::size_t> runs;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      runs.push_back(static_cast<std::size_t>(strides[axis] * (shape[axis] / trial.rows)));
    return runs;
  }

  /// Whether each row of every result is what the model computes for that row alone.
  bool repeats(RowTrial& many, const OnnxLowering& single, const RowAxes& axes) {
    const std::vector<RowForm> values = forms_of(single, axes, 1);
    return std::ranges::all_of(results_, [&](const std::string& name) {
      std::vector<std::uint32_t> alone;
      for (const RowForm each : table_.of_tensor(*single.find(name), single.graph(), values))
        alone.push_back(each.form);
      const std::vector<RowForm> forms = forms_of(many, name);
      return std::ranges::any_of(possible_runs(many, name), [&](std::size_t run) {
        return common_row(forms, static_cast<std::size_t>(many.rows), run) == alone;
      });
    });
  }

  /// For a node whose constant result grows with the rows: whether it may give each row a value by its number.
  static bool numbers_rows(const onnx::NodeProto& node, const OnnxLowering& many, const OnnxLowering& single) {
    if (!is_one_of(node.op_type(), {"Slice", "Gather"}))
      return is_one_of(node.op_type(), {"Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal", "Trilu"});
    // It reads a stored table, and not zeros that were made for each row.
    return many.find(node.input(0))->shape == single.find(node.input(0))->shape;
  }

  /// A few rows speak for more only if no operator counts along them. One that pads, cuts or slides a window along the
  /// rows, or takes a table's entry for each, may treat the first few alike and later ones otherwise.
  [[nodiscard]] bool grows_evenly(const RowTrial& many, const OnnxLowering& single, const RowAxes& axes) const {
    const OnnxWiring& wiring = question_.wiring;
    for (const int position : wiring.ancestors(results_, OnnxWiring::Through::kValues)) {
      const onnx::NodeProto& node = wiring.graph().node(position);
      for (const std::string& name : node.output()) {
        const tensors::Tensor* one = single.find(name);
        const tensors::Tensor* all = many.lowered.find(name);
        if (one == nullptr || all == nullptr) continue;
        const bool reads_rows = std::ranges::any_of(wiring.inputs_behind(name),
                                                    [&](const std::string& input) { return axes.contains(input); });
        if (reads_rows && all->elements.empty()) return false;
        if (!reads_rows || all->is_constant()) {
          if (all->shape != one->shape && numbers_rows(node, many.lowered, single)) return false;
          continue;
        }
        const bool slides = is_one_of(node.op_type(), {"Conv", "FusedConv", "MaxPool", "AveragePool"});
        if (std::ssize(all->elements) != std::ssize(one->elements) * many.rows ||
            (slides && all->shape[0] == one->shape[0]))
          return false;
      }
    }
    return true;
  }

  /// Most policies are layers and activations, which keep the rows of their first axis apart by definition. Seeing that
  /// saves lowering them again.
  [[nodiscard]] bool is_dense_stack(const OnnxLowering& single, const RowAxes& axes) const {
    const OnnxWiring& wiring = question_.wiring;
    const auto is_one_row = [&](const std::string& name) {
      const tensors::Tensor* tensor = single.find(name);
      return tensor != nullptr && tensor->rank() >= 2 && tensor->shape[0] == 1;
    };
    const auto is_computed = [&](const std::string& name) { return !wiring.inputs_behind(name).empty(); };
    const auto keeps_rows = [&](int position) {
      const onnx::NodeProto& node = wiring.graph().node(position);
      if (node.op_type() == "Constant") return true;
      const bool has_fixed_weights =
          node.input_size() > 0 && std::none_of(node.input().begin() + 1, node.input().end(), is_computed);
      if (node.op_type() == "Flatten") return onnx_model::integer(node, "axis", 1) == 1;
      const bool is_layer =
          is_one_of(node.op_type(), {"Gemm", "MatMul", "Conv", "MaxPool", "AveragePool", "BatchNormalization"}) &&
          has_fixed_weights && onnx_model::integer(node, "transA", 0) == 0;
      const bool is_pointwise = is_one_of(node.op_type(), {"Relu", "LeakyRelu", "Elu", "Tanh", "Sigmoid", "Clip", "Add",
                                                           "Sub", "Mul", "Div", "Identity", "Cast"});
      if (!is_layer && !is_pointwise) return false;
      // Broadcasting would move the rows of an operand that has fewer axes.
      const auto lines_up = [&](const std::string& name) {
        return !is_computed(name) ||
               (is_one_row(name) && single.find(name)->rank() == single.find(node.output(0))->rank());
      };
      return !is_computed(node.output(0)) ||
             (is_one_row(node.output(0)) && std::ranges::all_of(node.input(), lines_up));
    };
    const auto leads = [&](const auto& entry) { return entry.second == 0 && is_one_row(entry.first); };
    return axes.size() == ports_of(plan_).size() && std::ranges::all_of(axes, leads) &&
           std::ranges::all_of(results_, is_computed) &&
           std::ranges::all_of(wiring.ancestors(results_, OnnxWiring::Through::kShapes), keeps_rows);
  }

  static bool leads_with_rows(RowTrial& trial, const std::string& tensor) {
    const tensors::Shape& shape = trial.lowered.tensor(tensor).shape;
    return !shape.empty() && shape[0] == trial.rows;
  }

  /// For a model that has the number of its rows in a constant. If they are a batch, the plan gives the state to each.
  bool copies_serve(RowTrial& whole, const RowAxes& axes, const std::string& remedy) {
    if (!leads_with_rows(whole, question_.action)) return false;
    const auto rows = static_cast<std::size_t>(whole.rows);
    std::map<std::string, std::size_t> runs;
    const bool are_alike = std::ranges::all_of(plan_.wanted, [&](const std::string& name) {
      const std::vector<RowForm> forms = forms_of(whole, name);
      return std::ranges::any_of(possible_runs(whole, name), [&](std::size_t run) {
        runs[name] = run;
        return common_row(forms, rows, run).has_value();
      });
    });
    if (are_alike && plan_.memory.empty()) {
      plan_ = with_rows(plan_, axes, 1);
      plan_.copies = whole.rows;
      plan_.runs = runs;
      binding_.batch = rows;
      return true;
    }
    // Where even the first action reads other rows, they are plainly one observation.
    const std::vector<RowForm> action = forms_of(whole, question_.action);
    const auto first = std::span(action).first(action.size() / rows);
    if (!std::ranges::all_of(first, [](RowForm each) { return each.reads_only(0); })) return false;
    const bool mixes = std::ranges::count(action, RowForm::kSeveralRows, &RowForm::row) > 0;
    refuse("the {} rows of input {} are not a batch, since {}; {}", rows, quote(plan_.observations.front().name),
           are_alike ? "their number is built into a recurrent model"
           : mixes   ? "later rows depend on earlier ones, as steps in time do"
                     : "they do not all compute the same function of their own row",
           remedy);
  }

  OnnxLowering lower_fixed_rows(std::int64_t rows) {
    constexpr std::int64_t kMostRowsTried = 64;
    const RowAxes axes = first_axes(rows);
    std::optional<OnnxLowering> single = try_to_lower(with_rows(plan_, axes, 1));
    const auto one_row = [&] {
      plan_ = with_rows(plan_, axes, 1);
      binding_.batch = static_cast<std::size_t>(rows);
      return std::move(single.value());
    };
    const auto repeats_single = [&](RowTrial& many) {
      return single && leads_with_rows(many, question_.action) && repeats(many, *single, axes);
    };
    if (single && is_dense_stack(*single, axes)) return one_row();
    if (single && rows > kMostRowsTried) {
      std::optional<RowTrial> sample = attempt(axes, kMostRowsTried);
      if (sample && grows_evenly(*sample, *single, axes) && repeats_single(*sample)) return one_row();
    }
    RowTrial whole = trial(question_.lower(with_rows(plan_, axes, rows)), axes, rows);
    if (repeats_single(whole)) return one_row();
    if (!copies_serve(whole, axes, "give --no-batch to take them all as one observation"))
      return std::move(whole.lowered);
    return question_.lower(plan_);
  }

  /// A model may declare its batch open, and yet have the rows of the export's dummy input in a constant.
  OnnxLowering lower_open_rows() {
    const bool is_open =
        std::ranges::all_of(plan_.observations, [](const OnnxPort& input) { return input.open_axes.contains(0); });
    if (!is_open || !plan_.memory.empty()) return question_.lower(plan_);
    const RowAxes axes = first_axes(1);
    const auto settles_on = [&](std::int64_t rows) {
      std::optional<RowTrial> whole = rows > 1 ? attempt(axes, rows) : std::nullopt;
      if (!whole) return false;
      const std::string remedy =
          fmt::format("give --inputs {} to take them all as one observation, or --no-batch to feed one row",
                      shell_word(shapes_text(with_rows(plan_, axes, rows))));
      if (!copies_serve(*whole, axes, remedy)) return false;
      for (OnnxPort& input : plan_.observations) input.open_axes.erase(0);
      return true;
    };
    try {
      OnnxLowering single = question_.lower(plan_);
      const tensors::Shape& action = single.tensor(question_.action).shape;
      if (action.size() < 2 || !settles_on(action[0])) return single;
    } catch (const tensors::RowsMismatch& mismatch) {
      if (!settles_on(mismatch.rows)) throw;
    }
    return question_.lower(plan_);
  }

  /// As `--inputs` takes them.
  static std::string shapes_text(const LoweringPlan& plan) {
    std::vector<std::string> parts;
    for (const OnnxPort& input : plan.observations) {
      parts.push_back(input.open_axes.empty() ? input.name
                                              : fmt::format("{}={}", input.name, fmt::join(input.shape, "x")));
    }
    return join(parts, ",");
  }

  /// The axes that would grow with this one. Exporters often give each input's batch a name of its own, so without a
  /// namesake it is the open axis at the same place among an input's, or else the last.
  [[nodiscard]] RowAxes companions(const OnnxPort& lead, std::size_t axis) const {
    const std::string& name = lead.open_axes.at(axis);
    const std::ptrdiff_t place = std::distance(lead.open_axes.begin(), lead.open_axes.find(axis));
    RowAxes axes{{lead.name, axis}};
    for (const OnnxPort& port : ports_of(plan_)) {
      if (port.open_axes.empty()) continue;
      const auto namesake =
          std::ranges::find_if(port.open_axes, [&](const auto& open) { return !name.empty() && open.second == name; });
      const auto by_place = std::next(port.open_axes.begin(), std::min(place, std::ssize(port.open_axes) - 1));
      axes.emplace(port.name, (namesake != port.open_axes.end() ? namesake : by_place)->first);
    }
    return axes;
  }

  bool is_open_batch(const OnnxLowering& single, const RowAxes& axes) {
    if (is_dense_stack(single, axes)) return true;
    // The lesser is for a model that is too large for the greater.
    for (const std::int64_t rows : {3, 2}) {
      if (std::optional<RowTrial> many = attempt(axes, rows))
        return grows_evenly(*many, single, axes) && repeats(*many, single, axes);
    }
    return false;
  }

  void assume_open_axes(const OnnxLowering& single) {
    std::set<std::pair<std::string, std::size_t>> batches;
    std::vector<std::string> assumed;
    for (const OnnxPort& port : ports_of(plan_)) {
      if (!port.has_shape) assumed.push_back(fmt::format("the shape of input {}", quote(port.name)));
      for (const auto& [axis, name] : port.open_axes) {
        if (batches.contains({port.name, axis})) continue;
        if (const RowAxes axes = companions(port, axis); plan_.copies == 1 && is_open_batch(single, axes)) {
          batches.insert(axes.begin(), axes.end());
        } else {
          assumed.push_back(fmt::format("axis {}{} of input {}", axis, name.empty() ? "" : " (" + quote(name) + ")",
                                        quote(port.name)));
        }
      }
    }
    if (assumed.empty()) return;
    // Beside a fixed batch, --no-batch would say too much.
    const bool has_batch = binding_.batch > 1;
    const LoweringPlan shown =
        has_batch ? with_rows(plan_, first_axes(1), static_cast<std::int64_t>(binding_.batch)) : plan_;
    binding_.assume(Assumption::Kind::kAxis, has_batch ? "--inputs" : "--no-batch",
                    fmt::format("the model leaves {} open. That is taken as 1, but it is not a batch, so another "
                                "length may give other actions; {}set the length in --inputs {}",
                                join(assumed, " and "), has_batch ? "" : "confirm 1 with --no-batch, or ",
                                shell_word(shapes_text(shown))));
  }

  const BatchQuestion& question_;
  LoweringPlan& plan_;
  Binding& binding_;
  std::vector<std::string> results_;
  FormTable table_;
};

}  // namespace

OnnxLowering lower_one_row(const BatchQuestion& question, LoweringPlan& plan, Binding& binding) {
  return BatchFinder(question, plan, binding).run();
}

}  // namespace lpcheck
