// One round of one trial: what was shown, the verdict, the map of errors and the task's own pictures.

const ROUTES = { teacher: "The teacher showed", draw: "The learner drew", membership: "The learner asked about" };

function heading(trial, frame, samples) {
  const last = trial.frames.at(-1), next = trial.frames[frame.place + 1];
  let remark = "";
  if (frame === last) remark = "The trial ends here.";
  else if (next.round > frame.round + 1n) remark = `The next round on this page is ${grouped(next.round)}.`;
  else if (samples > frame.samples) remark = `Its next round ends at ${counted(next.samples, "sample")}.`;
  const title = `Round ${grouped(frame.round)} of ${grouped(last.round)}, after ${counted(frame.samples, "sample")}`;
  return html("h3", { class: "round" }, title, " ", html("span", { class: "quiet" }, remark));
}

function state(trial, frame) {
  if (frame.version === 0) return html("p", {}, "The learner has shown no hypothesis yet.");
  const { verdict, survey } = frame;
  const isBehind = trial.endsUnfitted && frame === trial.frames.at(-1);
  const verdictText = {
    exact: () => `proved exact by ${verdict.method}`,
    refuted: () => ["refuted, for example on ", html("code", {}, verdict.counterexample || "(empty)")],
    undecided: () => "undecided: no error was found, and there is no proof",
  }[verdict?.status];
  const title = survey?.left?.exact === false ? "Errors left, estimated: " : "Errors left: ";
  return [
    isBehind && html("p", { class: "note" }, "The learner gave no hypothesis after this round. This is its earlier one."),
    html("p", { class: "left" }, title, html("strong", {}, survey?.left?.text ?? "not measured")),
    html("p", { class: "verdict" }, "Verdict: ", verdictText?.() ?? "not checked in this round"),
  ];
}

function shown(frame) {
  if (frame.round === 0n) return html("h3", {}, "Nothing has been shown yet");
  if (frame.size === 0) return html("h3", {}, "These draws were counted without being made");
  const answer = (error) => (error ? html("span", { class: "wrong" }, "yes") : error === null ? "unknown" : "no");
  const rows = frame.shown.map((example) => [example.input, example.label, answer(example.error)]);
  return html(
    "div",
    { class: "shown" },
    html("h3", {}, `${ROUTES[frame.route]} ${counted(frame.size, "example")}`),
    table(["Input", "Label", "Was an error"], rows),
    rows.length < frame.size && html("p", { class: "quiet" }, `Only the first ${rows.length} are listed.`),
  );
}

function errorMap(trial, frame) {
  const { map } = trial, { survey } = frame;
  if (!survey?.map) return null;
  const dots = (examples, attributes) =>
    examples.filter(({ at }) => at).map(({ at }) => svg("circle", { cx: `${100 * at[0]}%`, cy: `${100 * at[1]}%`, ...attributes }));
  const earlier = trial.frames.slice(0, frame.place).flatMap((other) => other.shown);
  const marks = svg("svg", {}, dots(earlier, { class: "earlier", r: 2.4 }), dots(frame.shown, { class: "now", r: 7 }));
  const summary = `${grouped(survey.wrongOnMap)} of these ${counted(map.inputs, "input")} are wrong.`;
  return html(
    "figure",
    {},
    html("h3", {}, map.isWhole ? "Errors on every input" : "Errors on a sample of the inputs"),
    html("div", { class: "map", style: `aspect-ratio: ${map.aspect}` }, html("img", { src: survey.map, alt: summary }), marks),
    html(
      "figcaption",
      {},
      html("div", { class: "legend" }, map.legend.map(([colour, name]) => key({ style: `background: ${colour}` }, name))),
      `${map.isWhole ? "" : summary} ${map.caption} `,
      "Rings are this round's listed examples and dots are earlier ones, where they have a cell.",
    ),
  );
}

function bars({ names, heights, values, marks }) {
  const width = 300, middle = 56, reach = 52, step = width / names.length;
  const y = (height) => middle - reach * height;
  const labelEvery = Math.ceil(names.length / 26);
  const columns = names.map((name, place) => {
    const x = place * step, height = heights[place], isLabelled = (names.length - 1 - place) % labelEvery === 0;
    const box = { x: x + 0.15 * step, width: 0.7 * step, y: y(Math.max(height, 0)), height: reach * Math.abs(height) };
    const turned = { transform: `translate(${x + step / 2 + 3},116) rotate(-90)`, "text-anchor": "end" };
    return svg(
      "g",
      {},
      svg("title", {}, `${name}: ${values[place]}`),
      svg("rect", { class: "bar", ...box }),
      marks.length > 0 && svg("line", { class: "mark", x1: x, x2: x + step, y1: y(marks[place]), y2: y(marks[place]) }),
      isLabelled && svg("text", turned, name),
    );
  });
  const axis = svg("line", { class: "rule", x2: width, y1: middle, y2: middle });
  const frame = { class: "bars", viewBox: `0 0 ${width} 156`, style: "max-width: 420px", role: "img" };
  const numbers = table(["Name", "Value"], names.map((name, place) => [name, values[place]]));
  return [
    svg("svg", { ...frame, "aria-label": "A bar for each value" }, axis, columns),
    html("details", { class: "quiet" }, html("summary", {}, "Values"), numbers),
  ];
}

const PAINTERS = {
  bars,
  drawing: (picture) => html("img", { class: "drawing", src: picture.image, alt: `${picture.title}. ${picture.caption}` }),
  lines: (picture) => html("dl", {}, picture.lines.map(([name, text]) => [html("dt", {}, name), html("dd", {}, text)])),
};

function figureOf(picture) {
  const caption = html("figcaption", {}, picture.caption);
  return html("figure", { class: "picture" }, html("h3", {}, picture.title), PAINTERS[picture.kind](picture), caption);
}

function drawFrame(trial, frame, samples) {
  const { errors, pictures } = frame.survey ?? {};
  const someErrors = errors?.length > 0 && [
    html("h3", {}, "The first errors on the map"),
    table(["Input", "Label", "Prediction"], errors),
  ];
  const wide = (pictures ?? []).filter((picture) => picture.kind !== "bars");
  const narrow = (pictures ?? []).filter((picture) => picture.kind === "bars");
  const side = html("div", {}, shown(frame), narrow.slice(0, 1).map(figureOf), someErrors);
  const columns = html("div", { class: "columns" }, errorMap(trial, frame), side, narrow.slice(1).map(figureOf));
  const box = document.querySelector(`.trial.trial-${trial.number} .frame`);
  const wasOpen = box.querySelector("details[open]") !== null;
  box.replaceChildren(html("div", {}, heading(trial, frame, samples), state(trial, frame), columns, wide.map(figureOf)));
  for (const details of box.querySelectorAll("details")) details.open = wasOpen;
}
