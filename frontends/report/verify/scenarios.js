// Draws a requirement of a simulated robot: the failing run against its limits, and all runs in two parameters.

/** Gives the canvases and their legends. */
function scenarioFigure(picture) {
  const COLOURS = { passing: "#b4bdc9", failing: CONFLICT, envelope: "#00795a", value: "#0b5fa5" };
  const canvas = (ariaLabel) => element("canvas", { role: "img", ariaLabel });
  const hint = (...parts) => element("p", { className: "hint" }, parts.filter(Boolean).join(" "));

  function runPlot({ text, values, limits }, height) {
    const { period, failed_at: failedAt } = picture.run;
    const plot = canvas(`${text} in the failing run, against its limit`);
    const box = { left: 64, top: 8, width: 500, height };
    const pen = prepare(plot, 580, height + 48);
    const shown = [...values, ...limits].filter(Number.isFinite);
    const scale = axes(pen, box, [0, Math.max((values.length - 1) * period, failedAt, period)], extent([...shown, ...(shown.length ? [] : [0])]), "seconds", text);
    const path = (series) => series.flatMap((value, step) => (value === null ? [] : [[scale.x(step * period), scale.y(value)]]));
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1 });
    line(pen, [[scale.x(failedAt), box.top], [scale.x(failedAt), box.top + box.height]]);
    Object.assign(pen, { strokeStyle: COLOURS.value, lineWidth: 2 });
    line(pen, path(values));
    Object.assign(pen, { strokeStyle: CONFLICT, lineWidth: 1.5 });
    pen.setLineDash([6, 4]);
    line(pen, path(limits));
    plot.dataset.steps = values.length;
    return plot;
  }

  /** With one parameter there is no second axis, and the runs are spread out so that they can be seen. */
  function drawRuns(plot, across, up) {
    const isLine = up === undefined;
    const box = { left: 64, top: 8, width: 500, height: isLine ? 80 : 350 };
    const pen = prepare(plot, 580, box.height + 48);
    const scale = axes(pen, box, extent(picture.whole[across]), isLine ? [NaN, NaN] : extent(picture.whole[up]), picture.axes[across], picture.axes[up] ?? "");
    const place = (run, index) => [scale.x(run[across]), isLine ? box.top + box.height * (0.1 + 0.8 * ((index * 0.618) % 1)) : scale.y(run[up])];
    if (picture.envelope) {
      const [left, right] = picture.envelope[across].map(scale.x);
      const [bottom, top] = isLine ? [box.top + box.height - 3, box.top + 3] : picture.envelope[up].map(scale.y);
      Object.assign(pen, { fillStyle: COLOURS.envelope, strokeStyle: COLOURS.envelope, lineWidth: 2, globalAlpha: 0.1 });
      pen.fillRect(left, top, right - left, bottom - top);
      pen.globalAlpha = 1;
      pen.strokeRect(left, top, right - left, bottom - top);
    }
    for (const [kind, size] of [["passing", 3], ["failing", 5]]) {
      pen.fillStyle = COLOURS[kind];
      picture[kind].map(place).forEach(([x, y]) => pen.fillRect(x - size / 2, y - size / 2, size, size));
    }
    if (picture.witness) drawCross(pen, ...place(picture.witness, 0.8));
    Object.assign(plot.dataset, { across: picture.axes[across], failing: picture.failing.length, envelope: Boolean(picture.envelope) });
  }

  function failingRun() {
    const { plots } = picture.run;
    return element(
      "div",
      {},
      element("h3", {}, "The failing run"),
      ...plots.map((plot) => runPlot(plot, Math.max(100, 390 / plots.length - 40))),
      hint("Blue is the value, and the dashed line its limit. The upright line is when the requirement fails."),
    );
  }

  function allRuns() {
    const plot = canvas("The uniformly drawn runs, in two of the varied parameters");
    const menus = picture.axes.slice(0, 2).map((_, chosen) =>
      element("select", { onchange: () => redraw() }, ...picture.axes.map((name, i) => element("option", { selected: i === chosen }, name))),
    );
    const redraw = () => drawRuns(plot, ...menus.map((menu) => menu.selectedIndex));
    redraw();
    const hasMore = picture.axes.length > 2;
    return element(
      "div",
      {},
      element("h3", {}, hasMore ? "The runs, in the two parameters that matter most" : "The runs"),
      plot,
      element("div", {}, ...(hasMore ? menus.map((menu, i) => element("label", {}, ["Across", "Up"][i], menu)) : [])),
      hint(
        picture.failing.length ? "Red runs fail, and grey ones do not." : "None of these runs fails.",
        picture.witness && "The cross is the failing run.",
        picture.envelope && "The green box is the envelope.",
        hasMore && "The other parameters vary too.",
      ),
    );
  }

  return element("div", { className: "columns scenarios" }, ...(picture.run ? [failingRun()] : []), ...(picture.axes.length ? [allRuns()] : []));
}
