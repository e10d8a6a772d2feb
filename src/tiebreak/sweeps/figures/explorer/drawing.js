
// A view as Plotly's traces. A plane is the cells on show: rows of { cell, x, y }.

// Plotly reads its labels as HTML.
const asText = (label) => String(label).replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`);
const known = (number) => (Number.isFinite(number) ? number : null);
const over = (plane, read) => plane.map((row) => row.map(({ cell }) => known(read(cell))));
const asLines = (name) => (name.match(/.{1,24}(\s|$)|.{24}/gs) ?? [""]).map(asText).join("<br>");
const position = (axis, i) => (axis.scale === "category" ? asLines(axis.values[i]) : axis.values[i]);
const isGrid = (x, y) => x.dimension !== y.dimension && x.ordered && y.ordered;

const BLANK = "#c4c4c4";
const SIGNED = [[0, "#053061"], [0.25, "#4393c3"], [0.5, "#f7f7f7"], [0.75, "#d6604d"], [1, "#67001f"]];
const codeColours = Object.values(sweep.colours);
const CODED = {
  colorscale: codeColours.flatMap((c, i) => [i, i + 1].map((at) => [at / codeColours.length, c])),
  range: [-0.5, codeColours.length - 0.5],
};

// The lowest and highest value of some quantities in `cells`, or else in the whole sweep.
function extent(quantities, cells) {
  let [low, high] = [Infinity, -Infinity];
  for (const { value } of quantities)
    for (let i = 0; i < (cells?.length ?? cellCount); i++) {
      const number = value(cells ? cells[i] : i);
      if (number < low) low = number;
      if (number > high) high = number;
    }
  return low < high ? [low, high] : low === high ? [low - 0.5, high + 0.5] : [0, 1];
}

function colouring(view, cells) {
  if (view.codes) return CODED;
  const [low, high] = extent([view.shown], cells);
  const most = Math.max(-low, high);
  return view.isSigned
    ? { colorscale: SIGNED, range: [-most, most] }
    : { colorscale: "Viridis", range: [low, high] };
}

function mapTraces(view, plane, x, y, scaleCells) {
  const { colorscale, range } = colouring(view, scaleCells);
  const scale = { colorscale, showscale: !view.codes, colorbar: { thickness: 12, outlinewidth: 0 } };
  const read = view.codes ?? view.shown.value;
  if (!isGrid(x, y)) {
    const points = plane.flat();
    const color = points.map(({ cell }) => known(read(cell)) ?? BLANK);
    const marker = { ...scale, color, cmin: range[0], cmax: range[1], line: { width: 0.5, color: "#555" } };
    return [{ ...placed(points), y: points.map((p) => p.y), mode: "markers", marker }];
  }
  const grid = { x: plane[0].map((p) => p.x), y: plane.map((row) => row[0].y) };
  const map = { ...grid, ...scale, type: "heatmap", z: over(plane, read), zmin: range[0], zmax: range[1] };
  const lines = x.scale === "category" || y.scale === "category" ? [] : view.boundaries;
  return [
    { ...map, customdata: over(plane, (cell) => cell), hoverinfo: "none" },
    ...lines.flatMap(({ value, error, exact }) => (error && !exact ? [] : boundary(grid, over(plane, exact ?? value)))),
  ];
}

// Where `z` changes sign, by marching squares. Plotly's own contours first fill in every
// infeasible cell, which takes longer than a slider can wait.
function boundary(grid, z) {
  const TIE = 1e-7; // the rounding error of the page's numbers
  const line = { x: [], y: [] };
  for (let j = 1; j < z.length; j++)
    for (let i = 1; i < z[j].length; i++) {
      const leads = [z[j - 1][i - 1], z[j - 1][i], z[j][i], z[j][i - 1]];
      if (leads.includes(null) || Math.max(...leads) <= TIE || Math.min(...leads) >= -TIE) continue;
      const corners = { x: [i - 1, i, i, i - 1], y: [j - 1, j - 1, j, j] };
      const sides = [0, 1, 2, 3].filter((k) => leads[k] > TIE !== leads[(k + 1) % 4] > TIE);
      for (const axis of ["x", "y"])
        sides.forEach((k, crossing) => {
          const [from, to] = [k, (k + 1) % 4].map((corner) => grid[axis][corners[axis][corner]]);
          line[axis].push(from + ((to - from) * leads[k]) / (leads[k] - leads[(k + 1) % 4]));
          if (crossing % 2) line[axis].push(null);
        });
    }
  const look = { mode: "lines", line: { color: "#000", width: 1.2 }, hoverinfo: "skip" };
  return line.x.length ? [{ ...line, ...look, name: "boundary" }] : [];
}

function placed(points) {
  return { x: points.map((p) => p.x), customdata: points.map((p) => p.cell), hoverinfo: "none" };
}

const curveColour = (i) => sweep.palette[i % sweep.palette.length];
const repeatsColour = (i) => i >= sweep.palette.length;

function curveTraces(view, [points], x) {
  const numbers = (read) => points.map(({ cell }) => known(read(cell)));
  return view.curves.flatMap(({ value, error, exact }, i) => {
    const color = curveColour(i);
    const isJoined = x.ordered && x.scale !== "category";
    const bars = error && points.length <= 200 && numbers((cell) => 2 * error(cell));
    const estimates = {
      ...placed(points),
      y: numbers(value),
      mode: isJoined && !exact ? "lines+markers" : "markers",
      marker: { color, size: points.length > 200 ? 3 : 6, symbol: repeatsColour(i) ? "circle-open" : "circle" },
      line: { color, width: 1.5, dash: repeatsColour(i) ? "dash" : "solid" },
      error_y: bars ? { array: bars, color, thickness: 1, width: 0 } : {},
    };
    const formulas = exact && isJoined && { ...estimates, y: numbers(exact), mode: "lines", error_y: {} };
    return formulas ? [formulas, estimates] : [estimates];
  });
}

// To the outer edges of the tiles. Left to itself, Plotly makes room around the boundaries.
function tiledRange({ values, scale }) {
  if (scale === "category") return undefined;
  const at = values.map(scale === "log" ? Math.log10 : Number).sort((a, b) => a - b);
  return [1.5 * at[0] - 0.5 * at[1], 1.5 * at.at(-1) - 0.5 * at.at(-2)];
}

function logTicks({ values }) {
  const [low, high] = [Math.min(...values), Math.max(...values)].map(Math.log10);
  if (values.length <= 7) return values;
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++)
    for (const digit of high - low < 4 ? [1, 2, 5] : [1]) ticks.push(digit * 10 ** power);
  return ticks;
}

function draw(view, plane, x, y, isFitted) {
  const scaleCells = isFitted ? plane.flat().map((p) => p.cell) : null;
  const frame = { mirror: true, showline: true, linecolor: "#555", ticks: "outside", automargin: true };
  const axisLayout = (axis) => ({
    ...frame,
    title: { text: asText(axis.label), standoff: 8 },
    type: axis.scale,
    range: y && isGrid(x, y) ? tiledRange(axis) : undefined,
    tickvals: axis.scale === "log" ? logTicks(axis) : undefined,
    showgrid: false,
    zeroline: false,
  });
  const [low, high] = y ? [] : extent(view.curves, scaleCells);
  const values = { ...frame, range: [low - (high - low) / 20, high + (high - low) / 20] };
  const layout = {
    xaxis: axisLayout(x),
    yaxis: y ? axisLayout(y) : values,
    margin: { l: 50, r: 10, t: 26, b: 45 },
    font: { family: "system-ui, sans-serif", color: "#1c2530" },
    plot_bgcolor: y && !view.codes && isGrid(x, y) ? BLANK : "#fff",
    showlegend: false,
    hovermode: "closest",
    dragmode: false, // so that a finger scrolls the page
  };
  const traces = y ? mapTraces(view, plane, x, y, scaleCells) : curveTraces(view, plane, x);
  const options = { responsive: true, displaylogo: false, modeBarButtons: [["toImage"]] };
  return Plotly.react("plot", traces, layout, options);
}

// The legend's entries, each a colour (none for a line) and its meaning.
function legendEntries(view, plane, y) {
  if (!y) return view.curves.map(({ name }, i) => [curveColour(i), repeatsColour(i) ? `${name} (dashed)` : name]);
  const seen = new Set(over(plane, view.codes ?? status).flat());
  const entries = (view.legend ?? Object.entries(sweep.blanks))
    .filter(([code]) => seen.has(Number(code)))
    .map(([code, meaning]) => [view.codes ? sweep.colours[code] : BLANK, meaning]);
  const hasLine = element("plot").data.some((trace) => trace.name === "boundary");
  return hasLine ? [...entries, [null, "Exact boundary"]] : entries;
}
