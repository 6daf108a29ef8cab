// What report.html does by itself. Text from data and models is only ever added as text, never as HTML.

const ENTRIES_A_PAGE = 20;
const wideWindow = matchMedia("(min-width: 1000px)");

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The contents fold away in a narrow window.

const contents = document.querySelector("nav details");
const foldContents = () => (contents.open = wideWindow.matches);
contents.querySelectorAll("a").forEach((link) => link.addEventListener("click", foldContents));
wideWindow.addEventListener("change", foldContents);
foldContents();

// A click enlarges a figure.

const dialog = document.querySelector("dialog");
dialog.onclick = () => dialog.close();
for (const button of document.querySelectorAll(".enlarge")) {
  button.onclick = () => {
    const { src, alt, naturalWidth } = button.querySelector("img");
    const width = Math.max(naturalWidth, Math.min(0.9 * innerWidth, 1.5 * naturalWidth));
    dialog.querySelector("img")?.remove();
    dialog.append(element("img", { src, alt, width }));
    dialog.showModal();
  };
}

// In a wide window a table is made to fit. In a narrow one it scrolls, and says so.

function fit(table, scroller, hint) {
  const overflows = () => scroller.scrollWidth > scroller.clientWidth;
  table.classList.remove("tight", "broken");
  table.style.zoom = "";
  if (wideWindow.matches && overflows()) table.classList.add("tight");
  if (wideWindow.matches && overflows()) {
    table.style.zoom = Math.max(0.7, (0.98 * scroller.clientWidth) / scroller.scrollWidth);
  }
  if (wideWindow.matches && overflows()) table.classList.add("broken");
  hint.hidden = !overflows();
  scroller.classList.toggle("scrolls", !hint.hidden);
  scroller.tabIndex = hint.hidden ? -1 : 0;
}

for (const table of document.querySelectorAll("table")) {
  const scroller = element("div", { className: "scroller" });
  const hint = element("p", { className: "hint", hidden: true }, "Scroll sideways for more columns →");
  table.before(hint, scroller);
  scroller.append(table);
  fit(table, scroller, hint);
  addEventListener("resize", () => fit(table, scroller, hint));
}

// Every item. listings.py says how they are packed.

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** A cell holds one text or several. */
const partsOf = (value) => [value].flat();

function entry(columns, row) {
  const cells = columns
    .filter((column) => column.codes[row] >= 0)
    .map((column) => ({ ...column, text: partsOf(column.values[column.codes[row]]).join("; ") }));
  const [id, ...facts] = cells.filter((cell) => !cell.is_paragraph);
  const inBrief = facts.map(({ name, text }) => ` · ${name}: ${text}`);
  const lines = cells
    .filter((cell) => cell.is_paragraph)
    .map(({ name, text }) => element("p", { className: "line" }, element("span", {}, name), element("span", {}, text)));
  const heading = element("p", { className: "facts" }, element("b", {}, id.text), ...inBrief);
  return element("div", { className: "entry" }, heading, ...lines);
}

/** The rows that have each chosen value, and the searched text in any column. */
function rowsThatPass(columns, menus, searched) {
  let rows = [...columns[0].codes.keys()];
  for (const { column, select } of menus.filter((menu) => menu.select.selectedIndex > 0)) {
    const passes = column.values.map((value) => partsOf(value).includes(select.value));
    rows = rows.filter((row) => passes[column.codes[row]]);
  }
  if (!searched) return rows;
  const hits = columns.map((column) => column.values.map((value) => `${value}`.toLowerCase().includes(searched)));
  return rows.filter((row) => columns.some((column, place) => hits[place][column.codes[row]]));
}

function listing({ name, columns }) {
  const menus = columns
    .filter((column) => column.menu)
    .map((column) => {
      const options = column.menu.map((value) => element("option", { value }, value));
      const select = element("select", { ariaLabel: column.name }, element("option", { value: "" }, "any"), ...options);
      return { column, select };
    });
  const search = element("input", { type: "search", ariaLabel: "Search" });
  // Each button stands above the list and below it.
  const [previous, next] = ["Previous", "Next"].map((text) => [element("button", {}, text), element("button", {}, text)]);
  const [count, entries] = [element("span", { className: "count", role: "status" }), element("div")];
  let [rows, first] = [[], 0];

  function show(from) {
    first = from;
    const shown = rows.slice(first, first + ENTRIES_A_PAGE);
    const [passing, all] = [rows.length, columns[0].codes.length].map((n) => n.toLocaleString("en"));
    count.textContent = `${passing} of ${all} match` + (shown.length ? `; showing ${first + 1} to ${first + shown.length}` : "");
    previous.forEach((button) => (button.disabled = first === 0));
    next.forEach((button) => (button.disabled = first + shown.length >= rows.length));
    entries.replaceChildren(...shown.map((row) => entry(columns, row)));
  }

  function filter() {
    rows = rowsThatPass(columns, menus, search.value.trim().toLowerCase());
    show(0);
  }

  const labels = menus.map(({ column, select }) => element("label", {}, column.name, select));
  const controls = element("div", { className: "controls", oninput: filter }, element("label", {}, "Search", search), ...labels);
  const above = element("div", { className: "controls" }, previous[0], next[0], count);
  const below = element("div", { className: "controls" }, previous[1], next[1]);
  const turn = (step) => () => {
    show(first + step);
    above.scrollIntoView({ block: "nearest" });
  };
  previous.forEach((button) => (button.onclick = turn(-ENTRIES_A_PAGE)));
  next.forEach((button) => (button.onclick = turn(ENTRIES_A_PAGE)));
  filter();
  return element("div", { className: "listing" }, element("h3", {}, name), controls, above, entries, below);
}

const items = document.querySelector("#items");
if (items) unpacked(items.dataset.packed).then((listings) => items.append(...listings.map(listing)));
