#include "grammar/binary.hpp"

#include <google/protobuf/io/coded_stream.h>

#include "grammar/framing.hpp"
#include "grammar/names.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "grammar/program.pb.h"
#include "grammar/quiet_protobuf.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"

namespace lpcheck {
namespace {

constexpr std::string_view kProgramKind = "lpcheck program";

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

template <typename Value, typename Message>
void store(const std::vector<Value>& values, Repeated<Message>* out);

void store(const Source& source, stored::Source* out) {
  out->set_line(source.line);
  for (const std::string& comment : source.comments_above) out->add_comments_above(comment);
  out->set_comment_after(source.comment_after);
}

void store(const Meta& meta, stored::Meta* out) {
  out->set_key(meta.key);
  if (const auto* number = std::get_if<Rational>(&meta.value)) {
    out->set_number(number->to_string());
  } else {
    out->set_text(std::get<std::string>(meta.value));
  }
  store(meta.source, out->mutable_source());
}

void store(const Bound& bound, stored::Bound* out) {
  out->set_value(bound.value.to_string());
  out->set_closed(bound.closed);
}

void store(const Interval& interval, stored::Interval* out) {
  if (interval.low) store(*interval.low, out->mutable_low());
  if (interval.high) store(*interval.high, out->mutable_high());
}

void store(const Linear& sum, stored::Linear* out) {
  for (const Term& term : sum.terms) {
    auto* added = out->add_terms();
    added->set_variable(term.variable);
    added->set_coefficient(term.coefficient.to_string());
  }
  out->set_constant(sum.constant.to_string());
}

void store(const Formula& formula, stored::Formula* out) {
  out->set_kind(static_cast<stored::Formula::Kind>(formula.kind));
  out->set_spelling(static_cast<stored::Formula::Spelling>(formula.spelling));
  if (formula.kind == Formula::Kind::kAtom) {
    store(formula.atom.left, out->mutable_atom()->mutable_left());
    out->mutable_atom()->set_relation(static_cast<stored::Atom::Relation>(formula.atom.relation));
    store(formula.atom.right, out->mutable_atom()->mutable_right());
  }
  store(formula.operands, out->mutable_operands());
}

void store(const State& state, stored::State* out) {
  out->set_name(state.name);
  store(state.range, out->mutable_range());
  store(state.source, out->mutable_source());
}

void store(const AssumeLine& assumption, stored::Assumption* out) {
  store(assumption.formula, out->mutable_formula());
  store(assumption.source, out->mutable_source());
}

void store(const Rule& rule, stored::Rule* out) {
  out->set_label(rule.label);
  store(rule.formula, out->mutable_formula());
  store(rule.meta, out->mutable_meta());
  store(rule.source, out->mutable_source());
}

void store(const When& when, stored::When* out) {
  store(when.response, out->mutable_response());
  out->set_rule(when.rule);
  store(when.source, out->mutable_source());
}

void store(const Neuron& neuron, stored::Neuron* out) {
  out->set_name(neuron.name);
  store(neuron.rules, out->mutable_rules());
  store(neuron.whens, out->mutable_whens());
  store(neuron.meta, out->mutable_meta());
  store(neuron.source, out->mutable_source());
  store(neuron.closing, out->mutable_closing());
}

void store(const Statement& statement, stored::Statement* out) {
  out->set_text(statement.text);
  store(statement.source, out->mutable_source());
  store(statement.body, out->mutable_body());
  store(statement.closing, out->mutable_closing());
}

template <typename Value, typename Message>
void store(const std::vector<Value>& values, Repeated<Message>* out) {
  for (const Value& value : values) store(value, out->Add());
}

template <typename Value, typename Message>
std::vector<Value> load_all(const Repeated<Message>& messages);

Rational load_number(const std::string& text) {
  const auto number = Rational::parse(text);
  if (!number) refuse("a number is malformed");
  return *number;
}

Source load(const stored::Source& in) {
  Source source{in.line(), {}, printable_comment(in.comment_after())};
  for (const std::string& comment : in.comments_above()) source.comments_above.push_back(printable_comment(comment));
  return source;
}

Meta load(const stored::Meta& in) {
  if (in.has_text()) return {in.key(), in.text(), load(in.source())};
  return {in.key(), load_number(in.number()), load(in.source())};
}

Interval load(const stored::Interval& in) {
  Interval interval;
  if (in.has_low()) interval.low = Bound{load_number(in.low().value()), in.low().closed()};
  if (in.has_high()) interval.high = Bound{load_number(in.high().value()), in.high().closed()};
  return interval;
}

Term load(const stored::Linear::Term& in) { return {in.variable(), load_number(in.coefficient())}; }

Linear load(const stored::Linear& in) { return {load_all<Term>(in.terms()), load_number(in.constant())}; }

Formula load(const stored::Formula& in) {
  if (!stored::Formula::Kind_IsValid(in.kind()) || !stored::Formula::Spelling_IsValid(in.spelling()) ||
      !stored::Atom::Relation_IsValid(in.atom().relation())) {
    refuse("a formula is of an unknown kind");
  }
  Formula formula{.kind = static_cast<Formula::Kind>(in.kind()),
                  .spelling = static_cast<Formula::Spelling>(in.spelling())};
  formula.operands = load_all<Formula>(in.operands());
  if (in.has_atom()) {
    formula.atom = {load(in.atom().left()), static_cast<Relation>(in.atom().relation()), load(in.atom().right())};
  }
  return formula;
}

State load(const stored::State& in) { return {in.name(), load(in.range()), load(in.source())}; }

AssumeLine load(const stored::Assumption& in) { return {load(in.formula()), load(in.source())}; }

Rule load(const stored::Rule& in) {
  return {in.label(), load(in.formula()), load_all<Meta>(in.meta()), load(in.source())};
}

When load(const stored::When& in) { return {load(in.response()), in.rule(), load(in.source())}; }

Neuron load(const stored::Neuron& in) {
  return {in.name(),         load_all<Rule>(in.rules()), load_all<When>(in.whens()), load_all<Meta>(in.meta()),
          load(in.source()), load(in.closing())};
}

Statement load(const stored::Statement& in) {
  return {in.text(), load(in.source()), load_all<Statement>(in.body()), load(in.closing())};
}

template <typename Value, typename Message>
std::vector<Value> load_all(const Repeated<Message>& messages) {
  std::vector<Value> values;
  for (const Message& message : messages) values.push_back(load(message));
  return values;
}

}  // namespace

std::string encode_program(const Program& program) {
  stored::ProgramFile file;
  file.set_kind(std::string(kProgramKind));
  file.set_format(format_of(program));
  stored::Program* out = file.mutable_program();
  store(program.states, out->mutable_states());
  store(program.assumptions, out->mutable_assumptions());
  store(program.neurons, out->mutable_neurons());
  store(program.meta, out->mutable_meta());
  store(program.heading, out->mutable_heading());
  store(program.ending, out->mutable_ending());
  store(program.statements, out->mutable_statements());
  return framing::sealed(file.SerializeAsString());
}

Program decode_program(std::string_view bytes, std::string_view file) {
  framing::check(bytes, kProgramKind, kProgramFormat, file);
  const QuietProtobuf quiet;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(limits::kFormulaDepth + 16);
  stored::ProgramFile message;
  if (!message.ParseFromCodedStream(&stream)) refuse("{}: the file is corrupt", file);
  const stored::Program& in = message.program();
  try {
    Program program{load_all<State>(in.states()),
                    load_all<AssumeLine>(in.assumptions()),
                    load_all<Neuron>(in.neurons()),
                    load_all<Meta>(in.meta()),
                    load(in.heading()),
                    load(in.ending()),
                    load_all<Statement>(in.statements())};
    // Only the parser knows the language's rules, so a stored program is validated by printing and parsing it again.
    if (parse_program(print(program), "as text") != program) refuse("it has no equal in the .lp language");
    return program;
  } catch (const InputError& error) {
    refuse("{}: the stored program is not valid: {}", file, error.what());
  } catch (const std::out_of_range&) {
    refuse("{}: the stored program is not valid: it refers to a rule or operand that it lacks", file);
  }
}

bool is_encoded_program(std::string_view bytes) { return framing::starts_as(bytes, kProgramKind); }

}  // namespace lpcheck
