#include "frontends/binding/robot/terms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "grammar/names.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using syntax::Fault;
using syntax::Op;

struct PartWords {
  ModelPart part;
  std::string_view one;
  std::string_view all;
};
constexpr std::array kPartWords{
    PartWords{ModelPart::kWorld, "", "option"},      PartWords{ModelPart::kBody, "body", "bodies"},
    PartWords{ModelPart::kGeom, "geom", "geoms"},    PartWords{ModelPart::kPair, "pair", "pairs"},
    PartWords{ModelPart::kJoint, "joint", "joints"}, PartWords{ModelPart::kActuator, "actuator", "actuators"},
    PartWords{ModelPart::kSite, "site", "sites"},    PartWords{ModelPart::kSensor, "sensor", "sensors"},
    PartWords{ModelPart::kKey, "key", "keyframes"}};

std::string what_there_is(const std::string& wanted, std::vector<std::string> names) {
  constexpr std::size_t kMostListed = 60;
  std::erase(names, "");
  return names.empty() ? "; none has a name"
                       : suggestion(wanted, names) + " (there are " + abridge(names, kMostListed) + ')';
}

/// So that it needs no quotes in a rule.
std::string as_identifier(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !is_name_character(static_cast<unsigned char>(c)) && (c & 0x80) == 0; }, '_');
  return name;
}

const syntax::Token& name_in(std::span<const syntax::Token> call) {
  if (call.size() != 2 || call.front().op != Op::kName)
    throw Fault(call.back().offset, fmt::format("{0} takes a name, as in {0}(\"NAME\")", call.back().text));
  return call.front();
}

}  // namespace

std::string short_name(const PhysicsModel& model, ModelPart part, std::size_t id) {
  constexpr std::string_view kUsualEnding = "_joint";
  std::string name = model.names(part)[id];
  if (name.ends_with(kUsualEnding)) name.resize(name.size() - kUsualEnding.size());
  if (name.empty() && part == ModelPart::kJoint) name = model.names(ModelPart::kBody)[model.joints()[id].body];
  return name.empty() ? std::to_string(id) : as_identifier(name);
}

RobotTerms::RobotTerms(const RobotBlock& block, RobotPlant& plant)
    : block_(block),
      plant_(plant),
      model_(plant.model),
      arithmetic_(plant.calculation, [this](Term term) { return look_up(term); }) {
  choose_joints();
  plant.time = arithmetic_.input({"time", "", "time"});
  for (const std::size_t actuator : actuators_) {
    const std::optional<std::size_t> joint = model_.actuators()[actuator].joint;
    const std::string name =
        joint ? short_name(model_, ModelPart::kJoint, *joint) : short_name(model_, ModelPart::kActuator, actuator);
    plant.action.push_back(arithmetic_.input({"last", name, fmt::format("a[{}]", plant.action.size())}));
  }
  const auto declared = [&](const PlantLine& line) {
    const Register place = arithmetic_.input({line.name.text, "", line.name.text});
    add_name(line.name.text, place);
    return RobotPlant::Noise{place, line.range.low->value.to_double(), line.range.high->value.to_double()};
  };
  for (const PlantLine& line : block.varied) {
    const auto [place, low, high] = declared(line);
    plant.parameters.push_back(place);
    plant.space.push_back({line.name.text, low, high});
  }
  std::ranges::transform(block.noises, std::back_inserter(plant.noises), declared);
}

void RobotTerms::choose_joints() {
  const std::vector<PhysicsModel::Actuator>& all = model_.actuators();
  for (std::size_t a = 0; !block_.joints && a < all.size(); ++a) actuators_.push_back(a);
  const auto add = [&](const syntax::Token& name) {
    const std::optional<std::size_t> joint = id_of(ModelPart::kJoint, name);
    if (const auto count = std::ranges::count(all, joint, &PhysicsModel::Actuator::joint); count != 1)
      throw Fault(name.offset,
                  fmt::format("this joint must be a hinge or a slide with one actuator, and it has {}", count));
    const auto actuator =
        static_cast<std::size_t>(std::ranges::find(all, joint, &PhysicsModel::Actuator::joint) - all.begin());
    if (std::ranges::count(actuators_, actuator) > 0) throw Fault(name.offset, "this joint is listed twice");
    actuators_.push_back(actuator);
  };
  if (block_.joints) {
    read_statement(block_.joints->statement, plant_.file, [&](const StatementReader& /*reader*/) {
      for (const syntax::Tokens& name : block_.joints->values) add(name.front());
    });
  }
  for (const std::size_t actuator : actuators_) {
    if (all[actuator].joint) joints_.push_back(*all[actuator].joint);
  }
}

