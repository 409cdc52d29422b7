// Every link and form asks the server for a whole page, which is merged into this one, so that
// focus, scrolling and open panels stay. Changes are sent one at a time, in their order.

let latest = 0; // Only the answer to the last request is shown.
let changes = Promise.resolve();
let unsaved = 0;
let loading = 0;
let waiting = new AbortController();
let held = null; // While a finger or the mouse is down, a page waits here.
const UNTOUCHED = "svg, .document, details:not([open])";
const fetched = new Set();

export const byId = (id) => document.getElementById(id);
export const token = () => ({ "X-Karar-Token": document.body.dataset.token });

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const found = event.target.closest?.(selector);
    if (found) handle(found, event);
  });
}

function begin() {
  waiting.abort();
  waiting = new AbortController();
  return ++latest;
}

// `how` is "push" for another page, "stay" for another part of this one, or "quiet".
export async function visit(url, how = "quiet", headers = {}) {
  loading += 1;
  document.documentElement.classList.add("loading");
  await changes;
  const turn = begin();
  try {
    await answered(await fetch(url, { headers, signal: waiting.signal }), turn, how);
  } catch (error) {
    if (error.name !== "AbortError") lost(error);
  }
  document.documentElement.classList.toggle("loading", --loading > 0);
}

export function send(url, body, request = (options) => fetch(url, options)) {
  const turn = begin();
  unsaved += 1;
  document.documentElement.classList.add("saving");
  changes = changes.then(async () => {
    try {
      const response = await request({ method: "POST", headers: token(), body });
      await answered(response, turn, "change");
    } catch (error) {
      lost(error);
    }
    document.documentElement.classList.toggle("saving", --unsaved > 0);
  });
}

export const isBusy = () => unsaved > 0 || held !== null;

function lost(error) {
  if (!(error instanceof TypeError)) throw error;
  byId("offline").hidden = false;
}

async function answered(response, turn, how) {
  const html = await response.text();
  const url = new URL(response.url);
  // A later change is for this page, under the name that it may just have been given.
  if (response.ok && (turn === latest || how === "change")) remember(url, how);
  if (turn !== latest) return;
  if (held) held.page = () => turn === latest && show(html, how);
  else show(html, how);
}

function remember(url, how) {
  const page = (address) => address.pathname + new URLSearchParams(address.search).get("name");
  url.searchParams.delete("mistake");
  if (url.pathname === "/quit") return;
  const isNew = how === "push" || how === "stay" || (how === "change" && page(url) !== page(location));
  history[isNew && url.href !== location.href ? "pushState" : "replaceState"](null, "", url);
}

function keeps(name, element) {
  if (name === "open" && element.tagName === "DETAILS") return true;
  if (name === "value" && element.matches("[data-find], [data-keep]")) return true;
  if (name === "selected") return element.parentElement?.matches("[data-keep]");
  return false;
}

function show(html, how) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const isTyping = document.activeElement?.dataset.typing !== undefined;
  document.title = page.title;
  document.documentElement.lang = page.documentElement.lang;
  const insisted = [...page.querySelectorAll("details[data-insist]")].map((each) => each.id);
  Idiomorph.morph(document.body, page.body, {
    ignoreActiveValue: isTyping,
    callbacks: {
      // Most of a page is as it was, and holds nothing that the user can have touched.
      beforeNodeMorphed: (old, fresh) => !(old.matches?.(UNTOUCHED) && old.isEqualNode(fresh)),
      beforeAttributeUpdated(name, element) {
        if (name === "src") element.classList.add("drawing");
        if (name === "data-typing" || (name === "class" && element.tagName === "IMG")) return false;
        return !keeps(name, element);
      },
    },
  });
  for (const id of insisted) byId(id).open = true;
  if (how === "push") {
    for (const pane of document.querySelectorAll(".pane, .form")) pane.scrollTop = 0;
    byId("main")?.focus();
  }
  settle();
}

function settle() {
  document.dispatchEvent(new Event("shown"));
  for (const image of document.querySelectorAll("img.drawing")) {
    if (image.complete) image.classList.remove("drawing");
  }
  const link = document.querySelector("[data-fetch]");
  if (link && !fetched.has(link.dataset.fetch)) {
    fetched.add(link.dataset.fetch);
    forgetNews();
    link.click();
  }
  if ("pending" in document.body.dataset) visit(location.href, "quiet", { "X-Karar-Again": "1" });
}

export function forgetNews() {
  const url = new URL(location);
  for (const key of ["export", "rerun"]) url.searchParams.delete(key);
  history.replaceState(null, "", url);
}

document.addEventListener("load", (event) => event.target.classList?.remove("drawing"), true);
addEventListener("pointerdown", (event) => {
  if (event.button === 0 && event.target.tagName !== "SELECT") held = {};
});
for (const type of ["pointerup", "pointercancel", "dragend"]) {
  // After the click that follows, whose target must still be there.
  addEventListener(type, () => setTimeout(() => {
    const page = held?.page;
    held = null;
    page?.();
  }));
}
addEventListener("popstate", () => visit(location.href));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
// Another tab may have changed the study meanwhile.
document.addEventListener("visibilitychange", () => {
  const isOpen = !document.querySelector("[data-closed], [data-typing]");
  if (!document.hidden && isOpen && !isBusy()) visit(location.href);
});
addEventListener("DOMContentLoaded", settle);
