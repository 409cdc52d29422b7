"use strict";
const model = JSON.parse(document.getElementById("model").textContent);
const { words } = model;
const lang = document.documentElement.lang;
const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
const worded = (text, ...values) => text.replace(/\{(\d)\}/g, (_, k) => values[k]);
const LARGEST = 1e140;

// NaN stands for SQL's NULL: arithmetic passes it on, and a comparison with it is false.
const OPERATORS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  neg: (a) => -a,
  pow: (a, b) => (Number.isNaN(a + b) ? NaN : a ** b),
  sqrt: Math.sqrt,
  floor: Math.floor,
  exp: Math.exp,
  ln: Math.log,
  abs: Math.abs,
  greatest: Math.max,
  eq: (a, b) => a === b,
  neq: (a, b) => a < b || a > b,
  not: (a) => !a,
  lt: (a, b) => a < b,
  lte: (a, b) => a <= b,
  gt: (a, b) => a > b,
  gte: (a, b) => a >= b,
  and: (a, b) => a && b,
  or: (a, b) => a || b,
  in: (a, ...values) => values.includes(a),
  is: (a) => Number.isNaN(a),
  dpipe: (a, b) => a + b,
  substring: (text, start) => text.slice(start - 1),
  nullif: (a, b) => (a === b ? NaN : a),
  coalesce: (a, b) => (Number.isNaN(a) ? b : a),
};

// Runs the model's steps on the cells, and returns the function that gives a formula's value.
function evaluator(cells) {
  const steps = new Map();
  function value(formula) {
    if (typeof formula === "string") return steps.get(formula);
    if (!Array.isArray(formula)) return formula ?? NaN;
    const [operator, ...operands] = formula;
    if (operator === "text") return operands[0];
    if (operator === "field") return cells.get(value(operands[0]));
    if (operator !== "case") return OPERATORS[operator](...operands.map(value));
    let k = 0;
    while (k < operands.length - 1 && !value(operands[k])) k += 2;
    return value(operands[Math.min(k + 1, operands.length - 1)]);
  }
  for (const [name, formula] of model.steps) steps.set(name, value(formula));
  return value;
}

// The text without the field's own unit, which may stand before or after the digits: −%5, 12 TL.
function withoutUnit(typed, signs) {
  const [, minus, text] = typed.trim().toLowerCase().replace("−", "-").match(/^([-+]?)\s*(.*)$/s);
  for (const sign of signs.map((each) => each.toLowerCase())) {
    if (text.startsWith(sign)) return minus + text.slice(sign.length).trim();
    if (text.endsWith(sign)) return minus + text.slice(0, -sign.length).trim();
  }
  return minus + text;
}

// Either mark may be the decimal one, and a space only parts thousands. Where two readings are
// possible, as in 1.250, the page's language settles it, and the field says how it was read.
function numeral(typed, field) {
  const text = withoutUnit(typed, field.signs);
  const readings = (lang === "tr" ? [",.", ".,"] : [".,", ",."]).flatMap(([point, group]) => {
    const whole = `(\\d*|[1-9]\\d{0,2}(([${group}]\\d{3})+|(\\s\\d{3})+))`;
    const fits = new RegExp(`^[-+]?${whole}([${point}]\\d*)?(e[-+]?\\d+)?$`).test(text);
    const digits = text.replace(/\s/g, "").replaceAll(group, "").replace(point, ".");
    return fits && /^[^e]*\d/.test(text) ? [digits] : [];
  });
  if (field.is_money) readings.sort((a, b) => Math.abs(b) - Math.abs(a));
  return { digits: readings[0], isAmbiguous: new Set(readings.map(Number)).size > 1 };
}

// Moving the exponent is exact, whereas 12.3 / 100 is not the float nearest to 0.123.
function hundredth(digits) {
  const [mantissa, exponent = 0] = digits.split("e");
  return Number(`${mantissa}e${exponent - 2}`);
}

