// The item viewer in the browser. Python sends a `page`, and is sent what the user does: see __init__.py.
// Text from data and models is only ever added as text, never as HTML.

const WAIT_TO_SAVE = 300; // Milliseconds after the last letter of a note or a search.
const WAIT_FOR_CLIP = 120; // So that skimming through items sends no clips.
const WAIT_FOR_KERNEL = 4000;
const PAST_THE_END = 0.05; // Seconds.

/** An element. `name` is a tag with optional classes, as in "div.row". Strings among `children` become text. */
function element(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

function labelled(text, control) {
  control.ariaLabel = text;
  return element("label", {}, element("span", {}, text), control);
}

function button(text, key, onclick) {
  return element("button", { type: "button", onclick }, key && element("kbd", {}, key), text);
}

/** Give `parent` a child for each of `values`. The children stay, so that a click on one outlasts a new page. */
function refill(parent, values, make, update) {
  while (parent.children.length > values.length) parent.lastChild.remove();
  while (parent.children.length < values.length) parent.append(make());
  values.forEach((value, place) => update(parent.children[place], value, place));
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function seconds(time) {
  return `${Number(time.toFixed(2))} s`;
}

/** The controls that choose the items. They are drawn anew only when their choices change, and so keep the focus. */
class FilterBar {
  node = element("div.filters");

  constructor(viewer) {
    this.viewer = viewer;
  }

  show(page) {
    const choices = JSON.stringify([page.facets, page.statuses, page.filters.model, page.filters.pattern]);
    if (choices === this.choices) return;
    this.choices = choices;
    // The page may answer a choice that was made before the last letters were typed.
    const { text, sample } = this.filters ?? page.filters;
    this.filters = { ...structuredClone(page.filters), text, sample };
    const focused = this.node.contains(document.activeElement) && document.activeElement.ariaLabel;
    const plain = (names) => names.map((name) => [name, name]);
    const orAny = (names) => [["", "any"], ...plain(names)];
    const others = page.models.filter((name) => name !== page.filters.model);
    this.search = this.input("Search", "text", { type: "search", placeholder: "id, question, reply" });
    const controls = [
      this.select("Model", this.filters, "model", plain(page.models)),
      this.select("Answers", this.filters, "pattern", page.patterns),
      page.filters.pattern === "only" && this.select("Other model", this.filters, "other", plain(others)),
      this.select("Review", this.filters, "state", page.states),
      this.select("Status", this.filters, "status", orAny(page.statuses)),
      ...page.facets.map(([name, values]) => this.select(name, this.filters.facets, name, orAny(values))),
      this.search,
      this.input("Random sample of wrong answers", "sample", { type: "number", min: 0, placeholder: "how many" }),
    ];
    this.node.replaceChildren(...controls.filter(Boolean));
    [...this.node.querySelectorAll("select, input")].find((one) => one.ariaLabel === focused)?.focus();
  }

  select(label, holder, key, choices) {
    const select = element("select", {}, ...choices.map(([value, text]) => element("option", { value }, text)));
    select.value = holder[key] ?? "";
    select.onchange = () => {
      holder[key] = select.value;
      this.send();
      this.viewer.root.focus();
    };
    return labelled(label, select);
  }

  input(label, key, properties) {
    const input = element("input", { ...properties, value: this.filters[key] || "" });
    input.oninput = () => {
      this.filters[key] = input.type === "number" ? Math.max(0, Math.floor(input.value)) : input.value;
      this.viewer.soon(() => this.send());
    };
    return labelled(label, input);
  }

  send() {
    this.viewer.send({ action: "filter", filters: this.filters });
  }
}

/** The clip, the frames that the model saw, and the timeline. */
class Player {
  video = element("video", { controls: true, autoplay: true, loop: true, muted: true, hidden: true });
  remark = element("p.remark");
  frames = element("div.frames");
  caption = element("p.remark");
  timeline = element("div.timeline");
  node = element("div.player", {}, this.video, this.remark, this.caption, this.frames);
  urls = [];

  constructor(model) {
    this.model = model;
    this.video.onloadedmetadata = () => this.drawTimeline();
    this.video.ontimeupdate = () => this.timeline.style.setProperty("--now", this.percent(this.video.currentTime));
    this.video.onerror = () => {
      if (this.request.convert) this.remark.textContent = "No clip: this browser cannot play it.";
      else this.ask({ convert: true });
    };
  }

  show(card, model) {
    this.card = card;
    const key = JSON.stringify([card.id, model]);
    if (key !== this.request?.key) {
      this.clear();
      this.request = { action: "media", key, item_id: card.id, model, convert: false };
      this.remark.textContent = "Loading the clip…";
      this.timer = setTimeout(() => this.ask({}), WAIT_FOR_CLIP);
    }
    this.drawTimeline();
  }

  ask(more) {
    this.model.send(Object.assign(this.request, more));
  }

  clear() {
    clearTimeout(this.timer);
    this.request = null;
    this.video.hidden = true;
    this.video.removeAttribute("src");
    this.video.load();
    this.frames.replaceChildren();
    this.caption.textContent = "";
    this.urls.splice(0).forEach(URL.revokeObjectURL);
  }

  url(bytes, type) {
    this.urls.push(URL.createObjectURL(new Blob([bytes], { type })));
    return this.urls.at(-1);
  }

  receive(message, buffers) {
    if (message.fault) this.remark.textContent = message.fault;
    if (message.clip) {
      Object.assign(this.video, { src: this.url(buffers[0], message.clip.type), hidden: false });
      this.remark.textContent = message.clip.warning;
    }
    if (message.frames) {
      this.caption.textContent = message.frames.caption;
      const frames = message.frames.times.map((time, place) => {
        const image = element("img", { src: this.url(buffers[place], "image/jpeg"), alt: `The frame at ${seconds(time)}` });
        return element("figure", { onclick: () => this.stopAt(time) }, image, element("figcaption", {}, seconds(time)));
      });
      this.frames.replaceChildren(...frames);
    }
  }

  stopAt(time) {
    this.video.pause();
    this.video.currentTime = time + 0.001; // Just inside the frame.
  }

  toggle() {
    if (this.video.paused && this.video.src) this.video.play();
    else this.video.pause();
  }

  percent(time) {
    return `${(100 * Math.max(0, time)) / this.length}%`;
  }

  /** A row for each of the item's tracks. Spans that overlap stand one below the other. */
  drawTimeline() {
    const spans = this.card.tracks.flatMap((track) => track.spans);
    const clipLength = Number.isFinite(this.video.duration) ? this.video.duration : this.card.duration;
    // Without the clip's length, the timeline ends with the last span.
    this.length = clipLength || Math.max(1, ...spans.map(([, end]) => end));
    const rows = this.card.tracks.flatMap(({ name, is_gold, spans }) => [element("span.owner", {}, name), this.track(spans, is_gold)]);
    const axis = element("div.axis", {}, ...[0, 0.5, 1].map((part) => element("span", {}, seconds(part * this.length))));
    this.timeline.replaceChildren(...(rows.length ? [...rows, element("span"), axis] : []));
  }

  track(spans, isGold) {
    const track = element(isGold ? "div.track.gold" : "div.track");
    const ends = []; // Of the last span on each level.
    for (const [start, end, , text] of spans.toSorted((a, b) => a[0] - b[0])) {
      const free = ends.findIndex((last) => last <= start);
      const level = free < 0 ? ends.length : free;
      ends[level] = end;
      const bar = element("div.span", { title: `${seconds(start)} to ${seconds(end)} ${text}` }, text);
      bar.style.setProperty("--level", level);
      bar.style.left = `min(${this.percent(start)}, 100% - 3px)`;
      bar.style.width = this.percent(end - Math.max(0, start));
      track.append(bar);
    }
    const last = Math.max(0, ...spans.map(([, end]) => end));
    if (last > this.length + PAST_THE_END) track.append(element("b.beyond", {}, `past the end, to ${seconds(last)} →`));
    track.style.setProperty("--levels", Math.max(1, ends.length));
    track.onclick = (event) => {
      const box = track.getBoundingClientRect();
      this.video.currentTime = (this.length * (event.clientX - box.left)) / box.width;
    };
    return track;
  }
}

/** The fields in which an item is tagged. */
class TagBar {
  categories = element("div.categories");
  known = element("datalist", { id: `categories-${Math.random()}` });
  others = element("details.others");
  ofModels = element("p.remark.of-models");
  seen = {}; // What each field last showed or saved. A save replaces only that, and not what others wrote meanwhile.

  constructor(viewer) {
    this.viewer = viewer;
    const note = this.field("note", "textarea", { rows: 1, placeholder: "Shift+Enter for a new line" });
    this.fields = { category: this.field("category"), answer: this.field("answer"), note };
    this.fields.category.setAttribute("list", this.known.id);
    this.fields.category.placeholder = "new or existing";
    this.fields.note.oninput = () => viewer.soon(() => this.save("note"));
    this.exclude = button("Exclude", "x", () => this.askToExclude());
    const fields = element(
      "div.fields",
      {},
      labelled("Category (c)", this.fields.category),
      labelled("Correct the reading (r)", this.fields.answer),
      labelled("Note (n)", this.fields.note),
      this.exclude,
    );
    this.node = element("div.tags", {}, fields, this.categories, this.known, this.ofModels, this.others);
  }

  field(name, tag = "input", properties = { type: "text" }) {
    return element(tag, { ...properties, autocomplete: "off", onchange: () => this.save(name) });
  }

  save(name) {
    const text = this.fields[name].value;
    this.viewer.flush();
    const seen = this.seen[name] ?? "";
    if (name === "note" && text === seen) return; // Leaving the field, after the last pause has saved it.
    if (name === "note") this.seen.note = text;
    this.viewer.send({ action: name, text, seen });
  }

  /** Of an item that is not on show yet, nobody has seen an exclusion that they could take back. */
  askToExclude() {
    this.viewer.send({ action: "exclude", is_excluded: this.isCleared || !this.card?.is_excluded });
  }

  /** On leaving an item, so that its texts cannot be saved for the next. */
  clear() {
    for (const field of Object.values(this.fields)) field.value = "";
    this.seen = {};
    this.isCleared = true;
  }

  show(page, isCurrent) {
    const card = page.card;
    // A page that answers an earlier key must not undo what has been typed since.
    for (const [name, field] of Object.entries(this.fields)) {
      const isInUse = field === document.activeElement && (field.value || !this.isCleared);
      if (isCurrent && !isInUse) field.value = this.seen[name] = card[name];
    }
    if (isCurrent) this.isCleared = false;
    this.fields.answer.placeholder = card.answer_hint;
    setText(this.exclude.lastChild, card.is_excluded ? "Include again" : "Exclude");
    this.known.replaceChildren(...page.categories.map((value) => element("option", { value })));
    const make = () => element("button", { type: "button" }, element("kbd"), element("span"));
    refill(this.categories, page.categories, make, (node, text, place) => {
      setText(node.firstChild, `${place + 1}`);
      setText(node.lastChild, text);
      node.firstChild.hidden = place >= 9;
      node.ariaPressed = text === card.category;
      node.onclick = () => this.viewer.send({ action: "category", text: text === card.category ? "" : text });
    });
    if (card.id !== this.card?.id) this.others.open = false;
    this.card = card;
    this.ofModels.textContent = card.of_models.join(" ");
    this.others.hidden = card.others.length === 0;
    const lines = card.others.map((line) => element("p", {}, line));
    this.others.replaceChildren(element("summary", {}, `Other tags and notes (${lines.length})`), ...lines);
  }
}

function questionOf(card) {
  const options = card.options.map(({ label, text, is_gold }) =>
    element(is_gold ? "li.gold" : "li", {}, `${label}. ${text}`, is_gold && element("span.badge.right", {}, "gold")),
  );
  const listed = card.gold.spans.map(([start, end, lane, text]) => `${seconds(start)} to ${seconds(end)} ${lane} ${text}`);
  return [
    element("p.question", {}, card.question),
    element("ul.options", {}, ...options),
    options.length === 0 && element("pre.gold", {}, `Gold:\n${listed.join("\n") || card.gold.text}`),
  ];
}

function replyOf(reply, stored, isTagged) {
  const score = reply.score === null ? "" : `, score ${reply.score.toFixed(2)}`;
  const badge = element(`span.badge.${reply.verdict}`, {}, reply.verdict + score);
  const text = stored?.text ?? reply.text;
  return element(
    isTagged ? "div.reply.tagged" : "div.reply",
    {},
    element("p", {}, element("b", {}, reply.model), badge),
    element("p.remark", {}, `${reply.reading[0].toUpperCase()}${reply.reading.slice(1)}. ${reply.remarks.join(" ")}`),
    stored?.reasoning && element("details", {}, element("summary", {}, "Reasoning"), element("pre", {}, stored.reasoning)),
    text && element("pre", {}, text),
  );
}

class Viewer {
  name = `${Math.random()}`;
  turns = 0;
  notice = element("p.notice");
  place = element("span.place");
  status = element("span.status", { role: "status" });
  refusal = element("p.refusal", { role: "alert", title: "Click to dismiss", onclick: () => this.refusal.replaceChildren() });
  list = element("ol.list");
  heading = element("div.heading");
  text = element("div.text");

  constructor(model) {
    this.model = model;
    this.filters = new FilterBar(this);
    this.player = new Player(model);
    this.tags = new TagBar(this);
    this.by = element("input", { type: "text", onchange: () => this.send({ action: "sign", text: this.by.value }) });
    const steps = [button("Previous", "k", () => this.step(-1)), button("Next", "j", () => this.step(1))];
    const bar = element("div.bar", {}, ...steps, this.place, this.status, labelled("Reviewer", this.by));
    const sides = element("div.sides", {}, this.player.node, this.text);
    this.item = element("div.item", {}, this.heading, this.tags.node, this.player.timeline, sides);
    const keys = "Click in the viewer to use its keys. 1 to 9: a category. Space: play or pause. m: next model. /: search.";
    const body = element("div.body", {}, this.list, this.item);
    const parts = [this.notice, this.filters.node, bar, this.refusal, body, element("p.remark", {}, keys)];
    // The last two classes keep JupyterLab from typesetting what stands between dollar signs.
    this.root = element("div.item-viewer.tex2jax_ignore.mathjax_ignore", { tabIndex: 0 }, ...parts);
    this.root.dataset.lmSuppressShortcuts = "true"; // Or x would cut the notebook's cell.
    this.root.onkeydown = (event) => this.press(event);
    this.root.onclick = (event) => {
      if (!event.target.closest("input, textarea, select, label")) this.root.focus({ preventScroll: true });
    };
  }

  /** Python acts on the item that it has on show, in the order of sending. So keys may run ahead of the page. */
  send(request) {
    this.flush();
    if (["step", "go", "filter"].includes(request.action)) this.tags.clear();
    this.turn = `${this.name} ${++this.turns}`;
    this.say("…", false);
    clearTimeout(this.patience);
    const silence = "Not saved yet: the kernel is busy or gone. If it was restarted, run this cell again.";
    this.patience = setTimeout(() => this.say(silence, true), WAIT_FOR_KERNEL);
    this.model.send({ ...request, turn: this.turn });
  }

  /** Do `work` once the typing pauses, or before anything else is sent. */
  soon(work) {
    clearTimeout(this.typing);
    this.waiting = work;
    this.typing = setTimeout(() => this.flush(), WAIT_TO_SAVE);
  }

  flush() {
    const work = this.waiting;
    this.waiting = null;
    work?.();
  }

  say(message, isFault) {
    this.status.textContent = message;
    this.status.classList.toggle("fault", isFault);
  }

  step(by) {
    this.send({ action: "step", by });
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target.matches("input, textarea, select")) {
      // Escape takes back what is not saved yet. Leaving the field saves it.
      const field = ["category", "answer"].find((name) => this.tags.fields[name] === event.target);
      if (event.key === "Escape" && field) event.target.value = this.page.card[field];
      if (event.key === "Enter" && event.shiftKey && event.target.matches("textarea")) {
        event.preventDefault(); // JupyterLab keeps this key from the field in any case.
        event.stopPropagation();
        document.execCommand("insertLineBreak"); // Unlike setting the value, this counts as typing.
      } else if (event.key === "Escape" || event.key === "Enter") {
        event.preventDefault();
        event.stopPropagation();
        this.flush();
        this.root.focus({ preventScroll: true });
      }
      return;
    }
    const action = this.actionOf(event.key);
    if (action && !(event.key === " " && event.target.matches("button, summary, video"))) {
      event.preventDefault();
      event.stopPropagation();
      action();
    }
  }

  actionOf(key) {
    const { models, filters } = this.page;
    const type = (field) => () => {
      field.focus();
      field.select();
    };
    if (/^[1-9]$/.test(key)) return () => this.send({ action: "numbered", number: Number(key) });
    return {
      j: () => this.step(1),
      ArrowRight: () => this.step(1),
      k: () => this.step(-1),
      ArrowLeft: () => this.step(-1),
      0: () => this.send({ action: "category", text: "" }),
      x: () => this.tags.askToExclude(),
      c: type(this.tags.fields.category),
      r: type(this.tags.fields.answer),
      n: () => this.tags.fields.note.focus(),
      m: () => {
        const model = models[(models.indexOf(filters.model) + 1) % models.length];
        this.send({ action: "filter", filters: { ...this.filters.filters, model } });
      },
      "/": type(this.filters.search.lastChild),
      " ": () => this.player.toggle(),
    }[key];
  }

  show() {
    const page = (this.page = this.model.get("page"));
    const isCurrent = page.turn === this.turn || !page.turn.startsWith(this.name);
    if (isCurrent) clearTimeout(this.patience);
    if (isCurrent) this.say(page.is_fault ? "" : page.message, false);
    // A refusal stays while the user goes on, until the same change to the same item succeeds.
    const change = `${page.action} ${page.card?.id}`;
    if (page.is_fault) [this.refusal.textContent, this.refused] = [page.message, change];
    else if (change === this.refused) this.refusal.replaceChildren();
    this.notice.textContent = page.notice;
    this.filters.show(page);
    if (this.by !== document.activeElement) this.by.value = page.by;
    const sample = page.filters.sample ? ` in the sample (seed ${page.seed})` : "";
    const [place, count, reviewed] = [page.position + 1, page.count, page.reviewed].map((n) => n.toLocaleString("en"));
    this.place.textContent = page.card ? `${place} of ${count}${sample}; ${reviewed} reviewed` : "No item passes these filters.";
    this.place.title = page.rule;
    this.showList(page);
    this.item.hidden = !page.card;
    if (!page.card) return this.player.clear();
    const facets = page.card.facets.map(([name, value]) => `${name}: ${value}`).join(" · ");
    this.heading.replaceChildren(element("b.id", {}, page.card.id), element("span.remark", {}, facets));
    if (page.card.id !== this.stored?.id) this.stored = { id: page.card.id, replies: {} };
    this.player.show(page.card, page.filters.model);
    this.tags.show(page, isCurrent);
    this.showText();
  }

  showList(page) {
    const make = () => element("li", {}, element("span"), element("b"));
    refill(this.list, page.list, make, (entry, { place, id, verdict, is_reviewed }) => {
      setText(entry.firstChild, id);
      setText(entry.lastChild, is_reviewed ? "✎" : "");
      const onclick = () => this.send({ action: "go", to: place });
      Object.assign(entry, { className: verdict, title: `${id}: ${verdict}`, ariaCurrent: place === page.position, onclick });
    });
  }

  showText() {
    const { card, filters } = this.page;
    const isTagged = (reply) => reply.model === filters.model;
    const replies = card.replies.map((reply) => replyOf(reply, this.stored.replies[reply.model], isTagged(reply)));
    this.text.replaceChildren(...questionOf(card).filter(Boolean), ...replies);
  }

  receive(message, buffers) {
    if (message.key !== this.player.request?.key) return; // About an item that is no longer on show.
    this.player.receive(message, buffers);
    if (message.stored) {
      this.stored.replies = message.stored;
      this.showText();
    }
  }
}

function render({ model, el }) {
  const viewer = new Viewer(model);
  const saveTyping = () => viewer.flush();
  model.on("change:page", () => viewer.show());
  model.on("msg:custom", (message, buffers) => viewer.receive(message, buffers));
  window.addEventListener("beforeunload", saveTyping);
  el.append(viewer.root);
  viewer.show();
  return () => {
    window.removeEventListener("beforeunload", saveTyping);
    viewer.player.clear();
  };
}

export default { render };
