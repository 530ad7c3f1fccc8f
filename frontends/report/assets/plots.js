// Drawing on canvases: axes, and the report's pictures.

const RULE_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b58900", "#56b4e9", "#6a3d9a", "#555555"];
const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [240, 215, 30]];
const CONFLICT = "#c02626";
const INK = "#1c2430";

/** Many rules go round the hues in order, and neighbours differ in lightness. */
const ruleColour = (index, count) =>
  count <= RULE_COLOURS.length ? RULE_COLOURS[index] : `hsl(${250 - (290 * index) / count} 70% ${index % 2 ? 30 : 45}%)`;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const short = (value) => String(Number(value.toPrecision(3)));
const clipped = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

function shade(share) {
  const place = clamp(share || 0, 0, 0.999) * (VIRIDIS.length - 1);
  const index = Math.floor(place);
  return `rgb(${VIRIDIS[index].map((from, i) => from + (VIRIDIS[index + 1][i] - from) * (place - index))})`;
}

function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];
}

function extent(values, trimmed = 0) {
  const [low, high] = [quantile(values, trimmed), quantile(values, 1 - trimmed)];
  const margin = (high - low) * 0.04 || Math.abs(low) * 0.1 || 1;
  return [low - margin, high + margin];
}

function ticks([low, high], wanted) {
  const rough = (high - low) / wanted;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5, 10].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: wanted + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12))).filter((t) => t <= high);
}

/** Clears a canvas to a size in CSS pixels, sharp on dense screens. */
function prepare(canvas, width, height) {
  const density = Math.max(window.devicePixelRatio, 1);
  Object.assign(canvas, { width: width * density, height: height * density });
  canvas.style.width = `${width}px`;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

function write(pen, text, x, y, align = "center", colour = "#5b6675") {
  Object.assign(pen, { textAlign: align, fillStyle: colour });
  pen.fillText(text, x, y);
}

function writeUpright(pen, text, x, y, align = "center") {
  pen.save();
  pen.translate(x, y);
  pen.rotate(-Math.PI / 2);
  write(pen, text, 0, 0, align, INK);
  pen.restore();
}

function line(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

function drawCross(pen, x, y) {
  for (const [strokeStyle, lineWidth] of [["#fff", 5], [INK, 2.5]]) {
    Object.assign(pen, { strokeStyle, lineWidth });
    line(pen, [[x - 6, y - 6], [x + 6, y + 6]]);
    line(pen, [[x - 6, y + 6], [x + 6, y - 6]]);
  }
}

/** Draws a frame with ticks, and gives the maps from values to pixels. */
function axes(pen, box, xRange, yRange, xTitle, yTitle) {
  const x = (value) => box.left + ((value - xRange[0]) / (xRange[1] - xRange[0])) * box.width;
  const y = (value) => box.top + (1 - (value - yRange[0]) / (yRange[1] - yRange[0])) * box.height;
  const bottom = box.top + box.height;
  Object.assign(pen, { strokeStyle: "#b8c0cc", lineWidth: 1 });
  pen.strokeRect(box.left, box.top, box.width, box.height);
  if (xTitle) {
    for (const tick of ticks(xRange, 7)) write(pen, tick, x(tick), bottom + 11);
    write(pen, clipped(xTitle, 70), box.left + box.width / 2, bottom + 28, "center", INK);
  }
  for (const tick of ticks(yRange, box.height > 100 ? 6 : 3)) write(pen, tick, box.left - 5, y(tick), "right");
  writeUpright(pen, clipped(yTitle, Math.floor(box.height / 6)), 8, box.top + box.height / 2);
  return { x, y };
}

/** Formulas are ["and", ...], ["or", ...], or [terms, constant, holds when negative, holds when positive]. */
function satisfied(formula, state) {
  const [head, ...rest] = formula;
  if (head === "and") return rest.every((part) => satisfied(part, state));
  if (head === "or") return rest.some((part) => satisfied(part, state));
  return head.reduce((sum, [variable, factor]) => sum + factor * state[variable], rest[0]) < 0 ? rest[1] : rest[2];
}

/** A box is projected onto the two axes. Any other region is sliced where the other variables are at their medians. */
function drawRegion(pen, view, rule, colour, emphasised) {
  const { box, scale, horizontal, vertical, xRange, yRange } = view;
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: emphasised ? 2.5 : 1.5 });
  if (rule.box) {
    const ends = (variable, range) => range.map((end, i) => clamp(rule.box[variable]?.[i] ?? end, ...range));
    const [left, right] = ends(horizontal, xRange).map(scale.x);
    const [bottom, top] = ends(vertical, yRange).map(scale.y);
    if (left >= right || top >= bottom) return null;
    const projected = Object.keys(rule.box).some((variable) => +variable !== horizontal && +variable !== vertical);
    pen.setLineDash(projected ? [6, 4] : []);
    pen.strokeRect(left + 1, top + 1, right - left - 2, bottom - top - 2);
    pen.setLineDash([]);
    pen.globalAlpha = emphasised ? 0.1 : 0.04;
    pen.fillRect(left, top, right - left, bottom - top);
    pen.globalAlpha = 1;
    return [left + 3, top + 3];
  }
  if (!rule.formula) return null;
  const cell = 4;
  const state = [...view.medians];
  let corner = null;
  pen.globalAlpha = 0.16;
  for (let down = 0; down < box.height; down += cell) {
    for (let across = 0; across < box.width; across += cell) {
      state[vertical] = yRange[1] - ((down + cell / 2) / box.height) * (yRange[1] - yRange[0]);
      state[horizontal] = xRange[0] + ((across + cell / 2) / box.width) * (xRange[1] - xRange[0]);
      if (!satisfied(rule.formula, state)) continue;
      pen.fillRect(box.left + across, box.top + down, cell, cell);
      corner ??= [box.left + across + 3, box.top + down + 3];
    }
  }
  pen.globalAlpha = 1;
  return corner;
}

