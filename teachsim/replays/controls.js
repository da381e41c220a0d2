// The slider. It stops at every round on the page, and keeps two trials at the same number of samples.

const trials = [...document.querySelectorAll(".trial-data")].map((data, place) => {
  const trial = JSON.parse(data.textContent);
  trial.number = place + 1;
  trial.frames.forEach((frame, place) => {
    const survey = trial.surveys[frame.survey];
    Object.assign(frame, { place, survey, round: BigInt(frame.round), samples: BigInt(frame.samples) });
  });
  return trial;
});
const stops = [...new Set(trials.flatMap((trial) => trial.frames.map((frame) => frame.samples)))];
stops.sort((one, other) => (one < other ? -1 : 1));

const [slider, position, play] = ["slider", "position", "play"].map((id) => document.getElementById(id));
const MILLISECONDS_A_ROUND = 250;
let moveCursor = drawCurve(trials), timer = null;

function show() {
  const samples = stops[slider.valueAsNumber];
  const frames = trials.map((trial) => trial.frames.findLast((frame) => frame.samples <= samples));
  trials.forEach((trial, place) => drawFrame(trial, frames[place], samples));
  moveCursor(samples);
  const round = trials.length === 1 ? `Round ${grouped(frames[0].round)}, after ` : "After ";
  position.textContent = round + counted(samples, "sample");
  slider.setAttribute("aria-valuetext", position.textContent);
}

function moveTo(stop) {
  slider.value = stop;
  show();
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = null;
  play.textContent = playing ? "Pause" : "Play";
  if (!playing) return;
  if (slider.value === slider.max) moveTo(0);
  timer = setInterval(() => {
    moveTo(slider.valueAsNumber + 1);
    if (slider.value === slider.max) setPlaying(false);
  }, MILLISECONDS_A_ROUND);
}

// An address that ends in #samples=20 opens the page there.
function followAddress() {
  const wanted = /^#samples=(\d+)$/.exec(location.hash);
  moveTo(wanted ? stops.findLastIndex((samples) => samples <= BigInt(wanted[1])) : 0);
}

slider.max = stops.length - 1;
slider.addEventListener("input", show);
play.addEventListener("click", () => setPlaying(timer === null));
document.getElementById("back").addEventListener("click", () => moveTo(slider.valueAsNumber - 1));
document.getElementById("forward").addEventListener("click", () => moveTo(slider.valueAsNumber + 1));
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target !== slider && !event.altKey && !event.metaKey) moveTo(slider.valueAsNumber + step);
});
addEventListener("hashchange", followAddress);
addEventListener("resize", () => {
  moveCursor = drawCurve(trials);
  moveCursor(stops[slider.valueAsNumber]);
});

for (const trial of trials) {
  const rounds = trial.frames.at(-1).round, kept = BigInt(trial.frames.length - 1);
  if (kept < rounds) {
    const text = `This page holds ${grouped(kept)} of the trial's ${counted(rounds, "round")}.`;
    document.querySelector(`.trial.trial-${trial.number} .frame`).before(html("p", { class: "note thinned" }, text));
  }
}
followAddress();
