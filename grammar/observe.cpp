#include "grammar/observe.hpp"

#include "grammar/observation.hpp"
#include "grammar/statements.hpp"

namespace lpcheck {

std::optional<ObserveLine> read_observe(const Program& program, std::string_view file) {
  const Statement* statement = only_statement(program, "observe", file);
  if (statement == nullptr) return std::nullopt;
  ObserveLine observe{.line = statement->source.line};
  read_statement(*statement, file, [&](StatementReader& reader) {
    reader.expect("observe");
    observe.expressions = reader.rest();
    try {
      const ObservationMap map = read_observation(
          observe.expressions, program.states.empty() ? std::vector<std::string>() : program.variables());
      observe.inputs = map.graph.width(map.observation);
    } catch (const syntax::Fault& fault) {
      throw syntax::Fault(reader.offset() + fault.offset(), fault.what());
    }
  });
  return observe;
}

void check_observe(const Program& program, std::string_view file) { read_observe(program, file); }

}  // namespace lpcheck
