// Builds a verification's page.
// The block keeps these names apart from those of the drawing library.
{
  const run = JSON.parse(document.getElementById("data").textContent);
  const COLOURS = { passing: "#c3cbd6", failing: "#e8897f", recorded: "#7a0d0d", proved: CONFLICT, sampled: CONFLICT, open: "#a86400" };

  const row = (tag, contents, className = "") => element("tr", { className }, ...contents.map((content) => element(tag, {}, content)));
  const code = (text) => element("code", {}, text);
  const section = (properties, ...parts) => document.querySelector("main").appendChild(element("section", properties, ...parts));

  /** The premise's bounds, widened to hold the recorded steps that lie beyond them. */
  function rangeOf(picture, axis) {
    const points = [...picture.recorded, ...(picture.witness ? [picture.witness] : [])];
    return extent([...(picture.whole?.[axis] ?? []), ...points.map((point) => point[axis])]);
  }

  /** With one state there is no second axis, and the points are spread out so that they can be seen. */
  function drawStates(canvas, picture, across, up) {
    const isLine = up === undefined;
    const box = { left: 64, top: 10, width: 500, height: isLine ? 70 : 350 };
    const pen = prepare(canvas, 580, box.height + 50);
    const scale = axes(pen, box, rangeOf(picture, across), isLine ? [NaN, NaN] : rangeOf(picture, up), picture.axes[across], picture.axes[up] ?? "");
    const place = (point, index) => [scale.x(point[across]), isLine ? box.top + box.height * (0.1 + 0.8 * ((index * 0.618) % 1)) : scale.y(point[up])];
    const frame = (ends) => {
      const [left, right] = ends[across].map(scale.x);
      const [bottom, top] = isLine ? [box.top + box.height - 3, box.top + 3] : ends[up].map(scale.y);
      return [left, top, Math.max(right - left, 1), Math.max(bottom - top, 1)];
    };

    if (picture.whole) pen.strokeRect(...frame(picture.whole));
    for (const kind of ["passing", "failing", "recorded"]) {
      pen.fillStyle = COLOURS[kind];
      picture[kind].map(place).forEach(([x, y]) => pen.fillRect(x - 1.5, y - 1.5, 3, 3));
    }
    for (const { kind, ends } of picture.boxes) {
      Object.assign(pen, { strokeStyle: COLOURS[kind], fillStyle: COLOURS[kind], lineWidth: 2, globalAlpha: kind === "open" ? 0.25 : 0.1 });
      pen.fillRect(...frame(ends));
      pen.globalAlpha = 1;
      pen.setLineDash(kind === "sampled" ? [6, 4] : []);
      pen.strokeRect(...frame(ends));
    }
    pen.setLineDash([]);
    if (picture.witness) drawCross(pen, ...place(picture.witness, 0.8));
    Object.assign(canvas.dataset, { failing: picture.failing.length, boxes: picture.boxes.length, across: picture.axes[across] });
  }

  function legend(picture) {
    const has = (kind) => picture.boxes.some((box) => box.kind === kind);
    const parts = [
      picture.witness && "The cross is the counterexample.",
      picture.failing.length && "Pink samples fail.",
      picture.passing.length && "Grey samples do not.",
      picture.recorded.length && "Dark red points are recorded steps that fail.",
      has("proved") && "A solid box is proved to fail throughout.",
      has("sampled") && "A dashed box is only sampled.",
      has("open") && "What is undecided lies in the amber boxes.",
      picture.states > 2 && "The other states vary too, so points that fail and points that do not can lie together.",
    ];
    return hint(parts.filter(Boolean).join(" "));
  }

  function figure(picture) {
    for (const kind of ["passing", "failing"]) picture[kind] = picture[kind].map((text) => text.split(" ").map(Number));
    const canvas = element("canvas", { role: "img", ariaLabel: "The states at which the requirement fails or is undecided" });
    const menus = picture.axes.slice(0, 2).map((_, chosen) => {
      const options = picture.axes.map((name, index) => element("option", { selected: index === chosen }, name));
      return element("select", { onchange: () => redraw() }, ...options);
    });
    const redraw = () => drawStates(canvas, picture, ...menus.map((menu) => menu.selectedIndex));
    redraw();
    const labels = picture.axes.length > 2 ? menus.map((menu, i) => element("label", {}, ["Across", "Up"][i], menu)) : [];
    return element("div", {}, ...labels, canvas, legend(picture));
  }

  const isPlain = (each) => each.status === "pass" && !each.tube && !each.scenarios;
  const verdictRow = (each, index) => {
    const name = isPlain(each) ? each.name : element("a", { href: `#requirement-${index}` }, each.name);
    return row("td", [element("b", {}, each.verdict), name, String(each.line), code(each.text), each.reason], each.status);
  };
  section(
    {},
    element("h2", {}, "Requirements", element("small", {}, run.specification)),
    element("table", { id: "verdicts" }, row("th", ["Verdict", "Name", "Line", "Requirement", ""]), ...run.requirements.map(verdictRow)),
  );

  run.requirements.forEach((each, index) => {
    if (isPlain(each)) return;
    const facts = element("div", {}, element("p", {}, code(each.text)), element("table", {}, ...each.details.map((cells) => row("td", cells))));
    section(
      { id: `requirement-${index}` },
      element("h2", {}, each.name, element("small", {}, `${each.verdict}: ${each.reason}`)),
      element("div", { className: "columns" }, facts, ...(each.picture ? [figure(each.picture)] : [])),
      ...(each.scenarios ? [scenarioFigure(each.scenarios)] : []),
      ...(each.tube ? [trajectoryFigure(each.tube)] : []),
    );
  });

  const subject = element("pre", {}, run.subject);
  Object.assign(subject.style, { whiteSpace: "pre-wrap", margin: 0 });
  section({}, element("h2", {}, "What was verified"), subject, ...run.notes.map((note) => element("p", { className: "note" }, note)));
}
