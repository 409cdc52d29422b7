// Moving bins and cut-offs. Every figure comes from the server; this only says where to cut.
import { byId, on, send } from "./pages.js";

const editor = () => byId("bin-editor");
const bins = () => JSON.parse(editor().dataset.bins);
const marks = () => JSON.parse(editor().dataset.marks); // each [value, text, share below, rate]

function save(changed) {
  const { action, name, column, of } = editor().dataset;
  editor().dataset.bins = JSON.stringify(changed);
  send(action, new URLSearchParams({ name, column, of, bins: editor().dataset.bins }));
}

function nearest(places, event) {
  const { left, width } = editor().querySelector(".chart").getBoundingClientRect();
  const distance = (mark) => Math.abs(mark[2] - (event.clientX - left) / width);
  return places.reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
}

// The places between a cut's neighbours.
function room(handle) {
  const [cuts, k] = [bins(), Number(handle.dataset.cut)];
  return marks().filter(([value]) => value > (cuts[k - 1] ?? -Infinity) && value < (cuts[k + 1] ?? Infinity));
}

function place(handle, [value, text, below]) {
  handle.style.left = `${100 * below}%`;
  handle.firstChild.textContent = text;
  handle.setAttribute("aria-valuenow", value);
  handle.setAttribute("aria-valuetext", text);
}

function commit(handle) {
  const [cuts, k, value] = [bins(), Number(handle.dataset.cut), Number(handle.getAttribute("aria-valuenow"))];
  if (cuts[k] !== value) save(cuts.with(k, value));
}

const merge = (handle) => save(bins().toSpliced(Number(handle.dataset.cut), 1));

on("click", "[data-split]", (_, event) => {
  const free = marks().filter(([value]) => !bins().includes(value));
  if (free.length) save([...bins(), nearest(free, event)[0]].sort((a, b) => a - b));
});
on("pointerdown", "[data-cut]", (handle, event) => handle.setPointerCapture(event.pointerId));
on("pointermove", "[data-cut]", (handle, event) => {
  if (handle.hasPointerCapture(event.pointerId) && event.movementX) place(handle, nearest(room(handle), event));
});
on("pointerup", "[data-cut]", commit);
on("dblclick", "[data-cut]", merge);
on("keydown", "[data-cut]", (handle, event) => {
  if (event.key === "Delete" || event.key === "Backspace") return merge(handle);
  const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const places = room(handle);
  const next = places[places.findIndex(([value]) => value === Number(handle.getAttribute("aria-valuenow"))) + step];
  if (!next) return;
  place(handle, next);
  commit(handle);
});

// Past either end, the level gets a bin of its own.
function move(level, to) {
  const groups = [[], ...bins().map((group) => group.filter((other) => other !== level)), []];
  groups[to + 1].push(level);
  save(groups.filter((group) => group.length));
}

let dragged = null;
on("dragstart", "[data-level]", (chip, event) => {
  dragged = chip.dataset.level;
  event.dataTransfer.setData("text/plain", dragged);
});
on("dragend", "[data-level]", () => (dragged = null));
on("dragover", "[data-group]", (_, event) => dragged !== null && event.preventDefault());
on("drop", "[data-group]", (row) => dragged !== null && move(dragged, Number(row.dataset.group)));
on("keydown", "[data-level]", (chip, event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const { level } = chip.dataset;
  move(level, bins().findIndex((group) => group.includes(level)) + step);
});

on("input", "#cut-off", (slider) => {
  const figures = JSON.parse(slider.dataset.figures)[slider.value];
  byId("cut-off-figures").querySelectorAll("dd").forEach((shown, k) => (shown.textContent = figures[k]));
  slider.form.elements.exact.value = JSON.parse(slider.dataset.values)[slider.value];
  slider.setAttribute("aria-valuetext", figures[0]);
});
