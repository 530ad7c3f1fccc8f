#include "frontends/binding/trace_source.hpp"

#include "frontends/binding/shards/shards.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"

namespace lpcheck {

FilteredTrace open_trace(const TraceSource& source, const Program& program, Passes passes) {
  const std::shared_ptr<Shards> shards = source.shard_count > 0 ? std::make_shared<Shards>(source) : nullptr;
  const std::vector<std::shared_ptr<Table>>& tables = shards ? shards->headers() : source.tables;
  FilteredTrace opened{.trace = tables.empty() ? source.files.open(passes)
                                               : (shards ? source.files.applied() : source.files).trace_of(tables),
                       .shards = shards};
  const Formula in_part =
      source.part ? comparison(source.part->column, Relation::kEqual, Rational::of_decimal(source.part->value))
                  : constant(true);
  if (source.part) opened.trace.set_filter(in_part);
  if (!source.where) return opened;
  std::vector<std::string> columns = opened.trace.columns();
  for (const std::string& name : {kEpisodeColumn, kStepColumn}) {
    if (opened.trace.has(name)) columns.push_back(name);
  }
  const Formula filter = parse_query(*source.where, program, "--where", columns).formula;
  opened.trace.set_filter(source.part ? conjunction({filter, in_part}) : filter);
  opened.where = print(map_atoms(flattened(filter), [](const Atom& atom) { return comparison(atom.normalised()); }));
  return opened;
}

}  // namespace lpcheck