/** One arrow for each cell of a grid: the median motion there, which an angle's wrapping around cannot upset. */
function drawMotion(pen, points) {
  const size = 34;
  const cells = new Map();
  for (const point of points.filter((p) => Number.isFinite(p.dx + p.dy))) {
    const key = `${Math.floor(point.x / size)} ${Math.floor(point.y / size)}`;
    cells.set(key, cells.get(key) ?? []).get(key).push(point);
  }
  Object.assign(pen, { strokeStyle: INK, lineWidth: 1.2 });
  for (const members of cells.values()) {
    const [x, y, dx, dy] = ["x", "y", "dx", "dy"].map((part) => quantile(members.map((p) => p[part]), 0.5));
    if (members.length < 3 || Math.hypot(dx, dy) < 0.3) continue;
    const [angle, length] = [Math.atan2(dy, dx), clamp(Math.hypot(dx, dy), 9, 20)];
    const from = ([px, py], turn, reach) => [px + reach * Math.cos(angle + turn), py + reach * Math.sin(angle + turn)];
    const tip = from([x, y], 0, length);
    line(pen, [[x, y], tip]);
    line(pen, [from(tip, 2.65, 5), tip, from(tip, -2.65, 5)]);
  }
}

function drawLabels(pen, labels) {
  const taken = [];
  for (const { text, colour, corner } of labels) {
    const width = pen.measureText(text).width + 8;
    let [x, y] = corner;
    while (taken.some((t) => Math.abs(t.y - y) < 17 && x < t.x + t.width && t.x < x + width)) x += 4;
    taken.push({ x, y, width: width + 2 });
    pen.fillStyle = colour;
    pen.fillRect(x, y, width, 16);
    write(pen, text, x + width / 2, y + 8, "center", "#fff");
  }
}

function drawPortrait(canvas, data, neuron, horizontal, vertical, choice) {
  const pen = prepare(canvas, 580, 400);
  const box = { left: 56, top: 10, width: 450, height: 350 };
  const { states, motion, medians } = data.sample;
  // With a single state variable, the response takes the other axis.
  const upward = states[vertical] ?? neuron.responses;
  const [xRange, yRange] = [extent(states[horizontal], 0.001), extent(upward, 0.001)];
  const scale = axes(pen, box, xRange, yRange, data.variables[horizontal], data.variables[vertical] ?? "response");
  const view = { box, scale, horizontal, vertical, xRange, yRange, medians };
  const [low, high] = neuron.range;
  const points = upward.map((value, i) => ({
    x: scale.x(states[horizontal][i]),
    y: scale.y(value),
    dx: scale.x(motion[horizontal][i]) - scale.x(0),
    dy: scale.y(motion[vertical]?.[i] ?? 0) - scale.y(0),
    colour: shade((neuron.responses[i] - low) / (high - low)),
    lit: !choice || choice.holds[i] === 1,
  }));

  pen.save();
  pen.beginPath();
  pen.rect(box.left, box.top, box.width, box.height);
  pen.clip();
  const [dimmed, lit] = [false, true].map((value) => points.filter((p) => p.lit === value));
  for (const point of [...dimmed, ...lit]) {
    pen.fillStyle = point.lit ? point.colour : "#dde1e7";
    pen.fillRect(point.x - 1.25, point.y - 1.25, 2.5, 2.5);
  }
  drawMotion(pen, lit);
  const shown = neuron.rules.includes(choice) ? [choice] : neuron.rules;
  const labels = shown.map((rule) => ({
    text: clipped(rule.label, 12),
    colour: rule.colour,
    corner: drawRegion(pen, view, rule, rule.colour, rule === choice),
  }));
  drawLabels(pen, labels.filter((label) => label.corner));
  pen.restore();

  for (let down = 0; down < box.height; down++) {
    pen.fillStyle = shade(1 - down / box.height);
    pen.fillRect(516, box.top + down, 12, 1.5);
  }
  write(pen, short(high), 532, box.top + 6, "left");
  write(pen, short(low), 532, box.top + box.height - 6, "left");
  writeUpright(pen, "response", 540, box.top + box.height / 2);
  canvas.dataset.highlighted = lit.length;
}

