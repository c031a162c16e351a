// Adds buttons that copy or save each table and figure. Cells arrive guarded against formulas.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function download(name, type, ...parts) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function delimited(lines, mark) {
  const quoted = (text) =>
    text.includes(mark) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  return lines.map((line) => line.map(quoted).join(mark) + "\r\n").join("");
}

function pastable(lines, table) {
  const roles = [...table.querySelectorAll("tbody tr:not([hidden])")].map((row) => row.className);
  const rows = lines.map((line, i) => element("tr", {}, ...line.map((text, j) => {
    const cell = element(i ? "td" : "th", {}, text);
    const role = j ? "" : roles[i - 1];
    cell.setAttribute("style", [
      "text-align:left",
      `padding:2pt 6pt 2pt ${role === "lr-member" ? 16 : 6}pt`,
      role === "lr-group" && "font-weight:bold",
      i < 2 && "border-top:1px solid",
      i === lines.length - 1 && "border-bottom:1px solid",
      // Excel would take 3/12 for a date.
      isNaN(text) && String.raw`mso-number-format:"\@"`,
    ].filter(Boolean).join(";"));
    return cell;
  })));
  return element("table", { style: "border-collapse:collapse" }, ...rows).outerHTML;
}

function tableActions(figure, name, words) {
  const table = figure.querySelector("table");
  const lines = JSON.parse(figure.dataset.cells);
  // Selecting the whole table and copying it gives what the button gives.
  document.addEventListener("copy", (event) => {
    const selection = getSelection();
    if (!selection.rangeCount || !selection.containsNode(table, true)) return;
    const whole = new Range();
    whole.selectNodeContents(table);
    const chosen = selection.getRangeAt(0).toString();
    if (chosen.trim() !== whole.toString().trim()) return;
    event.clipboardData.setData("text/plain", delimited(lines, "\t"));
    event.clipboardData.setData("text/html", pastable(lines, table));
    event.preventDefault();
  });
  return {
    copy() {
      getSelection().selectAllChildren(table);
      // Unlike navigator.clipboard, this also works in a notebook that is served over http.
      if (!document.execCommand("copy")) return words.copy_by_hand;
      getSelection().removeAllRanges();
      return words.copied;
    },
    save_csv: () => download(`${name}.csv`, "text/csv", "\ufeff", delimited(lines, ",")),
  };
}

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const each of Object.entries(attributes)) made.setAttribute(...each);
  made.append(...children);
  return made;
}

// The page lays out icon arrays itself, so they are stacked into one picture here. Sizes are in points.
function stackedIcons(figure) {
  const ruler = Object.assign(element("canvas").getContext("2d"), { font: "bold 12px Arial" });
  const parts = [svgElement("rect", { width: "100%", height: "100%", fill: "#fff" })];
  let [width, y] = [300, 0];
  for (const icons of figure.querySelectorAll("svg")) {
    for (const text of icons.parentNode.querySelector("p").innerText.split("\n")) {
      parts.push(svgElement("text", { x: 8, y: (y += 17), fill: "#1c2127" }, text));
      width = Math.max(width, Math.ceil(ruler.measureText(text).width) + 16);
    }
    const box = icons.viewBox.baseVal;
    const height = (284 * box.height) / box.width;
    const paths = [...icons.querySelectorAll("path")].map((path) =>
      svgElement("path", { d: path.getAttribute("d") ?? "", fill: path.matches(".lr-marked") ? "#14507a" : "#ccd2d9" }));
    parts.push(svgElement("svg", { x: 8, y: y + 7, width: 284, height, viewBox: icons.getAttribute("viewBox") }, ...paths));
    y += Math.ceil(height) + 17;
  }
  return svgElement("svg", { width: `${width}pt`, height: `${y}pt`, viewBox: `0 0 ${width} ${y}`, style: "font: bold 12px Arial, sans-serif" }, ...parts);
}

// A canvas records no resolution, or the screen's, so the PNG is given a pHYs chunk of ours.
function withResolution(png, dpi) {
  const chunk = new Uint8Array([0, 0, 0, 9, 112, 72, 89, 115, ...Array(8).fill(0), 1, 0, 0, 0, 0]);
  const fields = new DataView(chunk.buffer);
  for (const at of [8, 12]) fields.setUint32(at, Math.round(dpi / 0.0254));
  let crc = -1;
  for (const byte of chunk.subarray(4, 17)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  fields.setUint32(17, ~crc);
  const [view, parts] = [new DataView(png), [png.slice(0, 33), chunk]];
  for (let at = 33, end; at < png.byteLength; at = end) {
    end = at + 12 + view.getUint32(at);
    if (view.getUint32(at + 4) !== fields.getUint32(4)) parts.push(png.slice(at, end));
  }
  return parts;
}

function figureActions(figure, name) {
  const picture = () => (figure.matches(".lr-crowds") ? stackedIcons(figure) : figure.querySelector("svg").cloneNode(true));
  function source(svg) {
    svg.removeAttribute("aria-hidden");
    return new XMLSerializer().serializeToString(svg);
  }
  return {
    save_svg: () => download(`${name}.svg`, "image/svg+xml", source(picture())),
    async save_png() {
      const [svg, dpi] = [picture(), 300];
      const [width, height] = ["width", "height"].map((side) => Math.round((parseFloat(svg.getAttribute(side)) * dpi) / 72));
      const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(source(svg))}` });
      await image.decode();
      const canvas = element("canvas", { width, height });
      const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
      context.fillRect(0, 0, width, height);
      context.drawImage(image, 0, 0, width, height);
      const png = await new Promise((done) => canvas.toBlob(done));
      download(`${name}.png`, "image/png", ...withResolution(await png.arrayBuffer(), dpi));
    },
  };
}

function addControls(words, style) {
  document.head.append(element("style", {}, style));
  const wanted = ".logitreport :is([data-cells], :is(.lr-figure, .lr-crowds):has(svg))";
  for (const figure of document.querySelectorAll(wanted)) {
    // A notebook runs this once for each report in it.
    if (figure.querySelector(".lr-controls")) continue;
    const name = figure.id.replace(/^(table|figure)-/, "") || "figure";
    const actions = (figure.dataset.cells ? tableActions : figureActions)(figure, name, words);
    const status = element("span", { role: "status" });
    const buttons = Object.entries(actions).map(([word, act]) =>
      element("button", { type: "button", async onclick() {
        status.textContent = await (async () => act())().catch(() => words.not_saved) ?? "";
      }, onblur: () => status.replaceChildren() }, words[word]));
    const ariaLabel = figure.querySelector("figcaption")?.textContent;
    const controls = element("div", { className: "lr-controls", role: "group", ariaLabel }, status, ...buttons);
    figure.append(controls);
  }
}