const UNKNOWN = { value: NaN, remark: words.unknown };

// A field's value and what to tell the user about it, or else an error, or that it is empty.
function reading(field, { input, code, unknown }) {
  if (unknown?.checked) return UNKNOWN;
  if (code?.value) return { value: Number(code.value) };
  if (input.validity.badInput) return { error: words.notDate };
  if (!input.value.trim()) return { isEmpty: true };
  if (field.kind === "choice") {
    if (input.value === "unknown") return UNKNOWN;
    return { value: Number(input.value), isUnlisted: Number(input.value) === field.unlisted };
  }
  if (field.kind === "date") {
    // While 2024 is being typed, the browser holds the years 0002, 0020 and 0202.
    if (input.value.startsWith("0")) return { error: words.notDate };
    return quantity(field, input.valueAsNumber / 86400000);
  }
  const { digits, isAmbiguous } = numeral(input.value, field);
  if (!(Math.abs(Number(digits)) <= LARGEST)) {
    return { error: field.unit ? worded(words.notInUnit, field.unit) : words.notNumber };
  }
  const remark = isAmbiguous && worded(words.readAs, formatted(digits, { useGrouping: false }));
  return { remark, ...quantity(field, field.kind === "percent" ? hundredth(digits) : Number(digits)) };
}

function quantity(field, value) {
  if (field.missing.includes(value)) return { value: NaN, remark: words.asMissing };
  const special = field.options.find(([option]) => option === value);
  if (special) return { value, remark: special[1] };
  return { value, isOutside: field.bounds && (value < field.bounds[0] || value > field.bounds[1]) };
}

const controls = model.fields.map((_, k) => ({
  input: byId(`field-${k}`),
  code: byId(`field-${k}-code`),
  unknown: byId(`field-${k}-unknown`),
  message: byId(`field-${k}-message`),
}));
const boxes = [...form.querySelectorAll(".field")];
let furthest = -1; // An empty field before this one was skipped.

function showField({ remark, error, isEmpty, isOutside, isUnlisted, isRuled }, k) {
  const { input, code, unknown, message } = controls[k];
  const skipped = model.fields[k].is_required ? words.required : words.skipped;
  const fault = error || (isEmpty && k < furthest && skipped);
  const warning = isRuled ? words.ruled : isUnlisted && words.unlisted;
  const warnings = [isOutside && words.outside, warning, fault].filter(Boolean);
  input.disabled = Boolean(unknown?.checked || code?.value);
  if (code) code.disabled = Boolean(unknown?.checked);
  input.setAttribute("aria-invalid", Boolean(fault));
  show(message, [remark, ...warnings].filter(Boolean).join(" "));
  message.classList.toggle("warning", warnings.length > 0);
}

