#include "grammar/observe.hpp"

#include "grammar/observation.hpp"
#include "grammar/plant/plant.hpp"

namespace lpcheck {

std::optional<ObserveLine> read_observe(const Program& program, std::string_view file) {
  const Statement* statement = only_statement(program, "observe", file);
  if (statement == nullptr) return std::nullopt;
  std::vector<std::string> names = program.states.empty() ? std::vector<std::string>() : program.variables();
  if (const std::optional<PlantBlock> plant = read_plant(program, file)) names = plant->names();
  ObserveLine observe{.line = statement->source.line};
  read_statement(*statement, file, [&](StatementReader& reader) {
    reader.expect("observe");
    observe.expressions = reader.rest();
    try {
      const ObservationMap map = read_observation(observe.expressions, names);
      observe.inputs = map.graph.width(map.observation);
    } catch (const syntax::Fault& fault) {
      throw syntax::Fault(reader.offset() + fault.offset(), fault.what());
    }
  });
  return observe;
}

void check_observe(const Program& program, std::string_view file) { read_observe(program, file); }

}  // namespace lpcheck
