// Builds the page. Every text goes in as a text node, so no name can become markup.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");
let choice = null;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const hint = (text) => element("p", { className: "hint" }, text);
const cells = (tag, contents) => contents.map((content) => element(tag, {}, content));
const tableRow = (contents) => element("tr", {}, ...cells("td", contents));
const table = (titles, rows) => element("table", {}, element("tr", {}, ...cells("th", titles)), ...rows);
const columns = (...parts) => element("div", { className: "columns" }, ...parts.map((part) => element("div", {}, ...part)));
const section = (title, ...parts) => main.appendChild(element("section", {}, element("h2", {}, ...title), ...parts));

function picture(description) {
  const canvas = element("canvas", {});
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", description);
  return canvas;
}

function menu(title, options, chosen, onchange) {
  const select = element("select", { onchange }, ...options.map((text) => element("option", {}, text)));
  select.selectedIndex = chosen;
  return { select, label: element("label", {}, title, select) };
}

function unpack() {
  const numbers = (text) => text.split(",").map((part) => (part === "" ? NaN : Number(part)));
  const { sample } = data;
  const flags = (digits) => Uint8Array.from({ length: sample.size }, (_, i) => (parseInt(digits[i >> 2], 16) >> (i & 3)) & 1);
  sample.conflicting = flags(sample.conflicting);
  if (data.proof) data.proof.boxes = data.proof.boxes.map(numbers);
  for (const part of ["states", "motion", "responses"]) sample[part] = sample[part].map(numbers);
  sample.medians = sample.states.map((values) => quantile(values, 0.5));
  for (const episode of data.episodes) episode.states = episode.states.map(numbers);
  data.neurons.forEach((neuron, n) => {
    neuron.responses = sample.responses[n];
    neuron.rules.forEach((rule, r) => {
      Object.assign(rule, { holds: flags(rule.holds), colour: ruleColour(r), title: `${neuron.name}[${rule.label}]` });
    });
  });
  data.neurons.flatMap((neuron) => neuron.rules).forEach((rule, r) => (rule.frames = data.gallery?.typical[r]));
}

/** The two variables that the rules mention most, in the program's order. */
function favouriteAxes(rules) {
  const mentions = data.variables.map(() => 0);
  const note = (formula) =>
    typeof formula[0] === "string" ? formula.slice(1).forEach(note) : formula[0].forEach(([v]) => mentions[v]++);
  for (const rule of rules) rule.box ? Object.keys(rule.box).forEach((v) => mentions[v]++) : note(rule.formula);
  return [...mentions.keys()].sort((a, b) => mentions[b] - mentions[a]).slice(0, 2).sort((a, b) => a - b);
}

/** Lane keeping is read in the plane of offset and heading error, whatever the rules mention. */
function portraitAxes(rules) {
  const lane = ["d", "mu"].map((name) => data.variables.indexOf(name));
  return lane.includes(-1) ? favouriteAxes(rules) : lane;
}

function addVerdict() {
  const header = main.querySelector("header");
  header.append(...data.headings.map((text) => element("p", {}, text)), ...data.binding.map(hint));
  const rows = data.outcomes.flatMap(({ name, status, details }) =>
    details.slice(0, 20).map((detail) => tableRow([element("b", { className: status }, status.toUpperCase()), name, detail])));
  if (rows.length) header.append(element("table", {}, ...rows));
  const clear = data.outcomes.filter((item) => item.status === "pass" && !item.details.length).map((item) => item.name);
  if (clear.length) header.append(hint(`Looked for and not found: ${clear.join(", ")}.`));
  header.append(...data.notes.map((text) => element("p", { className: "note" }, text)));
}

function choose(rule) {
  choice = choice === rule ? null : rule;
  for (const neuron of data.neurons) {
    for (const other of neuron.rules) other.row.setAttribute("aria-selected", other === choice);
    neuron.stale = true;
    if (neuron.near) neuron.draw();
  }
}

function frameStrip(rule) {
  const frames = rule.frames.map((index) => {
    const canvas = picture(`A camera frame while ${rule.title} holds`);
    drawFrame(canvas, data.gallery, index);
    return canvas;
  });
  return element("div", { className: "frames" }, ...(frames.length ? frames : [hint("It never held in the episodes that were filmed.")]));
}

function ruleRow(rule) {
  const state = rule.frames ? element("div", {}, rule.text, frameStrip(rule)) : rule.text;
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = rule.colour;
  rule.row = Object.assign(tableRow([element("span", {}, swatch, rule.label), state, rule.support, rule.precision]), {
    className: "rule",
    tabIndex: 0,
    onclick: () => choose(rule),
    onkeydown: (event) => event.key === "Enter" && choose(rule),
  });
  return rule.row;
}

