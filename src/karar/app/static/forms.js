// Links, forms and files.
import { byId, forgetNews, on, send, visit } from "./pages.js";

const TYPING_PAUSE = 250;
let pause;

function after(delay, act) {
  clearTimeout(pause);
  document.documentElement.classList.toggle("typing", Boolean(act));
  if (act) pause = setTimeout(act, delay);
}
const stopWaiting = () => after(0, null);

const fieldsOf = (form, submitter) => new URLSearchParams(new FormData(form, submitter));

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

function save(form, submitter) {
  stopWaiting();
  closeMenus();
  const fields = fieldsOf(form, submitter);
  const target = form.getAttribute("action");
  const isChange = /\/(option|entry|answer|undo|redo|forget)$/.test(target) && !form.matches(".cut-off");
  if (isChange) for (const each of document.querySelectorAll("[data-result]")) each.classList.add("stale");
  if (isChange) document.querySelector("[data-fresh]")?.setAttribute("inert", "");
  for (const typed of form.querySelectorAll("[data-typing]")) delete typed.dataset.typing;
  if (form.matches("[data-live]")) history.replaceState(null, "", `?${fields}`);
  send(target, fields);
}

function preview(form) {
  stopWaiting();
  visit(`${location.pathname}?${fieldsOf(form)}`);
}

on("click", "a[href]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || link.matches("[download], [href^='#']")) return;
  event.preventDefault();
  stopWaiting();
  visit(link.href, link.matches("[data-stay]") ? "stay" : "push");
});
on("submit", "form", (form, event) => {
  event.preventDefault();
  if (form.method === "post") save(form, event.submitter);
  else preview(form);
});
on("input", "input:not([type]), input[type=search], textarea", (input) => {
  input.dataset.typing = "";
  if (!input.form?.matches("[data-live='']") || input.matches("[data-find]")) return;
  after(TYPING_PAUSE, () => preview(input.form));
});
on("focusout", "[data-typing]", (input) => {
  delete input.dataset.typing;
  if (!input.form?.matches("[data-live='']")) return;
  preview(input.form);
});
on("change", "input, select, textarea", (input) => {
  const { form } = input;
  if (input.type === "file") return upload(input.dataset.upload, input.files[0], input);
  const pair = input.closest("[data-together]");
  if (input.matches("[data-find]") || [...(pair?.querySelectorAll("select") ?? [])].some((s) => !s.value)) return;
  if (input.matches("[data-ranked]")) {
    for (const level of form.querySelectorAll(".ranks input")) level.disabled = !input.checked;
  }
  if (form?.matches("[data-auto]")) save(form);
  else if (form?.matches("[data-live]") && input.tagName === "SELECT") preview(form);
  else if (form?.matches("[data-live]") && input.type === "checkbox") history.replaceState(null, "", `?${fieldsOf(form)}`);
});

on("input", "[data-stops]", (slider) => {
  const [value, label] = JSON.parse(slider.dataset.stops)[slider.value];
  slider.form.elements.value.value = value;
  slider.form.querySelector("output").textContent = label;
  slider.setAttribute("aria-valuetext", label);
});

function filter(search) {
  const wanted = search.value.toLocaleLowerCase(document.documentElement.lang);
  for (const item of search.closest("fieldset").querySelectorAll(".items label")) {
    const name = item.querySelector(".name").textContent;
    item.hidden = ![document.documentElement.lang, "en"].some((lang) => name.toLocaleLowerCase(lang).includes(wanted));
  }
}
on("input", "[data-find]", filter);
on("keydown", "[data-find]", (_, event) => event.key === "Enter" && event.preventDefault());
document.addEventListener("shown", () => document.querySelectorAll("[data-find]").forEach(filter));

on("click", "[data-tick]", (button) => {
  const boxes = button.closest("fieldset").querySelectorAll(".items label:not([hidden]) input");
  for (const box of boxes) box.checked = Boolean(button.dataset.tick);
  boxes[0]?.dispatchEvent(new Event("change", { bubbles: true }));
});
on("click", "[data-raise]", (button) => {
  const item = button.closest("li");
  item.previousElementSibling.before(item);
  save(button.form);
});
on("click", "[data-insert]", (button) => {
  const text = byId("text");
  const { insert, after = "" } = button.dataset;
  text.setRangeText(insert + after, text.selectionStart, text.selectionEnd, "end");
  text.selectionStart = text.selectionEnd -= after.length;
  text.focus();
  text.dispatchEvent(new Event("input", { bubbles: true }));
});
on("click", "[data-dismiss]", (button) => {
  button.closest(".toast").hidden = true;
  forgetNews();
});

addEventListener("click", (event) => closeMenus(event.target));
addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus();
  if (!(event.ctrlKey || event.metaKey) || event.target.matches("input:not([type]), textarea")) return;
  const way = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
  if (way) byId(way)?.click();
});

// fetch cannot tell how much of a file has gone.
function upload(url, file, input) {
  if (!file) return;
  const address = new URL(url, location);
  address.searchParams.set("file", file.name);
  byId("sending").hidden = false;
  send(address, file, ({ headers, body }) => new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    for (const pair of Object.entries(headers)) request.setRequestHeader(...pair);
    request.upload.onprogress = ({ loaded, total }) => (byId("sending").querySelector("progress").value = loaded / total);
    request.onload = () => resolve({ ok: request.status === 200, url: request.responseURL, text: async () => request.responseText });
    request.onerror = () => reject(new TypeError("no answer"));
    request.onloadend = () => input && (input.value = "");
    request.send(body);
  }));
}

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the app, to show the file
    const zone = event.target.closest?.("[data-drop]");
    zone?.classList.toggle("over", type === "dragover");
    if (type === "dragover" && !zone) event.dataTransfer.dropEffect = "none";
    if (type === "drop" && zone) upload(zone.dataset.drop, event.dataTransfer.files[0]);
  });
}