/** Shades each place by the share of the other states' ranges over which a conflict is proved there. */
function drawProof(canvas, data, horizontal, vertical) {
  const pen = prepare(canvas, 580, 400);
  const box = { left: 56, top: 10, width: 510, height: 350 };
  const { states, motion, conflicting } = data.sample;
  const [xRange, yRange] = [horizontal, vertical].map((v) => {
    const [low, high] = data.proof.box[v] ?? [0, 1];
    return high > low ? [low, high] : [low - 1, low + 1];
  });
  const proved = new Float32Array(box.width * box.height);
  for (const cell of data.proof.boxes) {
    const side = (v) => (v < 0 ? [0, 1] : [cell[2 * v], cell[2 * v + 1]]);
    let depth = 1;
    for (let v = 0; 2 * v < cell.length; v++) if (v !== horizontal && v !== vertical) depth *= cell[2 * v + 1] - cell[2 * v];
    const [left, right] = side(horizontal).map((share) => Math.round(share * box.width));
    const [bottom, top] = side(vertical).map((share) => Math.round((1 - share) * box.height));
    for (let y = top; y < bottom; y++) for (let x = left; x < right; x++) proved[y * box.width + x] += depth;
  }
  const layer = Object.assign(document.createElement("canvas"), { width: box.width, height: box.height });
  const image = new ImageData(box.width, box.height);
  proved.forEach((share, i) => image.data.set([240, 150, 140, 255 * Math.min(share, 1)], 4 * i));
  layer.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(layer, box.left, box.top);
  canvas.dataset.shaded = proved.reduce((sum, share) => sum + share, 0) / proved.length;

  const scale = axes(pen, box, xRange, vertical < 0 ? [NaN, NaN] : yRange, data.variables[horizontal], data.variables[vertical] ?? "");
  const points = states[horizontal].map((value, i) => ({
    x: scale.x(value),
    y: vertical < 0 ? box.top + box.height / 2 : scale.y(states[vertical][i]),
    dx: scale.x(motion[horizontal][i]) - scale.x(0),
    dy: scale.y(motion[vertical]?.[i] ?? 0) - scale.y(0),
  }));
  pen.beginPath();
  pen.rect(box.left, box.top, box.width, box.height);
  pen.clip();
  points.forEach((point, i) => {
    pen.fillStyle = conflicting[i] ? "#8a1010" : "#7d93b2";
    pen.fillRect(point.x - 1, point.y - 1, 2, 2);
  });
  drawMotion(pen, points);
}

/** One row for each rule, each scaled to its own peak so that rare rules can be seen. */
function drawHistograms(canvas, neuron, choice) {
  const rules = neuron.shownRules.slice(0, 32);
  const row = clamp(170 / rules.length, 16, 56);
  const pen = prepare(canvas, 580, rules.length * row + 60);
  const box = { left: 56, top: 18, width: 510, height: rules.length * row };
  const [low, high] = neuron.range;
  const range = high > low ? [low, high] : [low, low + (Math.abs(low) || 1)];
  const scale = axes(pen, box, range, [NaN, NaN], "response (dashed: where the inferred rule changes)", "rule");
  rules.forEach((rule, r) => {
    const [peak, floor, bar] = [Math.max(...rule.histogram), box.top + (r + 1) * row, box.width / rule.histogram.length];
    write(pen, clipped(rule.label, 5), box.left - 6, floor - row / 2, "right");
    pen.fillStyle = neuron.rules.includes(choice) && choice !== rule ? "#c9ced6" : rule.colour;
    rule.histogram.forEach((count, bin) => {
      const height = count && Math.max(1, ((row - 3) * count) / peak);
      pen.fillRect(box.left + bin * bar, floor - height, bar - 1, height);
    });
  });
  pen.setLineDash([4, 3]);
  pen.strokeStyle = INK;
  let labelEnd = 0;
  for (const cut of neuron.cuts.filter((c) => c >= low && c <= high)) {
    line(pen, [[scale.x(cut), box.top], [scale.x(cut), box.top + box.height]]);
    const half = pen.measureText(short(cut)).width / 2 + 3;
    if (scale.x(cut) - half < labelEnd) continue;
    write(pen, short(cut), scale.x(cut), box.top - 8, "center", INK);
    labelEnd = scale.x(cut) + half;
  }
}

