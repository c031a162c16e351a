// Connects a calculator's fields to the equation. All its words come from the page's data.
const NOT_FINITE = { nan: NaN, inf: Infinity, "-inf": -Infinity };
const restored = (_, value) =>
  typeof value?.number === "string" ? NOT_FINITE[value.number] : value;
const squeezed = (words) => words.normalize("NFKC").toLowerCase().replace(/\s/g, "");

// Either mark is a decimal point, except where the other language's could mark thousands: 1,500 in
// English, and 1.500 in German. A grouped field takes its own language's mark, or a space. The
// field's own unit may follow, or lead if it is a currency's sign.
function parseNumber(entered, { unit, is_grouped: isGrouped }, { point, thousands }) {
  const mark = `[${thousands}\\s]`;
  if (/^\p{Sc}$/u.test(unit) && entered.startsWith(unit)) entered = entered.slice(unit.length).trim();
  const grouped = new RegExp(`^[+\u2212-]?[1-9]\\d{0,2}(${mark}\\d{3})+(?!\\d|${mark}\\d)`);
  const plain = isGrouped ? entered.replace(grouped, (whole) => whole.replace(new RegExp(mark, "g"), "")) : entered;
  const [, digits, rest] = /^([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)(.*)$/is
    .exec(plain.replace("\u2212", "-").replace("\u00b7", ".")) ?? [];
  if (!digits || (rest && squeezed(rest) !== squeezed(unit))) return NaN;
  const isAmbiguous = (point === "," ? /^[+-]?[1-9]\d{0,2}\.\d{3}$/ : /^[+-]?[1-9]\d{0,2},\d{3}$/).test(digits);
  return isAmbiguous ? NaN : Number(digits.replace(",", "."));
}

const isBeyond = (value, ends) => Boolean(ends) && (value < ends[0] || value > ends[1]);

// Whether the page's grid says "too few" for this person.
const isThin = (model, person) => model.thin.some((cell) => cell.every(([name, reach]) => {
  const value = person.get(name);
  return Array.isArray(reach) ? value !== null && reach[0] < value && value < reach[1] : value === reach;
}));

// One of {value, words, isRare}, {problem} and, for an empty field, {}.
function read(field, element, messages) {
  const control = element.querySelector("select, input");
  if (field.choices.length) {
    const chosen = field.choices[control.selectedIndex - 1];
    return chosen ? { value: chosen[1], words: chosen[0] } : {};
  }
  control.disabled = element.querySelector("[type=checkbox]")?.checked ?? false;
  if (control.disabled) return { value: null, words: messages.not_known };
  if (!control.value.trim()) return {};
  const value = parseNumber(control.value.trim(), field, messages);
  if (!Number.isFinite(value)) return { problem: field.not_a_number };
  if (isBeyond(value, field.limits)) return { problem: field.outside };
  const [whole, ...decimals] = String(value).split(".");
  const words = [field.is_grouped ? inThousands(whole, messages) : whole, ...decimals].join(messages.point);
  return { value, words, isRare: isBeyond(value, field.studied) };
}

// Keeps the unrounded numbers on an element, for whoever checks them.
function record(element, name, numbers) {
  ["", "Low", "High"].forEach((end, i) => {
    if (numbers) element.dataset[name + end] = numbers[i];
    else delete element.dataset[name + end];
  });
}

function start(root) {
  const { fields, model, messages, icons, exposure, arms, out_of: outOf } = JSON.parse(root.dataset.calculator, restored);
  const [part, parts] = [(name, within = root) => within.querySelector(`.lr-${name}`), (name) => [...root.querySelectorAll(`.lr-${name}`)]];
  const [elements, scale] = [parts("field"), scaleOf(outOf, messages)];
  const reference = arms.findIndex((arm) => arm.is_reference);

  function showRisk(element, risks, instead) {
    record(element, "probability", risks);
    part("risk", element).textContent = risks ? scale.risk(risks[0]) : "";
    part("detail", element).textContent = risks ? scale.range(risks) : instead;
    // With no risk there is no crowd: an unmarked one would read as no risk at all.
    const [others, affected] = element.querySelectorAll(".lr-icons path");
    others?.setAttribute("d", risks ? icons.slice(scale.marked(risks[0])).join("") : "");
    affected?.setAttribute("d", risks ? icons.slice(0, scale.marked(risks[0])).join("") : "");
  }

  function showDifferences(people, risks) {
    const compared = arms.map((_, i) => i).filter((i) => i !== reference);
    parts("difference").forEach((element, k) => {
      const i = compared[k];
      const found = risks[i] && risks[reference] && riskDifference(model, people[i], people[reference]);
      const sides = { high: arms[i].side, low: arms[reference].side };
      record(element, "difference", found);
      element.textContent = found ? scale.difference(risks[i][0], risks[reference][0], found, arms[i].is_unclear, sides) : "";
    });
  }

  // A field that is still being typed in gets no help yet: 11 may be on its way to 110.
  function update(typing) {
    const entries = fields.map((field, i) => read(field, elements[i], messages));
    entries.forEach(({ problem, words, isRare }, i) => {
      const [control, help] = ["select, input", "small"].map((kind) => elements[i].querySelector(kind));
      const said = control === typing ? undefined : problem;
      control.setAttribute("aria-invalid", Boolean(said));
      const text = said ?? (isRare && control !== typing ? fields[i].rare : fields[i].hint);
      if (help && help.textContent !== text) help.textContent = text;
      part("entered", elements[i]).textContent = words ?? "";
    });
    const lacking = fields.filter((_, i) => !("value" in entries[i])).map((field) => field.label);
    const entered = fields.map((field, i) => [field.name, entries[i].value]);
    const people = lacking.length ? [] : (arms.length ? arms : [null])
      .map((arm) => new Map(arm ? [...entered, [exposure, arm.value]] : entered));
    const risks = people.map((person) => predict(model, person));
    const wrong = fields.filter((_, i) => entries[i].problem && !elements[i].contains(typing ?? null)).map((field) => field.label);
    const isBlank = lacking.length > 3 || (lacking.length > 1 && lacking.length === fields.length);
    const [prompt, named] = wrong.length ? [messages.mend, wrong] : [isBlank ? messages.blank : messages.empty, lacking];
    part("status").textContent = lacking.length ? filled(prompt, { fields: named.join("; ") }) : "";
    parts("result").forEach((element, i) => showRisk(element, risks[i], lacking.length ? "" : messages.no_estimate));
    showDifferences(people, risks);
    const asked = fields.findIndex((field) => field.name === exposure);
    if (asked >= 0) {
      const setting = { variable: fields[asked].label, value: entries[asked].words };
      part("arm").textContent = lacking.length ? "" : filled(messages.setting, setting);
    }
    const isRare = entries.some((entry) => entry.isRare);
    part("caution").hidden = !people.some((person, i) => risks[i] && (isRare || isThin(model, person) || isUnusual(model, person)));
    part("print").disabled = !root.toggleAttribute("data-filled", risks.some(Boolean));
  }

  part("reset").addEventListener("click", () => {
    for (const control of root.querySelectorAll("select, input")) {
      Object.assign(control, control.type === "checkbox" ? { checked: false } : { value: "" });
    }
    update();
    root.querySelector("select, input")?.focus();
  });
  part("print").addEventListener("click", () => {
    // The summary has a layout of its own for this. Any other page is left out.
    root.classList.toggle("lr-handout", !root.closest("main.lr-clinician"));
    addEventListener("afterprint", () => root.classList.remove("lr-handout"), { once: true });
    print();
  });
  // Help that appeared under a pressed button would move it before the click was over.
  part("buttons").addEventListener("mousedown", (event) => event.preventDefault());
  root.addEventListener("input", (event) => update(event.target));
  for (const kind of ["change", "focusout"]) root.addEventListener(kind, () => update());
  update();
  part("no-script").remove();
  part("panel").hidden = false;
}

// A notebook may run the script away from its place, so it looks for whatever has yet to start.
const waiting = (document.currentScript?.closest(".lr-calculator") ?? document)
  .querySelectorAll(".lr-no-script");
waiting.forEach((note) => start(note.parentElement));