std::size_t RobotTerms::id_of(ModelPart part, const syntax::Token& name) const {
  const std::vector<std::string>& names = model_.names(part);
  const auto found = std::ranges::find(names, name.text);
  if (found != names.end() && !name.text.empty()) return static_cast<std::size_t>(found - names.begin());
  const PartWords& words = *std::ranges::find(kPartWords, part, &PartWords::part);
  throw Fault(name.offset, names.empty() ? fmt::format("{} has no {}", model_.name(), words.all)
                                         : fmt::format("{} has no {} {}{}", model_.name(), words.one, quote(name.text),
                                                       what_there_is(name.text, names)));
}

std::vector<PhysicsAddress> RobotTerms::controls() const {
  const std::vector<PhysicsAddress> all = model_.addresses(ModelPart::kWorld, 0, "ctrl");
  std::vector<PhysicsAddress> chosen;
  for (const std::size_t actuator : actuators_) chosen.push_back(all[actuator]);
  return chosen;
}

std::vector<PhysicsAddress> RobotTerms::of_joints(const std::vector<PhysicsAddress>& all, bool are_velocities) const {
  std::vector<PhysicsAddress> chosen;
  for (const std::size_t joint : joints_)
    chosen.push_back(all[are_velocities ? model_.joints()[joint].velocity : model_.joints()[joint].position]);
  return chosen;
}

std::vector<std::string> RobotTerms::coordinate_names(bool are_velocities) const {
  const std::vector<std::string> free = are_velocities ? split_list("x,y,z,wx,wy,wz") : split_list("x,y,z,qw,qx,qy,qz");
  constexpr std::size_t kTranslations = 3;
  std::vector<std::string> names;
  for (std::size_t j = 0; j < model_.joints().size(); ++j) {
    const std::string name = short_name(model_, ModelPart::kJoint, j);
    const std::size_t positions = model_.joints()[j].positions;
    if (positions == 1) names.push_back(name);
    for (std::size_t k = positions == 4 ? kTranslations : 0; positions > 1 && k < free.size(); ++k)
      names.push_back(name + '_' + free[k]);
  }
  return names;
}

Registers RobotTerms::probes(const std::vector<PhysicsAddress>& addresses, const std::string& stem,
                             const std::string& text, std::vector<std::string> elements) {
  if (elements.empty() && addresses.size() == 3) elements = {"x", "y", "z"};
  Registers values;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const bool is_one = addresses.size() == 1 && elements.empty();
    values.push_back(arithmetic_.input({as_identifier(stem),
                                        is_one             ? ""
                                        : elements.empty() ? std::to_string(i)
                                                           : elements[i],
                                        is_one ? text : fmt::format("{}[{}]", text, i)}));
    plant_.probes[values.back()] = addresses[i];
  }
  return values;
}

Registers RobotTerms::look_up(Term term) {
  const syntax::Token& last = term.back();
  if (last.op == Op::kName) return named(last);
  if (last.op == Op::kGlob)
    throw Fault(last.offset, "a plant with a model has no globs; use q, dq and a, or a slice of one");
  return last.op == Op::kCall ? call(term) : member(term);
}