/** A camera's image, from base64 of its red, green and blue bytes. */
function drawFrame(canvas, { width, height, images }, index) {
  const bytes = atob(images[index]);
  const opaque = Uint8ClampedArray.from({ length: width * height * 4 }, (_, i) => (i % 4 === 3 ? 255 : bytes.charCodeAt(i - (i >> 2))));
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(new ImageData(opaque, width), 0, 0);
}

/** `say` gets words for the pair that is pointed at. */
function drawConflictMap(canvas, data, say) {
  const count = data.neurons.length;
  const cell = Math.min(56, 460 / count);
  const margin = 70;
  const pen = prepare(canvas, margin + count * cell + 2, margin + count * cell + 2);
  const most = Math.max(1, data.map[0]?.[2] ?? 0);
  pen.fillStyle = "#f1f3f6";
  pen.fillRect(margin, 0, count * cell, count * cell);
  for (const [first, second, steps] of data.map) {
    for (const [across, down] of [[first, second], [second, first]]) {
      const [x, y, share] = [margin + across * cell, down * cell, (100 * steps) / data.steps];
      pen.fillStyle = `rgba(192, 38, 38, ${0.08 + (0.92 * steps) / most})`;
      pen.fillRect(x, y, cell, cell);
      const text = share < 0.05 ? "<0.1" : share.toFixed(1);
      if (cell >= 30) write(pen, text, x + cell / 2, y + cell / 2, "center", steps > most * 0.55 ? "#fff" : INK);
    }
  }
  data.neurons.forEach((neuron, n) => {
    if (n % Math.ceil(14 / cell) !== 0) return;
    const [name, middle] = [clipped(neuron.name, 10), (n + 0.5) * cell];
    write(pen, name, margin - 6, Math.max(middle, 6), "right", INK);
    if (pen.measureText(name).width < cell - 4) write(pen, name, margin + middle, count * cell + 12, "center", INK);
    else writeUpright(pen, name, margin + middle, count * cell + 6, "right");
  });
  canvas.onpointermove = canvas.onpointerdown = (event) => {
    const zoom = (margin + count * cell + 2) / canvas.clientWidth;
    const pair = [event.offsetX * zoom - margin, event.offsetY * zoom].map((at) => Math.floor(at / cell)).sort((a, b) => a - b);
    const steps = data.map.find(([a, b]) => a === pair[0] && b === pair[1])?.[2];
    if (steps) say(`${pair.map((n) => data.neurons[n].name).join(" and ")} conflict at ${steps} steps.`);
  };
}

function drawEpisode(canvas, data, episode, variables) {
  const steps = episode.conflicts.length;
  const counts = new Map();
  for (const neuron of episode.conflicts.flat()) counts.set(neuron, (counts.get(neuron) ?? 0) + 1);
  const involved = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, 16).sort((a, b) => a - b);
  const [panel, row, left, width] = [96, 13, 70, 1100];
  const strip = { left, width, top: 4 + variables.length * (panel + 10), height: Math.max(involved.length, 1) * row };
  const pen = prepare(canvas, left + width + 16, strip.top + strip.height + 40);
  const scale = axes(pen, strip, [0, steps], [NaN, NaN], "step", "");
  const mark = (step, top, height) => pen.fillRect(scale.x(step), top, width / steps, height);
  variables.forEach((variable, i) => {
    const box = { left, width, top: 4 + i * (panel + 10), height: panel };
    pen.fillStyle = "#f8dada";
    episode.conflicts.forEach((neurons, step) => neurons.length && mark(step, box.top, panel));
    const values = episode.states[variable];
    const { y } = axes(pen, box, [0, steps], extent(values), "", data.variables[variable]);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.2 });
    line(pen, values.map((value, step) => [scale.x(step + 0.5), y(value)]));
  });
  involved.forEach((neuron, i) => {
    write(pen, clipped(data.neurons[neuron].name, 10), left - 5, strip.top + (i + 0.5) * row, "right", INK);
    pen.fillStyle = CONFLICT;
    episode.conflicts.forEach((neurons, step) => neurons.includes(neuron) && mark(step, strip.top + i * row + 1, row - 2));
  });
  if (!involved.length) write(pen, data.flags_escapes ? "no step outside" : "no conflict", left + width / 2, strip.top + row / 2);
}
