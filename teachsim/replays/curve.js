// The errors left against the samples, for all trials on one pair of axes.

const HEIGHT = 200, LEFT = 72, RIGHT = 24, TOP = 8, LOWEST = 126, NONE_SEEN = 144, ZERO = 162;
const LINEAR_UP_TO = 1000;

function measured(trial) {
  return trial.frames.filter((frame) => frame.survey?.left);
}

function scales(trials, width) {
  const most = Math.max(1, ...trials.map((trial) => Number(trial.frames.at(-1).samples)));
  const logs = trials.flatMap(measured).map((frame) => frame.survey.left.log ?? 0);
  const decades = Math.max(1, Math.ceil(-Math.min(0, ...logs)));
  const isLog = most > LINEAR_UP_TO;
  const along = (samples) => (isLog ? Math.log1p(samples) / Math.log1p(most) : samples / most);
  return {
    isLog,
    x: (samples) => LEFT + along(Number(samples)) * (width - LEFT - RIGHT),
    y: (log) => (log === null ? ZERO : TOP - (log / decades) * (LOWEST - TOP)),
    xTicks: isLog ? [0, ...steps(Math.log10(most), 8).map((power) => 10 ** power)] : steps(most, 8),
    yTicks: steps(decades, 5).map((power) => -power),
  };
}

// Round whole numbers from 0 up to `end`, at most about `count` of them.
function steps(end, count) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(end / count)));
  const step = unit * [1, 2, 5, 10].find((factor) => unit * factor * count >= end);
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, place) => place * step);
}

// A sample that held no error has a row of its own, since it must not look like a proof.
const isNoneSeen = ({ survey }) => survey.left.log === null && !survey.left.exact;

function axes({ x, y, xTicks, yTicks, isLog }, width, hasNoneSeen) {
  const share = (log) => (log === null ? "0" : log >= -5 ? `${Number((100 * 10 ** log).toPrecision(1))}%` : `1e${log}`);
  const count = (samples) => (samples < 1e6 ? grouped(samples) : `1e${Math.round(Math.log10(samples))}`);
  return [
    [...yTicks, null].map((log) => [
      svg("line", { class: "rule", x1: LEFT, x2: width - RIGHT, y1: y(log), y2: y(log) }),
      svg("text", { x: LEFT - 8, y: y(log) + 4, "text-anchor": "end" }, share(log)),
    ]),
    hasNoneSeen && svg("text", { x: LEFT - 8, y: NONE_SEEN + 4, "text-anchor": "end" }, "none seen"),
    xTicks.map((samples) => svg("text", { x: x(samples), y: ZERO + 18, "text-anchor": "middle" }, count(samples))),
    svg("text", { x: width / 2, y: HEIGHT - 4, "text-anchor": "middle" }, isLog ? "samples (log scale)" : "samples"),
  ];
}

// A solid step says that the errors are known exactly all along it. Anything less is dotted.
function line(trial, { x, y }) {
  const frames = measured(trial), paths = { solid: "", uncertain: "" };
  const height = (frame) => (isNoneSeen(frame) ? NONE_SEEN : y(frame.survey.left.log));
  frames.slice(1).forEach((frame, place) => {
    const before = frames[place], start = `M${x(before.samples)},${height(before)}`;
    const nothingMissed = frame.before === before.version;
    if (nothingMissed && frame.survey.left.exact && before.survey.left.exact) {
      paths.solid += `${start}H${x(frame.samples)}V${height(frame)}`;
    } else {
      paths.uncertain += `${start}L${x(frame.samples)},${height(frame)}`;
    }
  });
  const changes = frames.filter((frame, place) => frame.survey !== frames[place - 1]?.survey);
  const points = changes.map((frame) => {
    const { exact } = frame.survey.left;
    return svg("circle", { class: exact ? "" : "estimate", cx: x(frame.samples), cy: height(frame), r: exact ? 1.5 : 2.5 });
  });
  const drawn = Object.entries(paths).map(([kind, d]) => d && svg("path", { class: kind, d }));
  return svg("g", { class: `curve trial-${trial.number}` }, drawn, points);
}

function caption(trials, figure) {
  const name = (trial) => `${trial.teacher}, ${trial.learner}, ${trial.task}, seed ${trial.seed}`;
  const measures = new Set(trials.map((trial) => trial.measure).filter(Boolean));
  return [
    html("div", { class: "legend" }, trials.map((trial) => key({ class: `key trial-${trial.number}` }, name(trial)))),
    figure.querySelector(".estimate") && "Hollow points are estimates from a sample. ",
    figure.querySelector(".uncertain") && "Dotted lines join estimates, or pass over rounds that this page leaves out. ",
    [...measures].map((measure) => `On this domain, ${measure}. `),
  ];
}

// Draws the curve, and returns the function that moves its cursor to a number of samples.
function drawCurve(trials) {
  const figure = document.getElementById("curve"), canvas = figure.querySelector("svg");
  const width = figure.clientWidth, scale = scales(trials, width);
  const cursor = svg("line", { class: "cursor", y1: TOP, y2: ZERO + 4 });
  canvas.replaceChildren();
  const frame = axes(scale, width, trials.flatMap(measured).some(isNoneSeen));
  filled(canvas, { height: HEIGHT }, [...frame, cursor, trials.map((trial) => line(trial, scale))]);
  figure.querySelector("figcaption").replaceChildren(html("div", {}, ...caption(trials, figure)));
  return (samples) => filled(cursor, { x1: scale.x(samples), x2: scale.x(samples) }, []);
}