Registers RobotTerms::named(const syntax::Token& name) {
  if (const auto line = std::ranges::find(block_.lets, name.text, [](const PlantLine& each) { return each.name.text; });
      line != block_.lets.end())
    return let(*line, name);
  if (named_.contains(name.text)) {
    const Registers& values = named_.at(name.text);
    if (const Label& label = arithmetic_.label_of(values.front()); label.is_derived)
      throw Fault(name.offset,
                  fmt::format("{} is {} as the policy observes it, and not the robot's own value; write out "
                              "the one that you mean",
                              print_name(name.text), label.text));
    return values;
  }
  if (std::optional<Registers> found = built_in(name)) return *found;
  std::vector<std::string> names = split_list("time,qpos,qvel,q,dq,a,ctrl,pi");
  for (const auto* lines : {&block_.varied, &block_.noises, &block_.lets}) {
    for (const PlantLine& line : *lines) names.push_back(line.name.text);
  }
  throw Fault(name.offset, fmt::format("unknown name {}{}", quote(name.text), what_there_is(name.text, names)));
}

Registers RobotTerms::let(const PlantLine& line, const syntax::Token& use) {
  const std::string& name = line.name.text;
  // A key that no name can be, since the name of a state may have been added too.
  const std::string key = '\n' + name;
  if (named_.contains(key)) return named_.at(key);
  if (!being_defined_.insert(name).second) throw Fault(use.offset, print_name(name) + " is defined by itself");
  if (being_defined_.size() > limits::kFormulaDepth)
    throw Fault(use.offset, fmt::format("nested more than {} deep", limits::kFormulaDepth));
  Registers values;
  read_statement(line.statement, plant_.file,
                 [&](const StatementReader& /*reader*/) { values = arithmetic_.values_of(line.value); });
  being_defined_.erase(name);
  std::set<std::string> elements;
  for (const Register value : values) elements.insert(arithmetic_.label_of(value).element);
  const bool keeps_elements = elements.size() == values.size() && !elements.contains("");
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string element = keeps_elements ? arithmetic_.label_of(values[i]).element : std::to_string(i);
    values[i] = arithmetic_.renamed(
        values[i], values.size() == 1 ? Label{name, "", name} : Label{name, element, fmt::format("{}[{}]", name, i)});
  }
  return named_[key] = values;
}

std::optional<Registers> RobotTerms::built_in(const syntax::Token& name) {
  const std::string& word = name.text;
  if (word == "time") return Registers{plant_.time};
  if (word == "pi" || word == "π") return Registers{arithmetic_.number(std::numbers::pi)};
  if (word == "a") return plant_.action;
  for (std::size_t a = 0; a < plant_.action.size(); ++a) {
    if (word == fmt::format("a{}", a)) return Registers{plant_.action[a]};
  }
  if (word == "ctrl") return probes(controls(), word, word);
  const bool are_velocities = word == "qvel" || word == "dq";
  if (!are_velocities && word != "qpos" && word != "q") return std::nullopt;
  const std::vector<PhysicsAddress> all = model_.addresses(ModelPart::kWorld, 0, are_velocities ? "qvel" : "qpos");
  const std::string stem = are_velocities ? "dq" : "q";
  if (word != stem) return probes(all, stem, word, coordinate_names(are_velocities));
  std::vector<std::string> names;
  for (const std::size_t joint : joints_) names.push_back(short_name(model_, ModelPart::kJoint, joint));
  return probes(of_joints(all, are_velocities), stem, word, names);
}

Registers RobotTerms::call(Term term) {
  const std::string& function = term.back().text;
  const std::vector<Term> arguments = syntax::operands_of(term);
  if (function == "delay") return delay(arguments[0], arguments[1]);
  if (function == "history") return history(arguments);
  const syntax::Token& name = name_in(term);
  const std::string text = fmt::format("{}({})", function, quote(name.text));
  if (function == "sensor")
    return probes(model_.addresses(ModelPart::kSensor, id_of(ModelPart::kSensor, name), "data"), name.text, text);
  if (function != "gravity")
    throw Fault(term.back().offset, fmt::format("name one of its fields after a dot, as in {}",
                                                function == "key" ? text + ".q" : "body(\"trunk\").mass"));
  const auto has = [&](ModelPart part) { return std::ranges::count(model_.names(part), name.text) > 0; };
  const ModelPart part = !has(ModelPart::kSite) && (has(ModelPart::kBody) || model_.names(ModelPart::kSite).empty())
                             ? ModelPart::kBody
                             : ModelPart::kSite;
  // The last row of a frame's matrix is the world's upward axis within it.
  const std::vector<PhysicsAddress> frame = model_.addresses(part, id_of(part, name), "xmat");
  Registers down = probes({frame.end() - 3, frame.end()}, function, text);
  for (Register& value : down)
    value = arithmetic_.renamed(arithmetic_.apply(Operator::kMultiply, value, arithmetic_.number(-1.0)),
                                arithmetic_.label_of(value));
  return down;
}

