// Builds a monitored run's page.
// The block keeps these names apart from those of the drawing library.
{
  const run = JSON.parse(document.getElementById("data").textContent);
  const { stride, bounds, labels } = run.timeline;
  const stretches = run.timeline.rows.map(([score, episode, step, bound, alarms, event]) => ({
    score, episode: labels[episode], step, bound, alarms, event,
  }));
  const QUIET = "#0072b2";
  const scoreTitle = run.score === "conflicting_pairs" ? "conflicting pairs" : "score";
  const share = (value) => `${(100 * value).toFixed(1)}%`;

  const row = (tag, contents) => element("tr", {}, ...contents.map((content) => element(tag, {}, content)));
  const table = (titles, rows) => element("table", {}, row("th", titles), ...rows);
  const titled = (title, ...parts) => element("div", {}, element("h2", {}, title), ...parts);
  const section = (...parts) => document.querySelector("main").appendChild(element("section", {}, ...parts));

  const canvas = element("canvas", { id: "timeline", role: "img", ariaLabel: "Each step's score, with alarms in red" });
  const readout = element("p", { id: "readout" }, "Point at the timeline to read a step, or drag across it to zoom.");
  const whole = element("button", { id: "whole", onclick: () => show(stretches) }, "Show the whole run");
  let shown = stretches;
  let frame = null;

  /** The stretches in view, gathered into at most one bar for each pixel. */
  function bars(most) {
    const count = Math.min(shown.length, Math.floor(most));
    return Array.from({ length: count }, (_, i) => {
      const [from, to] = [i, i + 1].map((edge) => Math.floor((edge * shown.length) / count));
      const part = shown.slice(from, to);
      const peak = part.reduce((a, b) => ((b.score ?? -Infinity) > (a.score ?? -Infinity) ? b : a));
      const alarms = part.reduce((sum, one) => sum + one.alarms, 0);
      return { from, to, peak, alarmShare: alarms / (part.length * stride), event: part.some((one) => one.event) };
    });
  }

  /** `selection` is two bars, between which the pointer is being dragged. */
  function draw(selection) {
    const width = canvas.parentElement.clientWidth;
    const pen = prepare(canvas, width, 306);
    const box = { left: 64, top: 22, width: width - 72, height: 220 };
    const all = bars(box.width);
    all.forEach((bar, i) => (bar.left = box.left + (i * box.width) / all.length));
    frame = { box, all };
    // A few spikes would flatten the rest, so they are cut off.
    const scores = all.map((bar) => bar.peak.score ?? 0);
    const top = 2 * Math.max(quantile(scores, 0.95), -quantile(scores, 0.05)) || Infinity;
    const range = extent([0, ...scores.map((score) => Math.min(score, top))]);
    const { y } = axes(pen, box, [0, 1], range, null, scoreTitle);
    const barWidth = box.width / all.length;
    const bottom = box.top + box.height;
    let labelEnd = 0;
    all.forEach(({ peak, alarmShare, event }, i) => {
      const x = box.left + i * barWidth;
      const fill = (colour, top, height) => {
        pen.fillStyle = colour;
        pen.fillRect(x, top, barWidth > 4 ? barWidth - 1 : barWidth + 0.3, height);
      };
      const startsEpisode = peak.episode !== null && peak.episode !== all[i - 1]?.peak.episode;
      if (startsEpisode && x >= labelEnd) {
        pen.strokeStyle = "#d9dee5";
        line(pen, [[x, box.top], [x, bottom + 34]]);
        const label = clipped(peak.episode, 16);
        write(pen, label, x + 3, bottom + 28, "left");
        labelEnd = x + pen.measureText(label).width + 10;
      }
      const end = y(Math.min(peak.score ?? (peak.alarms ? Infinity : 0), range[1]));
      fill(alarmShare > 0 ? CONFLICT : QUIET, end, y(0) - end);
      fill(`rgb(192 38 38 / ${alarmShare})`, bottom + 4, 12);
      if (peak.score > range[1]) write(pen, "↑", x + barWidth / 2, box.top + 6, "center", INK);
      if (event) write(pen, "▼", x + barWidth / 2, box.top - 8, "center", INK);
    });
    const labelled = Math.max(Math.floor(box.width / 90), 1);
    for (let i = 0; i < labelled; i++) {
      const { left, from } = all[Math.floor((i * all.length) / labelled)];
      pen.fillStyle = INK;
      pen.fillRect(left, bottom + 38, 1, 14);
      write(pen, shown[from].step, left + 4, bottom + 46, "left");
    }
    write(pen, "step", box.left - 5, bottom + 46, "right");
    if (selection) {
      const [left, right] = selection.map((bar) => bar.left).sort((a, b) => a - b);
      pen.fillStyle = "#0072b233";
      pen.fillRect(left, box.top, right - left + barWidth, box.height);
    }
    pen.strokeStyle = INK;
    line(pen, [[box.left, y(0)], [box.left + box.width, y(0)]]);
    write(pen, "alarms", box.left - 5, bottom + 11, "right");
    if (stretches[0].episode !== null) write(pen, "episode", box.left - 5, bottom + 28, "right");
  }

  function show(part) {
    if (part.length > 0) shown = part;
    whole.disabled = shown.length === stretches.length;
    draw();
  }

  function barAt({ offsetX }) {
    const { box, all } = frame;
    return all[clamp(Math.floor(((offsetX - box.left) / box.width) * all.length), 0, all.length - 1)];
  }

  function addTimeline() {
    let pressed = null;
    canvas.onpointermove = (pointer) => {
      const bar = barAt(pointer);
      const { episode, step, score, bound } = bar.peak;
      const place = episode === null ? `Step ${step}` : `Episode ${episode}, step ${step}`;
      const steps = (bar.to - bar.from) * stride;
      const among = steps > 1 ? ` (the highest of ${steps} steps)` : "";
      readout.textContent = `${place}${among}: ${scoreTitle} ${score ?? "none"}${bound === null ? "" : `, outside ${bounds[bound]}`}`;
      if (pressed) draw([pressed, bar]);
    };
    canvas.onpointerdown = (pointer) => {
      pressed = barAt(pointer);
      canvas.setPointerCapture(pointer.pointerId);
      canvas.onpointermove(pointer);
    };
    canvas.onpointercancel = () => {
      pressed = null;
      draw();
    };
    canvas.onpointerup = (pointer) => {
      const released = barAt(pointer);
      if (pressed && pressed.from !== released.from) {
        show(shown.slice(Math.min(pressed.from, released.from), Math.max(pressed.to, released.to)));
      }
      canvas.onpointercancel();
    };
    const marks = run.event ? ` ▼ marks ${run.event.column}.` : "";
    const legend = `Each bar is the highest score of its steps, and red is an alarm. ↑ marks a bar that is cut off. The strip shows the share that alarm.${marks}`;
    section(titled("Timeline", hint(legend), canvas, readout, whole));
    show(stretches);
    window.addEventListener("resize", () => draw());
  }

  /** A row of a table that shows a part of the run when it is chosen. */
  function zoomingRow(cells, part) {
    const choose = () => {
      show(part());
      canvas.scrollIntoView({ block: "center" });
    };
    return choosable(row("td", cells), choose);
  }

  function addChanges() {
    const MOST_ROWS = 200;
    const rows = run.changes.slice(0, MOST_ROWS).map(({ cells, since_row: since, until_row: until }) => {
      const [from, to] = [since / stride, (until ?? run.steps) / stride];
      const margin = Math.max((to - from) / 4, 20);
      return zoomingRow(cells, () => stretches.slice(Math.max(Math.floor(from - margin), 0), Math.ceil(to + margin)));
    });
    if (rows.length === 0) return;
    const count = `${rows.length} of ${run.change_count}. Choose one to see it in the timeline.`;
    section(titled("Changes", hint(count), table(["Kind", "Since", "Alarm", "Until"], rows)));
  }

  function addCauses() {
    const parts = [];
    const suspects = run.suspects.map(({ kind, name, text }) => row("td", [kind, name, text]));
    if (suspects.length > 0) parts.push(titled("Suspects", table(["Kind", "Name", "Evidence"], suspects)));
    const modes = run.modes.map((mode) => row("td", [mode.name, share(mode.calibration_share), share(mode.share), mode.rule]));
    if (modes.length > 0) parts.push(titled("Modes", table(["Mode", "Calibration", "Changed steps", "Rule"], modes)));
    const broken = run.broken_bounds.slice(0, 8).map((one) => row("td", [one.steps, one.bound, short(one.peak_score ?? Infinity)]));
    if (broken.length > 0) parts.push(titled("Bounds most often broken", table(["Steps", "Bound", "Peak"], broken)));
    if (parts.length > 0) section(element("div", { className: "columns" }, ...parts));
  }

  document.querySelector("header").append(
    element("p", {}, `${run.trace} against ${run.program}: ${run.alarms} of ${run.steps} steps alarm.`),
    run.harm ? element("p", {}, `Harmed? ${run.harm[0].toUpperCase()}${run.harm.slice(1)}.`) : hint("An alarm means change, which need not be harm."),
    ...(run.event ? [element("p", {}, run.event.text)] : []),
    ...[...run.warnings, ...run.notes].map((note) => element("p", { className: "note" }, note)),
  );
  addTimeline();
  addChanges();
  addCauses();
  if (run.binding) section(titled("Network", element("pre", { style: "white-space: pre-wrap" }, run.binding)));
}