function addNeuron(neuron, index) {
  const portrait = picture(`Phase portrait of ${neuron.name}`);
  const histograms = picture(`Responses of ${neuron.name} by rule`);
  const caption = hint("");
  const menus = portraitAxes(neuron.rules).map((variable, i) => menu(["across", "up"][i], data.variables, variable, () => neuron.draw()));
  neuron.draw = () => {
    neuron.stale = false;
    drawHistograms(histograms, neuron, choice);
    if (!menus.length) return;
    drawPortrait(portrait, data, neuron, menus[0].select.selectedIndex, menus[1]?.select.selectedIndex ?? -1, choice);
    caption.textContent = choice
      ? `In colour: the ${portrait.dataset.highlighted} of ${data.sample.size} sampled steps that satisfy ${choice.title}. Click the rule again to see all.`
      : "";
  };
  const rules = table(["rule", "state", "support", "precision"], neuron.rules.map(ruleRow));
  rules.className = "rules";
  const dead = neuron.range[0] === neuron.range[1];
  const fit = dead ? `dead: its response is always ${neuron.range[0]}` : neuron.r2 === null ? "" : `r2 ${neuron.r2.toFixed(2)}`;
  const summary = element("small", {}, [fit, `in conflict at ${neuron.conflicts} of steps`].filter(Boolean).join(" · "));
  const drawing = menus.length ? [...(data.variables.length > 2 ? menus.map((m) => m.label) : []), portrait, caption] : [hint("The trace has no states to draw.")];
  const node = section([neuron.name, summary], dead ? rules : columns([rules, histograms], drawing));

  // A wide layer has hundreds of pictures, so only those near the screen are drawn.
  neuron.stale = true;
  neuron.near = index < 16;
  if (neuron.near) return neuron.draw();
  new IntersectionObserver((entries) => {
    neuron.near = entries.at(-1).isIntersecting;
    if (neuron.near && neuron.stale) neuron.draw();
  }, { rootMargin: "600px" }).observe(node);
}

function conflictRow([steps, ...lists]) {
  return tableRow([steps, ...lists.map((lines) => element("div", {}, ...lines.map((text) => element("div", {}, text))))]);
}

function addConflicts() {
  const map = picture("Conflicts between each two neurons");
  const list = data.conflicts.length
    ? [hint("The commonest."), table(["steps", "predicates that clash", "rule that the state breaks"], data.conflicts.map(conflictRow))]
    : [element("p", {}, "No step has a conflict.")];
  section(["Conflicts"], columns([hint("The percentage of steps at which two neurons infer rules that exclude each other."), map], list));
  drawConflictMap(map, data);
}

function addProof() {
  const canvas = picture("Regions in which the rules are proved to conflict");
  const draw = () => drawProof(canvas, data, menus[0].select.selectedIndex, menus[1]?.select.selectedIndex ?? -1);
  const menus = favouriteAxes(data.neurons.flatMap((neuron) => neuron.rules)).map((v, i) => menu(["across", "up"][i], data.variables, v, draw));
  const hidden = data.proof.boxes[0]?.length > 4 ? ", and a lighter shade where that is proved for only some values of the other states" : "";
  const words = [
    element("p", {}, `The network's rules are proved to conflict in ${data.proof.bracket} of the box, visited or not.`),
    hint(`Red marks regions in which every state conflicts${hidden}. White may be either; lpcheck certify goes further. ` +
      "Dots are recorded steps, dark where they conflict."),
    ...data.proof.scope.map(hint),
  ];
  section(["Proved over the box"], columns(words, menus.length ? [...(data.variables.length > 2 ? menus.map((m) => m.label) : []), canvas] : []));
  if (menus.length) draw();
}

function addEpisodes() {
  const canvas = picture("Conflicts along an episode");
  const draw = () => drawEpisode(canvas, data, data.episodes[episodes.select.selectedIndex], variables.map((m) => m.select.selectedIndex));
  const episodes = menu("show", data.episodes.map((episode) => episode.title), 0, draw);
  const variables = favouriteAxes(data.neurons.flatMap((neuron) => neuron.rules)).map((v) => menu("state", data.variables, v, draw));
  section(["Along an episode"], hint("Shaded steps conflict. The rows below mark the neurons of one minimal conflict at each."),
    episodes.label, ...(data.variables.length > 2 ? variables.map((m) => m.label) : []), canvas);
  draw();
}

unpack();
addVerdict();
section(["How to read the neurons"], hint(
  "Each rule is a region of the state. Support is the share of steps in it; precision is how often it holds when the " +
  `response alone points to it. A portrait shows ${data.sample.size} sampled steps coloured by response, the rules' regions ` +
  "(dashed where a rule also depends on other variables), and arrows for where the state moves next. " +
  "Click a rule to highlight its steps in every portrait." +
  (data.gallery ? ` Under each rule are camera frames from ${data.gallery.episodes} episodes: of the steps where it holds, those at the quartiles of the response.` : "")));
data.neurons.forEach(addNeuron);
addConflicts();
if (data.proof) addProof();
addEpisodes();
section(["Measures"], table(["measure", "value", "95% interval", "meaning"], data.measures.map(tableRow)),
  hint(`Intervals come from resampling ${data.resampled}. A dash marks a measure that is undefined for this trace.`));
