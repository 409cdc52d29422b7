// A table is copied with its rules and alignment, so that Word and Excel paste it as a table.
import { byId, on } from "./pages.js";

const RULE = "1px solid black";
const SHOWN_FOR = 2500;

// A spreadsheet would run a cell that begins like a formula. A signed number is none.
const asText = (cell) => (/^[=+\-@]/.test(cell) && !/^[-+]%?[\d.,]+%?( \(.*\))?$/.test(cell) ? `'${cell}` : cell);

function styled(source) {
  const copy = source.cloneNode(true);
  for (const table of copy.querySelectorAll("table")) {
    Object.assign(table.style, { borderCollapse: "collapse", borderTop: RULE, borderBottom: RULE });
    for (const cell of table.querySelectorAll("th, td")) {
      const textAlign = cell.matches(".figure") ? "right" : cell.matches(".span") ? "center" : "left";
      Object.assign(cell.style, { textAlign, paddingRight: "6pt" });
      if (cell.closest("thead")) cell.style.borderBottom = cell.matches(".blank") ? "" : RULE;
      // Excel's own property, which keeps 1/2 from becoming a date and =A1 a formula.
      cell.setAttribute("style", `${cell.getAttribute("style")} mso-number-format: "\\@";`);
    }
  }
  return copy.innerHTML;
}

function plain(source) {
  const line = (row) => [...row.cells].map((c) => asText(c.textContent) + "\t".repeat(c.colSpan - 1)).join("\t");
  const lines = (part) => (part.rows ? [...part.rows].map(line) : [part.innerText]);
  return [...source.children].flatMap(lines).join("\n");
}

on("click", "[data-copy]", async (button) => {
  const source = button.closest(".passage").querySelector(".document");
  const forms = { "text/plain": plain(source) };
  if (!source.querySelector("pre")) forms["text/html"] = styled(source);
  const blobs = Object.entries(forms).map(([type, text]) => [type, new Blob([text], { type })]);
  await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
  byId("copied").hidden = false;
  setTimeout(() => (byId("copied").hidden = true), SHOWN_FOR);
});
