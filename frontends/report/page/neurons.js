// The report's neurons: a list that can be searched and sorted. A wide layer has thousands of rules and hundreds of
// pictures, so a neuron is unpacked and built only once it is listed, and drawn only near the screen.

const NEURONS_AT_ONCE = 12;
const builtNeurons = [];
let choice = null;

function choose(rule) {
  choice = choice === rule ? null : rule;
  for (const neuron of builtNeurons) {
    for (const other of neuron.shownRules) other.row.setAttribute("aria-selected", other === choice);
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

/** Stretches that touch are written as one. */
function responsesText(stretches) {
  const joined = [];
  for (const [low, high] of [...stretches].sort(([a], [b]) => (a ?? -Infinity) - (b ?? -Infinity))) {
    if (joined.at(-1)?.[1] === low) joined.at(-1)[1] = high;
    else joined.push([low, high]);
  }
  const cut = (value) => Number(value.toPrecision(6));
  const text = ([low, high]) =>
    low === null ? (high === null ? "any" : `up to ${cut(high)}`) : high === null ? `above ${cut(low)}` : `${cut(low)} to ${cut(high)}`;
  return joined.map(text).join(", ") || "none";
}

function ruleRow(rule) {
  const state = rule.frames ? element("div", {}, rule.text, frameStrip(rule)) : rule.text;
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = rule.colour;
  const label = element("span", {}, swatch, rule.label);
  rule.row = choosable(tableRow([label, state, rule.support, rule.precision, responsesText(rule.responses)]), () => choose(rule));
  return rule.row;
}

/** Calibrated rules overlap, so they are drawn apart: each at the responses that infer it, over one state or sum. */
function drawBands(canvas, neuron, variable, title) {
  const pen = prepare(canvas, 580, 400);
  const box = { left: 56, top: 10, width: 510, height: 350 };
  const labels = [];
  const { states } = data.sample;
  const sum = neuron.sums[variable - states.length];
  const values = states[variable] ?? neuron.responses.map((_, i) => sum.reduce((total, [v, factor]) => total + factor * states[v][i], 0));
  const ends = neuron.rules.flatMap((rule) => rule.box?.[variable] ?? []).filter((end) => end !== null);
  const [xRange, yRange] = [extent([...values, ...ends]), extent(neuron.responses, 0.002)];
  const scale = axes(pen, box, xRange, yRange, title, "response");
  pen.beginPath();
  pen.rect(box.left, box.top, box.width, box.height);
  pen.clip();
  for (const rule of neuron.shownRules.filter((one) => one.box)) {
    const within = (limits, range) => range.map((end, i) => clamp(limits?.[i] ?? end, ...range));
    const [left, right] = within(rule.box[variable], xRange).map(scale.x);
    Object.assign(pen, { fillStyle: rule.colour, globalAlpha: rule === choice ? 0.55 : 0.22 });
    for (const [bottom, top] of rule.responses.map((band) => within(band, yRange).map(scale.y))) {
      pen.fillRect(left, top, right - left, Math.max(bottom - top, 1));
      labels.push({ text: clipped(rule.label, 8), colour: rule.colour, corner: [left, clamp((top + bottom) / 2 - 8, box.top, box.top + box.height - 16)] });
    }
  }
  pen.globalAlpha = 1;
  const isLit = (i) => !choice || choice.holds[i] === 1;
  values.forEach((value, i) => {
    pen.fillStyle = isLit(i) ? INK : "#c9ced6";
    pen.fillRect(scale.x(value) - 1, scale.y(neuron.responses[i]) - 1, 2, 2);
  });
  drawLabels(pen, labels);
  canvas.dataset.highlighted = values.filter((_, i) => isLit(i)).length;
}

/** The menus of a neuron's picture, and how to draw what they choose. */
function pictureControls(neuron, canvas) {
  const redraw = () => neuron.draw();
  if (!data.calibrated) {
    const menus = portraitAxes(neuron.rules).map((variable, i) => menu(["across", "up"][i], data.variables, variable, redraw));
    return {
      labels: data.variables.length > 2 ? menus.map((m) => m.label) : [],
      draw: () => drawPortrait(canvas, data, neuron, menus[0].select.selectedIndex, menus[1]?.select.selectedIndex ?? -1, choice),
    };
  }
  const titles = [...data.variables, ...neuron.sums.map((_, s) => (neuron.sums.length > 1 ? `sum ${s + 1} of its rules` : "the sum in its rules"))];
  const bounds = titles.map((_, v) => neuron.rules.filter((rule) => rule.box?.[v]).length);
  const { select, label } = menu("across", titles, bounds.lastIndexOf(Math.max(...bounds)), redraw);
  return { labels: [label], draw: () => drawBands(canvas, neuron, select.selectedIndex, titles[select.selectedIndex]) };
}

function unpackNeuron(neuron) {
  neuron.responses = numbers(data.sample.responses[neuron.index]);
  // Calibration leaves a rule empty where the response says nothing of the state.
  neuron.shownRules = neuron.rules.filter((rule) => !data.calibrated || rule.text !== "true");
  neuron.cuts = [...new Set(neuron.shownRules.flatMap((rule) => rule.responses.flat()))].filter((cut) => cut !== null).sort((a, b) => a - b);
  neuron.rules.forEach((rule, r) => {
    const frames = data.gallery?.typical[neuron.firstRule + r];
    Object.assign(rule, { holds: flags(rule.holds), colour: ruleColour(Math.max(neuron.shownRules.indexOf(rule), 0), neuron.shownRules.length), title: `${neuron.name}[${rule.label}]`, frames });
  });
}

function neuronFacts(neuron) {
  if (neuron.range[0] === neuron.range[1]) return `dead: its response is always ${neuron.range[0]}`;
  const facts = [["effect", neuron.effect], ["lift", neuron.lift], ["r2", neuron.r2]].filter(([, value]) => value !== null);
  return [...facts.map(([name, value]) => `${name} ${short(value)}`), `in conflict at ${percent(neuron.conflicts)} of steps`].join(" · ");
}

function buildNeuron(neuron, drawNow) {
  unpackNeuron(neuron);
  const portrait = picture(data.calibrated ? `Bands of ${neuron.name}` : `Phase portrait of ${neuron.name}`);
  const histograms = picture(`Responses of ${neuron.name} by rule`);
  const caption = hint("");
  const controls = data.variables.length ? pictureControls(neuron, portrait) : null;
  neuron.draw = () => {
    neuron.stale = false;
    drawHistograms(histograms, neuron, choice);
    if (!controls) return;
    controls.draw();
    caption.textContent = choice
      ? `Highlighted: the ${portrait.dataset.highlighted} of ${data.sample.size} sampled steps that satisfy ${choice.title}. Click the rule again to see all.`
      : "";
  };
  const listed = table(["rule", "state", "support", "precision", "when the response is"], neuron.shownRules.map(ruleRow));
  listed.className = "rules";
  const empty = neuron.rules.filter((rule) => !neuron.shownRules.includes(rule));
  const saysNothing = hint(`A response of ${responsesText(empty.flatMap((rule) => rule.responses))} says nothing of the state.`);
  const rules = element("div", {}, ...(neuron.shownRules.length ? [listed] : []), ...(empty.length ? [saysNothing] : []));
  const drawing = controls ? [...controls.labels, portrait, caption] : [hint("The trace has no states to draw.")];
  const counts = neuron.shownRules.length ? [histograms] : [];
  const parts = neuron.shownRules.length > 8 ? [[rules], [...drawing, ...counts]] : [[rules, ...counts], drawing];
  const title = element("h2", {}, neuron.name, element("small", {}, neuronFacts(neuron)));
  neuron.node = element("section", { className: "neuron" }, title, neuron.range[0] === neuron.range[1] ? rules : columns(...parts));
  neuron.node.dataset.name = neuron.name;
  builtNeurons.push(neuron);

  Object.assign(neuron, { stale: true, near: drawNow });
  if (drawNow) neuron.draw();
  new IntersectionObserver((entries) => {
    neuron.near = entries.at(-1).isIntersecting;
    if (neuron.near && neuron.stale) neuron.draw();
  }, { rootMargin: "600px" }).observe(neuron.node);
  return neuron.node;
}

/** A neuron's or a state's whole name finds just that. Other text finds each name and rule that has it. */
function matching(neurons, text) {
  const named = neurons.filter((neuron) => neuron.name === text);
  if (named.length) return named;
  const users = neurons.filter((neuron) => neuron.uses.includes(text));
  if (users.length || data.states.includes(text)) return users;
  const has = (whole) => whole.toLowerCase().includes(text.toLowerCase());
  return neurons.filter((neuron) => has(neuron.name) || neuron.rules.some((rule) => has(rule.text)));
}

function readingHint() {
  const pictureText = data.calibrated
    ? `A picture shows ${data.sample.size} sampled steps as dots, and each rule's bounds as a band at the responses that infer it.`
    : `A portrait shows ${data.sample.size} sampled steps coloured by response, the rules' regions (dashed where a rule also ` +
      "depends on other variables), and arrows for where the state moves next.";
  return hint(
    "Each rule is a region of the state. Support is the share of steps in it; precision is how often it holds when the " +
    `response alone points to it. ${pictureText} Click a rule to highlight its steps in every picture.` +
    (data.gallery ? ` Under each rule are camera frames from ${data.gallery.episodes} episodes: of the steps where it holds, those at the quartiles of the response.` : ""));
}

/** Gives a function that searches the list and scrolls to it. */
function addNeuronList() {
  const orders = [
    ["effect on the actions", (neuron) => neuron.effect],
    ["lift", (neuron) => neuron.lift],
    ["r2", (neuron) => neuron.r2],
    ["steps in conflict", (neuron) => neuron.conflicts],
    ["place in the program", (neuron) => -neuron.index],
  ].filter(([, key]) => data.ranked.some((neuron) => key(neuron) !== null));
  const list = element("div", { id: "neurons" });
  const count = element("span", { id: "count", className: "hint" });
  count.setAttribute("role", "status");
  const search = element("input", { id: "search", type: "search", placeholder: "a neuron or a state", oninput: () => show(NEURONS_AT_ONCE) });
  const order = menu("sort by", orders.map(([title]) => title), 0, () => show(NEURONS_AT_ONCE));
  order.select.id = "order";
  const more = element("button", { id: "more", className: "more", onclick: () => show(list.children.length + NEURONS_AT_ONCE) }, "Show more");

  function show(most) {
    const key = (neuron) => orders[order.select.selectedIndex][1](neuron) ?? -Number.MAX_VALUE;
    const found = matching(data.ranked, search.value.trim()).sort((a, b) => key(b) - key(a));
    const shown = found.slice(0, most);
    list.replaceChildren(...shown.map((neuron, i) => neuron.node ?? buildNeuron(neuron, i < 4)));
    count.textContent = `${shown.length} shown` + (found.length < data.ranked.length ? `; ${found.length} of ${data.ranked.length} match` : ` of ${found.length}`);
    if (!found.length) count.textContent = data.states.includes(search.value.trim()) ? "No rule uses that state." : "No neuron, state or rule has that text.";
    more.hidden = shown.length === found.length;
  }

  const head = section(["Neurons"], element("label", {}, "search", search), order.label, count, readingHint());
  main.append(list, more);
  window.addEventListener("beforeprint", () => builtNeurons.forEach((neuron) => neuron.stale && neuron.draw()));
  show(NEURONS_AT_ONCE);
  return (text) => {
    search.value = text;
    show(NEURONS_AT_ONCE);
    head.scrollIntoView();
  };
}
