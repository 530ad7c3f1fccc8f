// Builds the report of a check.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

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

/** The rest are folded away. */
function firstFew(nodes, most) {
  if (nodes.length <= most + 1) return nodes;
  return [...nodes.slice(0, most), element("details", {}, element("summary", {}, `${nodes.length - most} more`), ...nodes.slice(most))];
}

const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : share < 1 && share > 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`);
const numbers = (text) => text.split(",").map((part) => (part === "" ? NaN : Number(part)));
const flags = (digits) => Uint8Array.from({ length: data.sample.size }, (_, i) => (parseInt(digits[i >> 2], 16) >> (i & 3)) & 1);

function unpack() {
  const { sample } = data;
  sample.conflicting = flags(sample.conflicting);
  if (data.proof) data.proof.boxes = data.proof.boxes.map(numbers);
  for (const part of ["states", "motion"]) sample[part] = sample[part].map(numbers);
  sample.medians = sample.states.map((values) => quantile(values, 0.5));
  for (const episode of data.episodes) episode.states = episode.states.map(numbers);
  data.neurons.reduce((first, neuron) => (neuron.firstRule = first) + neuron.rules.length, 0);
  data.ranked = data.ranking.map((entry) => Object.assign(data.neurons[entry.index], entry));
}

/** The two variables that the rules mention most, in the program's order. */
function favouriteAxes(rules) {
  const mentions = data.variables.map(() => 0);
  const note = (formula) =>
    typeof formula[0] === "string" ? formula.slice(1).forEach(note) : formula[0].forEach(([v]) => mentions[v]++);
  for (const rule of rules) rule.formula ? note(rule.formula) : Object.keys(rule.box ?? {}).forEach((v) => v in mentions && mentions[v]++);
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
  const promise = data.coverage === null ? `a conflict rate of ${data.conflict_rate}` : `a containment of ${data.coverage}`;
  if (data.calibrated) header.append(element("p", {}, `The rules are calibrated for ${promise}, and overlap by design.`));
  for (const [title, parts] of [["Judged: ", data.judged], ["Not judged: ", data.unjudged]]) {
    if (parts.length) header.append(element("p", {}, element("strong", {}, title), `${parts.join("; ")}.`));
  }
  const rows = data.outcomes.filter((item) => item.details.length).map(({ name, status, details }) => {
    const lines = firstFew(details.map((text) => element("div", {}, text)), 3);
    return tableRow([element("b", { className: status }, status.toUpperCase()), name, element("div", {}, ...lines)]);
  });
  if (rows.length) header.append(element("table", {}, ...rows));
  header.append(...data.notes.map((text) => element("p", { className: "note" }, text)));
}

function addMeasures() {
  const defined = data.measures.filter(([, value]) => value !== "-");
  const half = Math.ceil(defined.length / 2);
  const tables = [defined.slice(0, half), defined.slice(half)].map((rows) => [
    Object.assign(table(["measure", "value", "95% interval", "meaning"], rows.map(tableRow)), { className: "measures" }),
  ]);
  const missing = data.measures.filter((row) => !defined.includes(row)).map(([title]) => title);
  section(["Measures"], columns(...tables),
    hint(`Intervals come from resampling ${data.resampled}.` + (missing.length ? ` Undefined here: ${missing.join(", ")}.` : "")));
}

function barCell(value, greatest, text) {
  const bar = element("span", { className: "bar" });
  bar.style.width = `${greatest > 0 ? (90 * Math.max(value, 0)) / greatest : 0}px`;
  return element("span", {}, bar, text);
}

const RANKINGS = {
  effect: ["effect", "By how far the actions move, on average, when a neuron is held at its mean."],
  lift: ["lift", "By lift: how much more often a neuron's inferred rule holds the step's own state than another step's. With --policy they are ranked by their effect on the actions."],
  conflicts: ["in conflict", "By the share of steps in conflict, since the trace has no states."],
};

/** `find` searches the list of neurons. */
function addLeaders(find) {
  const leaders = data.ranked.slice(0, 8);
  const link = (text) => element("button", { className: "link", onclick: () => find(text) }, text);
  const value = (neuron) => neuron[data.basis] ?? 0;
  const showsActions = leaders[0].shifts.length > 1;
  const mostMoved = ({ shifts }) => [...shifts.keys()].sort((a, b) => shifts[b] - shifts[a]).slice(0, 3).map((a) => `a${a}`).join(", ");
  const rows = leaders.map((neuron) => tableRow([
    link(neuron.name),
    barCell(value(neuron), value(leaders[0]), data.basis === "conflicts" ? percent(value(neuron)) : short(value(neuron))),
    ...(showsActions ? [mostMoved(neuron)] : []),
    neuron.states.slice(0, 3).map(([state, share]) => `${state} ${Math.round(100 * share)}%`).join(", ") || "none",
  ]));
  const [title, meaning] = RANKINGS[data.basis];
  const neurons = table(["neuron", title, ...(showsActions ? ["moves most"] : []), "states in its rules"], rows);

  const shares = new Map();
  for (const [state, share] of leaders.flatMap((neuron) => neuron.states)) shares.set(state, (shares.get(state) ?? 0) + share / leaders.length);
  const commonest = [...shares].sort((a, b) => b[1] - a[1]).slice(0, 8);
  const states = table(["state", "share of their conditions"],
    commonest.map(([state, share]) => tableRow([link(state), barCell(share, commonest[0][1], `${Math.round(100 * share)}%`)])));
  Object.assign(neurons, { id: "leaders", className: "leaders" });
  states.id = "states";
  section(["The neurons that matter most, and the states that they use"], hint(meaning),
    element("div", { className: "leading" }, element("div", {}, neurons), element("div", {}, states)));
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
  const canvas = picture(data.flags_escapes ? "Steps outside the rules along an episode" : "Conflicts along an episode");
  const draw = () => drawEpisode(canvas, data, data.episodes[episodes.select.selectedIndex], variables.map((m) => m.select.selectedIndex));
  const episodes = menu("show", data.episodes.map((episode) => episode.title), 0, draw);
  const variables = favouriteAxes(data.neurons.flatMap((neuron) => neuron.rules)).map((v) => menu("state", data.variables, v, draw));
  const meaning = data.flags_escapes
    ? "At shaded steps the state is outside the joint program. The rows below mark the neurons whose rules it breaks most often."
    : "Shaded steps conflict. The rows below mark the neurons of one minimal conflict at each.";
  section(["Along an episode"], hint(meaning), episodes.label, ...(data.variables.length > 2 ? variables.map((m) => m.label) : []), canvas);
  draw();
}

unpack();
addVerdict();
addMeasures();
let findNeurons = null;
addLeaders((text) => findNeurons(text));
addConflicts();
// A list that grows on request belongs at the end.
const isWide = data.neurons.length > NEURONS_AT_ONCE;
if (!isWide) findNeurons = addNeuronList();
if (data.proof) addProof();
addEpisodes();
if (isWide) findNeurons = addNeuronList();