// Text that has not changed is left alone, or a screen reader would say it again.
function show(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const formatted = (x, options) => new Intl.NumberFormat(lang, options).format(x);
const decimals = (places) => ({ minimumFractionDigits: places, maximumFractionDigits: places });

function percentage(p) {
  const bounded = Math.min(Math.max(p, 0.001), 0.999);
  const sign = p < bounded ? "< " : p > bounded ? "> " : "";
  return sign + formatted(bounded, { style: "percent", ...decimals(1) });
}

function showResults(value) {
  const results = new Map(model.results);
  for (const element of document.querySelectorAll("[data-result]")) {
    const name = decodeURIComponent(element.dataset.result);
    const result = value ? value(results.get(name)) : NaN;
    const isKnown = !Number.isNaN(result);
    element.dataset.value = isKnown ? result : "";
    const blank = value && name === "prediction" ? words.refer : "–";
    show(element, !isKnown ? blank : name.startsWith("p_") ? percentage(result) : String(result));
  }
}

const barRows = [...document.querySelectorAll("#bars li")];

function showBars(value) {
  const sizes = model.bars.map(([, formula]) => value(formula));
  // Unsmoothed naive Bayes may rule a class out, which the formulas write as a huge number.
  const isEndless = (size) => Math.abs(size) > 1e100;
  const reach = Math.max(model.isCard ? 20 : 1, ...sizes.filter((s) => !isEndless(s)).map(Math.abs));
  const style = { signDisplay: "exceptZero", ...decimals(model.isCard ? 0 : 2) };
  const order = [...sizes.keys()].sort((a, b) => Math.abs(sizes[b]) - Math.abs(sizes[a]));
  for (const k of order) {
    const [size, row] = [sizes[k], barRows[k]];
    const [bar, width] = [row.querySelector(".bar"), 50 * Math.min(Math.abs(size) / reach, 1)];
    Object.assign(bar.style, { width: `${width}%`, left: `${size < 0 ? 50 - width : 50}%` });
    bar.classList.toggle("adverse", size > 0 !== model.isCard);
    Object.assign(row.dataset, { line: model.bars[k][0], value: size });
    show(row.querySelector(".size"), formatted(isEndless(size) ? size * Infinity : size, style));
    row.parentNode.append(row);
  }
  show(byId("legend"), worded(words.legend, ...model.sides.map((k) => model.classes[value(k)])));
}

function showCautions(found, isComplete) {
  const tests = isComplete
    ? [
        [words.someUnknown, (each) => Number.isNaN(each.value)],
        [words.someOutside, (each) => each.isOutside],
        [words.someUnlisted, (each) => each.isUnlisted && !each.isRuled],
        [words.someRuled, (each) => each.isRuled],
      ]
    : [
        [words.someEmpty, (each) => each.isEmpty],
        [words.someWrong, (each) => each.error],
      ];
  const counts = tests.map(([text, test]) => [text, found.filter(test).length]);
  const cautions = counts.filter(([, count]) => count).map((pair) => worded(...pair));
  show(byId("cautions"), cautions.join("\n"));
}

// There is no result until every field is answered: a blank is not the same as an unknown.
function update() {
  const read = model.fields.map((field, k) => reading(field, controls[k]));
  const isComplete = read.every((each) => "value" in each);
  const cells = new Map(model.fields.map(({ column }, k) => [column, read[k].value]));
  const value = isComplete ? evaluator(cells) : null;
  const ruled = new Set(model.ruled.filter(([, formula]) => value?.(formula)).map(([name]) => name));
  const found = read.map((each, k) => ({ ...each, isRuled: ruled.has(model.fields[k].column) }));
  furthest = Math.max(furthest, read.findLastIndex((each) => !each.isEmpty));
  found.forEach(showField);
  showResults(value);
  showCautions(found, isComplete);
  byId("bars").hidden = !isComplete || !barRows.length;
  if (isComplete) showBars(value);
}

// On a phone the result is pinned over the form, and its height changes with what it says.
function uncoverFocus() {
  document.documentElement.style.setProperty("--result", `${byId("result").offsetHeight}px`);
  document.querySelector(".field:has(:focus-visible)")?.scrollIntoView({ block: "nearest" });
}

// A half-typed date raises no input event, so keys and clicks are heard too. Focus is not, since
// a new message would move the form under a finger between its press and its release.
function visit({ target }) {
  furthest = Math.max(furthest, boxes.indexOf(target.closest(".field")));
  update();
  uncoverFocus();
}

for (const event of ["input", "keyup", "click"]) form.addEventListener(event, visit);
form.querySelector("button").addEventListener("keyup", ({ key }) => {
  if (key === "Tab") furthest = boxes.length;
});
form.addEventListener("reset", () =>
  setTimeout(() => {
    furthest = -1;
    update();
  }),
);
form.addEventListener("submit", (event) => event.preventDefault());
window.addEventListener("pageshow", update);
new ResizeObserver(uncoverFocus).observe(byId("result"));
update();
