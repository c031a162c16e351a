// Connects a calculator's fields to `predict`. All its words come from the page's data.
const NOT_FINITE = { nan: NaN, inf: Infinity, "-inf": -Infinity };
const restored = (_, value) =>
  typeof value?.number === "string" ? NOT_FINITE[value.number] : value;
const filled = (message, values) => message.replace(/\{(\w+)\}/g, (mark, name) => values[name] ?? mark);

// A comma is a decimal point, except in the likes of 1,500, which could mean two things.
function parseNumber(entered) {
  const plain = entered.replace("\u2212", "-").replace("\u00b7", ".");
  const isNumber = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(plain);
  return isNumber && !/^[+-]?[1-9]\d{0,2},\d{3}$/.test(plain) ? Number(plain.replace(",", ".")) : NaN;
}

// One of {value}, {empty} and {problem}.
function read(field, element) {
  const control = element.querySelector("select, input");
  if (field.choices.length) {
    const chosen = field.choices[control.selectedIndex - 1];
    return chosen ? { value: chosen[1] } : { empty: field.label };
  }
  control.disabled = element.querySelector("[type=checkbox]")?.checked ?? false;
  if (control.disabled) return { value: null };
  if (!control.value.trim()) return { empty: field.label };
  const value = parseNumber(control.value.trim());
  if (!Number.isFinite(value)) return { problem: field.not_a_number };
  const [low, high] = field.limits ?? [-Infinity, Infinity];
  return value < low || value > high ? { problem: field.outside } : { value };
}

function start(root) {
  const data = root.querySelector("script[type='application/json']").textContent;
  const { fields, model, messages, icons, out_of: outOf } = JSON.parse(data, restored);
  const part = (name) => root.querySelector(`.lr-${name}`);
  const elements = [...root.querySelectorAll(".lr-field")];
  const people = (risk) => Math.round(risk * outOf);
  const isExtreme = (risk) => people(risk) === 0 || people(risk) === outOf;

  function count(risk) {
    if (isExtreme(risk)) return people(risk) ? messages.all : messages.none;
    return String(people(risk)).replace(/\B(?=(\d{3})+$)/g, messages.thousands);
  }

  function show(detail, risks) {
    const risk = risks?.[0];
    const sentence = isExtreme(risk) ? messages.beyond : messages.about;
    part("risk").textContent = risks ? filled(sentence, { count: count(risk) }) : "";
    part("detail").textContent = detail;
    ["probability", "probabilityLow", "probabilityHigh"].forEach((name, i) => {
      if (risks) part("result").dataset[name] = risks[i];
      else delete part("result").dataset[name];
    });
    // With no risk there is no crowd: an unmarked one would read as no risk at all.
    const marked = Math.min(people(risk), outOf - 1);
    const [others, affected] = root.querySelectorAll(".lr-icons path");
    others?.setAttribute("d", risks ? icons.slice(marked).join("") : "");
    affected?.setAttribute("d", risks ? icons.slice(0, marked).join("") : "");
  }

  function update() {
    const entries = fields.map((field, i) => read(field, elements[i]));
    entries.forEach((entry, i) =>
      elements[i].querySelector("select, input").setAttribute("aria-invalid", "problem" in entry));
    const [problems, empty] = ["problem", "empty"].map((kind) => entries.flatMap((e) => e[kind] ?? []));
    if (problems.length) return show(problems.join(" "));
    if (empty.length) return show(filled(messages.empty, { fields: empty.join(", ") }));
    const risks = predict(model, entries.map((entry) => entry.value));
    if (!risks) return show(messages.no_estimate);
    if (Number.isNaN(risks[1])) return show(messages.no_range, risks);
    const [low, high] = risks.slice(1).map(count);
    return show(filled(low === high ? messages.tight_range : messages.range, { low, high }), risks);
  }

  root.querySelector("button").addEventListener("click", () => {
    for (const control of root.querySelectorAll("select, input")) {
      Object.assign(control, control.type === "checkbox" ? { checked: false } : { value: "" });
    }
    update();
    root.querySelector("select, input").focus();
  });
  root.addEventListener("input", update);
  root.addEventListener("change", update);
  update();
  part("no-script").remove();
  part("panel").hidden = false;
}

// A notebook may run the script away from its place, so it looks for whatever has yet to start.
const waiting = (document.currentScript?.closest(".lr-calculator") ?? document)
  .querySelectorAll(".lr-no-script");
waiting.forEach((note) => start(note.parentElement));
