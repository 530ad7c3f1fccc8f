// What inspect says of policies, programs, trees and properties.
#include "frontends/commands/inspect/inspect.hpp"
#include "frontends/formats/trees/tree_import.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "grammar/printer.hpp"
#include "lib/interpret/calibration.hpp"

namespace lpcheck {
namespace {

std::vector<std::string> printable_names(std::vector<std::string> names) {
  for (std::string& name : names) name = printable(name);
  return names;
}

Inspection program_contents(const ProgramFile& file, const std::string& kind, std::string_view heading) {
  const Program& program = file.program;
  std::vector<std::string> requirements;
  for (const Requirement& each : read_requirements(program, file.name)) requirements.push_back(each.name);
  const std::optional<double> coverage = promised_coverage(program);
  TextTable table("lrl");
  const auto add = [&](const std::string& label, const std::vector<std::string>& names) {
    if (!names.empty()) table.add({label, with_commas(names.size()), abridge(printable_names(names), 8)});
  };
  add("states", program.variables());
  add("neurons", program.neuron_names());
  if (!program.neurons.empty()) {
    table.add({"rules", with_commas(program.rule_refs().size()),
               coverage                 ? fmt::format("calibrated to hold at {:g}% of steps", 100 * *coverage)
               : is_calibrated(program) ? "calibrated for conflicts"
                                        : ""});
  }
  add("requirements", requirements);
  return {kind,
          fmt::format("{}: {}\n{}", file.name, heading, table.text()),
          {{"file", file.name},
           {"states", program.variables()},
           {"neurons", program.neuron_names()},
           {"rules", program.rule_refs().size()},
           {"coverage", json::or_null(coverage)},
           {"requirements", requirements}}};
}

}  // namespace

Inspection inspect_policy(const PolicyFile& file, const std::string& argument) {
  Inspection found{"policy", layers_text(file), {{"file", file.name}}, {}, file.binding.warnings()};
  found.json.update(layers_json(file));
  AssumptionLog::note(file.binding.assumptions);
  const Task* task = known_task(file.policy);
  if (task != nullptr) {
    found.text += fmt::format("It was trained in {}, whose states are {}.\n", task->name, abridge(task->state_names));
    found.next = {fmt::format("lpcheck run {} -o results", argument)};
  } else {
    found.next = {fmt::format("lpcheck init --policy {} --trace LOG", argument)};
  }
  return found;
}

Inspection inspect_program(const ProgramFile& file, const std::string& argument) {
  const Program& program = file.program;
  Inspection found = program_contents(file, "program", program.neurons.empty() ? "requirements" : "a program");
  const bool infers = !program.neurons.empty() && !program.neurons.front().whens.empty();
  if (!program.neurons.empty()) found.next = {"lpcheck check " + argument + (infers ? " --trace LOG" : "")};
  if (promised_coverage(program)) found.next.push_back(fmt::format("lpcheck monitor {} --trace LOG", argument));
  if (program.neurons.empty() || !found.json["requirements"].empty())
    found.next.push_back(fmt::format("lpcheck verify {} --policy POLICY", argument));
  return found;
}

Inspection inspect_trees(const std::string& path, const std::string& argument) {
  Import import = load_program_or_trees(path, "");
  Inspection found =
      program_contents(import.file, "trees", counted(import.file.program.neurons.size(), "decision tree"));
  found.next = {fmt::format("lpcheck convert {} -o trees.lp", argument)};
  found.warnings = std::move(import.warnings);
  return found;
}

Inspection inspect_property(const VnnLibFile& file, const std::string& argument) {
  const std::size_t inputs = file.property.input_lines.size();
  const std::size_t outputs = file.property.output_lines.size();
  return {"vnnlib",
          fmt::format("{}: a VNN-LIB property of {} and {}\n", file.name, counted(inputs, "input"),
                      counted(outputs, "output")),
          {{"file", file.name}, {"inputs", inputs}, {"outputs", outputs}},
          {fmt::format("lpcheck verify {} --policy NETWORK.onnx", argument)}};
}

}  // namespace lpcheck