Registers RobotTerms::of_keyframe(std::size_t key, const syntax::Token& field) {
  const bool is_of_joints = field.text == "q" || field.text == "dq";
  const std::vector<std::string> fields = split_list("q,dq,qpos,qvel,ctrl");
  if (std::ranges::count(fields, field.text) == 0)
    throw Fault(field.offset,
                fmt::format("a keyframe has no {}{}", quote(field.text), what_there_is(field.text, fields)));
  std::vector<PhysicsAddress> all = model_.addresses(ModelPart::kKey, key,
                                                     !is_of_joints       ? field.text
                                                     : field.text == "q" ? "qpos"
                                                                         : "qvel");
  if (is_of_joints) all = of_joints(all, field.text == "dq");
  Registers values;
  for (std::size_t i = 0; i < (field.text == "ctrl" ? actuators_.size() : all.size()); ++i)
    values.push_back(arithmetic_.number(model_.constant_at(all[field.text == "ctrl" ? actuators_[i] : i])));
  return values;
}

std::vector<std::vector<PhysicsAddress>> RobotTerms::fields_of(Term term) const {
  const syntax::Token& field = term.back();
  const Term owner = term.first(term.size() - 1);
  const bool is_one = owner.back().op == Op::kCall;
  const auto* words = std::ranges::find(kPartWords, owner.back().text, is_one ? &PartWords::one : &PartWords::all);
  if (words == kPartWords.end() || words->part == ModelPart::kKey || (!is_one && owner.size() > 1)) {
    throw Fault(field.offset,
                "a field belongs to body(\"NAME\"), geom, pair, joint, actuator or site, to all of those, as in "
                "actuators.strength, or to option");
  }
  const std::vector<std::string> fields = PhysicsModel::fields_of(words->part);
  if (std::ranges::count(fields, field.text) == 0)
    throw Fault(field.offset,
                fmt::format("there is no field {} here{}", quote(field.text), what_there_is(field.text, fields)));
  std::vector<std::size_t> ids = words->part == ModelPart::kJoint ? joints_ : actuators_;
  if (is_one) {
    ids = {id_of(words->part, name_in(owner))};
  } else if (words->part != ModelPart::kJoint && words->part != ModelPart::kActuator) {
    ids.clear();
    // The first body is the world, which has no mass to change.
    for (std::size_t id = words->part == ModelPart::kBody ? 1 : 0; id < model_.names(words->part).size(); ++id)
      ids.push_back(id);
  }
  if (ids.empty()) throw Fault(owner.back().offset, fmt::format("{} has no {}", model_.name(), words->all));
  std::vector<std::vector<PhysicsAddress>> all;
  for (const std::size_t id : ids) all.push_back(model_.addresses(words->part, id, field.text));
  return all;
}

Registers RobotTerms::member(Term term) {
  const Term owner = term.first(term.size() - 1);
  if (owner.back().op == Op::kCall && owner.back().text == "key")
    return of_keyframe(id_of(ModelPart::kKey, name_in(owner)), term.back());
  const std::string& field = term.back().text;
  const std::vector<std::vector<PhysicsAddress>> all = fields_of(term);
  Registers values;
  for (std::vector<PhysicsAddress> addresses : all) {
    // Only the sliding friction of each is meant, or a subscript would pick from the first of them alone.
    if (owner.size() == 1 && field == "friction") addresses.resize(owner.back().text == "pairs" ? 2 : 1);
    const std::string text =
        owner.size() > 1 ? fmt::format("{}({})", owner.back().text, quote(owner.front().text)) : owner.back().text;
    std::ranges::copy(probes(addresses, owner.front().text + '_' + field, text + '.' + field),
                      std::back_inserter(values));
  }
  return values;
}

