// Draws a requirement about trajectories: the reachable tube, samples, the forbidden region and any counterexample.

/** Gives the canvases and their legend. */
function trajectoryFigure(picture) {
  const COLOURS = { tube: "#8db7e8", early: "#d3e2f4", sample: "#3d5a80", forbidden: "#e8574a55", maybe: "#e8574a22", goal: "#2fa35a44" };
  const numbers = (rows) => rows.map((row) => row.split(" ").map(Number));
  const slices = picture.tubes.flatMap(numbers);
  const samples = picture.samples.map(numbers);
  const broken = picture.counterexample && numbers(picture.counterexample);
  const paths = [...samples, ...(broken ? [broken] : [])];
  const ends = (slice, variable) => [slice[2 + 2 * variable], slice[3 + 2 * variable]];
  const [from, to] = picture.window;
  const lastTime = Math.max(to ?? 0, ...paths.map((path) => path.at(-1)?.[0] ?? 0)) || 1;

  /** 1, 0, or 0.5 where it depends on a value that is not given. A comparison is [variable, bound, below, above]. */
  function truth([head, ...rest], values) {
    if (head === "and") return Math.min(1, ...rest.map((part) => truth(part, values)));
    if (head === "or") return Math.max(0, ...rest.map((part) => truth(part, values)));
    return head in values ? Number(values[head] < rest[0] ? rest[1] : rest[2]) : 0.5;
  }
  const boundsOn = ([head, ...rest], variable) =>
    typeof head === "string" ? rest.flatMap((part) => boundsOn(part, variable)) : head === variable ? [rest[0]] : [];

  /** The trajectories and the formula's bounds, and as much of the tube as does not dwarf them. */
  function rangeOf(variable) {
    const seen = paths.flatMap((path) => path.map((row) => row[1 + variable])).filter(Number.isFinite);
    const [low, high] = extent([...seen, ...boundsOn(picture.formula, variable), ...(seen.length ? [] : [0])]);
    const room = (high - low) / 2;
    return extent([low, high, ...slices.flatMap((slice) => ends(slice, variable)).map((end) => clamp(end, low - room, high + room))]);
  }
  const ranges = picture.names.map((_, variable) => rangeOf(variable));

  /** The stretches between a variable's bounds, each with a value inside. */
  function stretches(variable) {
    const cuts = [...new Set([...ranges[variable], ...boundsOn(picture.formula, variable)])].sort((a, b) => a - b);
    return cuts.slice(1).map((cut, i) => ({ span: [cuts[i], cut], inside: (cuts[i] + cut) / 2 }));
  }

  function fill(pen, scale, [left, right], [bottom, top]) {
    const far = (pixel) => clamp(pixel, -1e4, 1e4);
    const [x, y] = [far(scale.x(left)), far(scale.y(top))];
    pen.fillRect(x - 0.5, y - 0.5, far(scale.x(right)) - x + 1, far(scale.y(bottom)) - y + 1);
  }

  /** Cells are shaded only if the drawn variables tell them apart. */
  function shadeCells(pen, scale, cells) {
    const truths = cells.map((cell) => truth(picture.formula, cell.values));
    const [least, most] = [Math.min(...truths), Math.max(...truths)];
    const isShaded = (value) => least < most && value === (picture.is_always ? least : most);
    pen.fillStyle = !picture.is_always ? COLOURS.goal : least === 0 ? COLOURS.forbidden : COLOURS.maybe;
    const shaded = cells.filter((_, i) => isShaded(truths[i]));
    pen.beginPath();
    for (const { across, up } of shaded) pen.rect(scale.x(across[0]), scale.y(up[1]), scale.x(across[1]) - scale.x(across[0]), scale.y(up[0]) - scale.y(up[1]));
    pen.fill();
    return shaded.length;
  }

  /** `place` gives a row's point, and `frame` a slice's two ranges. Only the times that `isShown` takes are drawn. */
  function draw(canvas, height, xRange, xTitle, up, cells, place, frame, isShown = () => true) {
    const box = { left: 70, top: 8, width: 495, height };
    const pen = prepare(canvas, 580, height + 48);
    const scale = axes(pen, box, xRange, ranges[up], xTitle, picture.names[up]);
    const trace = (path) => line(pen, path.filter(([time]) => isShown(time, time)).map(place).map(([x, y]) => [scale.x(x), scale.y(y)]));
    pen.beginPath();
    pen.rect(box.left, box.top, box.width, box.height);
    pen.clip();
    for (const isInWindow of [false, true]) {
      pen.fillStyle = isInWindow ? COLOURS.tube : COLOURS.early;
      for (const slice of slices) if (slice[1] > from === isInWindow && isShown(slice[0], slice[1])) fill(pen, scale, ...frame(slice));
    }
    // Over the tube, which would otherwise hide the limit.
    const shaded = shadeCells(pen, scale, cells);
    Object.assign(pen, { strokeStyle: COLOURS.sample, lineWidth: 0.7, globalAlpha: 0.6 });
    samples.forEach(trace);
    if (broken) {
      Object.assign(pen, { strokeStyle: CONFLICT, fillStyle: CONFLICT, lineWidth: 2, globalAlpha: 1 });
      trace(broken);
      const [x, y] = place(broken.at(-1));
      pen.fillRect(scale.x(x) - 4, scale.y(y) - 4, 8, 8);
    }
    Object.assign(canvas.dataset, { slices: slices.length, samples: samples.length, shaded, counterexample: broken?.length ?? 0 });
  }

  function drawOverTime(canvas, height, up) {
    // A window of one instant is widened until it can be seen.
    const across = [Math.min(from, (to ?? lastTime) - lastTime / 100), to ?? lastTime];
    const cells = stretches(up).map(({ span, inside }) => ({ across, up: span, values: { [up]: inside } }));
    const times = (slice) => slice.slice(0, 2).map((time) => time - (picture.in_steps ? 0.5 : 0));
    draw(canvas, height, [0, lastTime * 1.01], picture.in_steps ? "step" : "seconds", up, cells,
      (row) => [row[0], row[1 + up]], (slice) => [times(slice), ends(slice, up)]);
  }

  function drawPlane(canvas, across, up) {
    const cells = stretches(across).flatMap((column) =>
      stretches(up).map((row) => ({ across: column.span, up: row.span, values: { [across]: column.inside, [up]: row.inside } })),
    );
    draw(canvas, 348, ranges[across], picture.names[across], up, cells,
      (row) => [row[1 + across], row[1 + up]], (slice) => [ends(slice, across), ends(slice, up)],
      // The plane has no time, so what happens outside the window would seem to break the requirement.
      (start, end) => !picture.is_always || (start >= from && start <= (to ?? end)));
  }

  /** The formula's own values come first. One that the counterexample takes out of bounds leads. */
  function firstChoice() {
    const order = picture.names.map((_, variable) => variable);
    const isBroken = (variable) => broken && truth(picture.formula, { [variable]: broken.at(-1)[1 + variable] }) === 0;
    order.sort((a, b) => isBroken(b) - isBroken(a));
    const rest = order.slice(1);
    return [order[0], rest.find((variable) => picture.is_state[variable]) ?? rest[0] ?? order[0]];
  }

  const canvas = (ariaLabel) => element("canvas", { role: "img", ariaLabel });
  const [first, second, plane] = ["The first value over time", "The second value over time", "The phase plane"].map(canvas);
  const menus = firstChoice().map((chosen) =>
    element("select", { onchange: () => redraw() }, ...picture.names.map((name, i) => element("option", { selected: i === chosen }, name))),
  );
  function redraw() {
    const [one, other] = menus.map((menu) => menu.selectedIndex);
    drawOverTime(first, 150, one);
    drawOverTime(second, 150, other);
    drawPlane(plane, one, other);
  }
  redraw();

  const tubeHolds =
    picture.proved_share === 1 ? `every trajectory${picture.is_always ? "" : " until it meets the goal"}`
    : picture.proved_share > 0 ? "the trajectories from the starts that are proved"
    : "every trajectory, for as long as it was followed";
  const legend = [
    slices.length && `The blue tube holds ${tubeHolds}.`,
    slices.length && from > 0 && "It is pale before the window.",
    picture.is_always && from > 0 && "The phase plane shows only the window.",
    "Thin lines are simulations.",
    picture.is_always ? "Pink is forbidden during the window; if it is pale, only for some values of the other states." : "Green is the goal, as far as these values tell.",
    broken && "The red line is the counterexample, which ends at the square.",
  ];
  return element(
    "div",
    { className: "trajectories" },
    ...menus.map((menu, i) => element("label", {}, ["Show", "and"][i], menu)),
    element("div", { className: "columns" }, element("div", {}, first, second), element("div", {}, plane)),
    element("p", { className: "hint" }, legend.filter(Boolean).join(" ")),
  );
}
