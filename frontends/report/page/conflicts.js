// The report's conflicts: where in the state space they happen, which they are, and between which neurons.

/** All conflicting steps, or those of one conflict with the regions of its rules. */
function drawConflicts(canvas, conflict, horizontal, vertical) {
  const pen = prepare(canvas, 580, 400);
  const box = { left: 56, top: 10, width: 510, height: 350 };
  const { states, medians, conflicting } = data.sample;
  // With a single state, the steps are spread out so that they can be seen.
  const upward = states[vertical] ?? states[horizontal].map((_, i) => (i * 0.618) % 1);
  const [xRange, yRange] = [extent(states[horizontal]), extent(upward)];
  const scale = axes(pen, box, xRange, yRange, data.variables[horizontal], data.variables[vertical] ?? "");
  pen.beginPath();
  pen.rect(box.left, box.top, box.width, box.height);
  pen.clip();
  const marked = conflict ? flags(conflict.happens) : conflicting;
  const layers = [["#c9ced6", 2, () => true], ["#eab0aa", 3, (i) => conflicting[i]], [CONFLICT, 4, (i) => marked[i]]];
  for (const [colour, size, isDrawn] of layers) {
    pen.fillStyle = colour;
    upward.forEach((value, i) => isDrawn(i) && pen.fillRect(scale.x(states[horizontal][i]) - size / 2, scale.y(value) - size / 2, size, size));
  }
  const view = { box, scale, horizontal, vertical, xRange, yRange, medians };
  const isSeen = ([n, r]) => data.neurons[n].rules[r].formula || [horizontal, vertical].some((v) => data.neurons[n].rules[r].box?.[v]);
  const labels = (conflict?.rules ?? []).filter(isSeen).slice(0, 4).map(([n, r], i) => {
    const [neuron, colour] = [data.neurons[n], [RULE_COLOURS[0], RULE_COLOURS[2], RULE_COLOURS[4], RULE_COLOURS[6]][i]];
    const rule = neuron.rules[r];
    return { text: clipped(`${neuron.name}[${rule.label}]`, 20), colour, corner: drawRegion(pen, view, rule, colour, true) };
  });
  drawLabels(pen, labels.filter((label) => label.corner));
  const first = data.examples[data.conflicts.indexOf(conflict)];
  if (first?.length) drawCross(pen, clamp(scale.x(first[horizontal]), box.left, box.left + box.width), clamp(scale.y(first[vertical] ?? 0.5), box.top, box.top + box.height));
  canvas.dataset.outlines = labels.length;
  canvas.dataset.marked = marked.reduce((sum, flag) => sum + flag, 0);
}

/** The two states in which the conflicting steps lie furthest out. */
function tellingAxes() {
  const { states, conflicting, medians } = data.sample;
  const contrast = states.map((values, v) => {
    const squares = values.map((value) => (value - medians[v]) ** 2);
    const sum = (parts) => parts.reduce((total, square) => total + square, 0);
    return sum(squares.filter((_, i) => conflicting[i])) / sum(squares) || 0;
  });
  return [...contrast.keys()].sort((a, b) => contrast[b] - contrast[a]).slice(0, 2).sort((a, b) => a - b);
}

/** Gives the picture's nodes, and a function that shows one conflict in it, or with null all. */
function conflictPicture() {
  const canvas = Object.assign(picture("The states at which the neurons conflict"), { id: "conflict-states" });
  const caption = Object.assign(hint(""), { role: "status" });
  const usual = data.calibrated ? tellingAxes() : portraitAxes(data.neurons.flatMap((neuron) => neuron.rules));
  const menus = usual.map((v, i) => menu(["across", "up"][i], data.variables, v, () => draw()));
  let shown = null;
  function draw() {
    drawConflicts(canvas, shown, menus[0].select.selectedIndex, menus[1]?.select.selectedIndex ?? -1);
    const count = `${canvas.dataset.marked} of ${data.sample.size} sampled steps`;
    caption.textContent = shown
      ? "The cross is the first step at which this conflict happens." + (canvas.dataset.marked > 0 ? ` Red marks ${count} that have it.` : "") +
        (canvas.dataset.outlines > 0 ? " Each outline is one of its rules, and no state lies in them all." : "")
      : `Red marks the ${count} at which the neurons conflict. Choose a conflict to see its steps and its rules.`;
  }
  draw();
  const show = (conflict) => {
    shown = conflict;
    // A sum of many states has no two that matter most.
    const clashing = (conflict?.states.length <= 4 ? conflict.states : []).map((name) => data.variables.indexOf(name)).filter((v) => v >= 0);
    const chosen = [...new Set([...clashing, ...usual])].slice(0, menus.length).sort((a, b) => a - b);
    menus.forEach(({ select }, i) => (select.selectedIndex = chosen[i]));
    draw();
    canvas.scrollIntoView({ block: "nearest" });
  };
  return { nodes: [...(data.variables.length > 2 ? menus.map((m) => m.label) : []), canvas, caption], show };
}

function addConflicts() {
  if (!data.map.length) return section(["Conflicts"], element("p", {}, "No step has a conflict."));
  const where = data.variables.length ? conflictPicture() : null;
  const lines = (texts) => element("div", {}, ...firstFew(texts.map((text) => element("div", {}, text)), texts.length > 5 ? 1 : 4));
  const rows = data.conflicts.map((conflict) => {
    const [steps, ...lists] = conflict.cells;
    const row = tableRow([steps, ...lists.map(lines)]);
    const choose = () => {
      const wasChosen = row.ariaSelected === "true";
      for (const other of rows) other.ariaSelected = other === row && !wasChosen;
      where.show(wasChosen ? null : conflict);
    };
    return where ? choosable(row, choose, "conflict") : row;
  });
  const list = [hint("The commonest. Depth is the gap between two bounds, in standard deviations of the state."),
    table(["steps", "conditions that clash", "rule that the state breaks", "depth"], rows)];
  const [map, readout] = [picture("Conflicts between each two neurons"), hint("Point at a cell to read it.")];
  const pairs = [hint("The percentage of steps at which two neurons point to rules that exclude each other."), map, readout];
  section(["Conflicts"], columns([...(where?.nodes ?? []), ...(where ? [] : pairs)], list),
    ...(where ? [element("details", {}, element("summary", {}, "Between each two neurons"), ...pairs)] : []));
  drawConflictMap(map, data, (text) => (readout.textContent = text));
}