std::vector<PhysicsAddress> RobotTerms::place_of(Term place) {
  std::vector<PhysicsAddress> addresses;
  for (const Register value : arithmetic_.values_of(place)) {
    const auto probe = plant_.probes.find(value);
    if (probe == plant_.probes.end() || PhysicsModel::kind_of(probe->second) == FieldKind::kComputed) {
      throw Fault(place.front().offset,
                  "this cannot be changed; qpos, qvel, q, dq and the model's fields can, as in "
                  "body(\"NAME\").mass");
    }
    if (block_.control && std::ranges::count(controls(), probe->second) > 0)
      throw Fault(place.front().offset, "the ctrl line would replace this before the next step; add the change there");
    addresses.push_back(probe->second);
  }
  return addresses;
}

void RobotTerms::require_known_at_start(const Registers& values, const syntax::Token& place) const {
  for (const Register input : plant_.calculation.routine_for(values).inputs) {
    const auto probe = plant_.probes.find(input);
    if (std::ranges::count(plant_.parameters, input) > 0 ||
        (probe != plant_.probes.end() && PhysicsModel::kind_of(probe->second) != FieldKind::kComputed))
      continue;
    throw Fault(place.offset, fmt::format("this is needed before the run starts, when {} has no value yet",
                                          arithmetic_.label_of(input).text));
  }
}

Register RobotTerms::fixed_number(Term expression, std::string_view what) {
  const Registers values = arithmetic_.values_of(expression);
  if (values.size() != 1)
    throw Fault(expression.front().offset, fmt::format("{} is one number, and this has {}", what, values.size()));
  for (const Register input : plant_.calculation.routine_for(values).inputs) {
    if (std::ranges::count(plant_.parameters, input) == 0)
      throw Fault(expression.front().offset, fmt::format("{} may depend only on what is varied", what));
  }
  return values.front();
}

Registers RobotTerms::delay(Term source, Term seconds) {
  RobotPlant::Delay made{fixed_number(seconds, "a delay"), arithmetic_.input({.text = "a delay"}),
                         arithmetic_.values_of(source)};
  Registers values;
  for (const Register now : made.sources) {
    made.earlier.push_back(arithmetic_.input({.text = "a delay"}));
    values.push_back(arithmetic_.delayed(now, made.is_none, made.earlier.back()));
  }
  plant_.delays.push_back(std::move(made));
  return values;
}

Registers RobotTerms::history(const std::vector<Term>& arguments) {
  RobotPlant::History made{arithmetic_.values_of(arguments[0])};
  const double length = plant_.calculation.constant(fixed_number(arguments[1], "a history's length")).value_or(0);
  const std::size_t most = limits::kColumns / made.sources.size();
  if (!(length >= 1 && length <= static_cast<double>(most)) || length != std::floor(length))
    throw Fault(arguments[1].front().offset, fmt::format("a history's length is a whole number from 1 to {}", most));
  bool is_newest_first = false;
  for (const Term option : std::span(arguments).subspan(2)) {
    if (option.size() > 1 || (option[0].text != "newest_first" && option[0].text != "zeros"))
      throw Fault(option.front().offset, "expected newest_first or zeros");
    (option[0].text == "zeros" ? made.starts_at_zero : is_newest_first) = true;
  }
  std::vector<Registers> entries;
  for (auto age = static_cast<std::size_t>(length) - 1; age > 0; --age) {
    Registers& entry = entries.emplace_back();
    for (const Register now : made.sources) {
      const Label& label = arithmetic_.label_of(now);
      const std::string name = label.stem.empty() ? "" : fmt::format("{}_{}ago", label.name(), age);
      entry.push_back(made.earlier.emplace_back(arithmetic_.input({name, "", name})));
    }
  }
  entries.push_back(made.sources);
  plant_.histories.push_back(std::move(made));
  if (is_newest_first) std::ranges::reverse(entries);
  Registers values;
  for (const Registers& entry : entries) std::ranges::copy(entry, std::back_inserter(values));
  return values;
}

}  // namespace lpcheck
