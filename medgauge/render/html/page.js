// The item browser. Whatever a model or a data set wrote enters the page as text nodes alone.
"use strict";

const PAGE_SIZE = 10;
const byId = (id) => document.getElementById(id);
const { runs, benchmarks, pictures } = JSON.parse(byId("data").textContent);
const FILTERS = {
  all: "All",
  wrong: "Wrong",
  right: "Right",
  unparsed: "Unparsed",
  truncated: "Truncated",
  rejected: "Rejected",
  abstained: "Abstained",
  failed: "Failed",
  judge_failed: "Judge failed",
  disagree: runs.length ? "Runs disagree" : "Repeats disagree",
  flipped: "Flipped",
};
const state = { filter: "all", matches: [], shown: 0 };

const whole = (number) => number.toLocaleString("en");
const percent = (fraction) => `${100 * fraction}%`;
const currentBenchmark = () => benchmarks[byId("benchmark").selectedIndex];
const passes = (item, filter) => filter === "all" || item.flags.includes(filter);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

// Searching

function words(block) {
  switch (block.type) {
    case "text":
      return block.folded ? [block.label, block.text] : [block.text];
    case "picture":
      return [block.title, block.verdict, block.texts.filter((text) => !text.folded).map(words)];
    case "dialogue":
      return block.turns.map(([, text]) => text);
    case "table":
      return block.rows.map((row) => [row.label, row.cells]);
  }
}

function searchText(item) {
  const blocks = [...item.item, ...item.replies.flatMap((reply) => [...reply.item, ...reply.blocks])];
  const own = [item.id, Object.values(item.tags), item.images];
  item.text ??= [own, blocks.map(words)].flat(Infinity).join("\n").toLowerCase();
  return item.text;
}

function showBenchmark() {
  const { items, total, totals, unpictured } = currentBenchmark();
  if (!totals[state.filter]) state.filter = "all";
  const offered = Object.keys(FILTERS).filter((filter) => filter === "all" || totals[filter]);
  byId("filters").replaceChildren(...offered.map(filterButton));
  const capped =
    `This file holds ${whole(items.length)} of ${whole(total)} items, with a fair share of each ` +
    "status, so rare ones are over-represented. Search and filters cover only these. The scores " +
    "use every item, and results.json has them all. ";
  const bare = `${whole(unpictured)} of the items here come without their images.`;
  byId("capped").textContent = (items.length < total ? capped : "") + (unpictured ? bare : "");
  search();
}

function filterButton(filter) {
  const { items, total, totals } = currentBenchmark();
  const here = items.filter((item) => passes(item, filter)).length;
  const inAll = totals[filter] ?? total;
  const count = here < inAll ? `${whole(here)} of ${whole(inAll)}` : whole(here);
  const button = element("button", "", FILTERS[filter], " ", element("span", "count", count));
  button.value = filter;
  button.addEventListener("click", () => {
    state.filter = filter;
    search();
  });
  return button;
}

function search() {
  const wanted = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (item) => wanted.every((word) => searchText(item).includes(word));
  state.matches = currentBenchmark().items.filter((item) => passes(item, state.filter) && fits(item));
  state.shown = 0;
  for (const button of byId("filters").children) {
    button.setAttribute("aria-pressed", button.value === state.filter);
  }
  byId("cards").replaceChildren();
  showMore();
}

function showMore() {
  const next = state.matches.slice(state.shown, state.shown + PAGE_SIZE);
  byId("cards").append(...next.map(card));
  state.shown += next.length;
  byId("more").hidden = state.shown === state.matches.length;
  const query = byId("search").value.trim();
  const chosen = [currentBenchmark().name, FILTERS[state.filter].toLowerCase(), query && `“${query}”`];
  const count = `showing ${whole(state.shown)} of ${whole(state.matches.length)}`;
  byId("found").textContent =
    `${chosen.filter(Boolean).join(", ")}: ${state.shown ? count : "no item in this file matches"}`;
}

// Drawing an item

function card(item) {
  const tags = Object.entries(item.tags).map(([tag, value]) => `${tag}: ${value}`);
  const head = element("header", "", element("h3", "", item.id), element("span", "muted", tags.join(" · ")));
  const replies = element("div", "replies", item.replies.map((reply) => replyBlock(item, reply)));
  const asked = drawn(item.item);
  if (marked(item).length) return element("article", "card", head, asked, replies, figures(item));
  const body = item.large
    ? element("div", "body large", gallery(item, asked), element("div", "texts", replies))
    : element("div", "body", gallery(item), element("div", "texts", asked, replies));
  return element("article", "card", head, body);
}

function whose(item, reply) {
  const repeated = item.replies.some((other) => other.repeat > 0);
  return [reply.run, repeated && `repeat ${reply.repeat + 1}`].filter(Boolean).join(", ");
}

function replyBlock(item, reply) {
  const verdict = element("span", `verdict ${reply.outcome}`, reply.outcome.replace("_", " "));
  return element(
    "div",
    "reply",
    element("p", "", verdict, " ", element("b", "", whose(item, reply))),
    drawn([...reply.item, ...reply.blocks]),
  );
}

// Neighbouring texts share one list. Pictures are drawn for all replies together, by `figures`.
function drawn(blocks) {
  const made = [];
  for (const block of blocks) {
    if (block.type === "dialogue") made.push(dialogue(block));
    if (block.type === "table") made.push(table(block));
    if (block.type !== "text" || !block.text) continue;
    if (block.folded) {
      made.push(element("details", "", element("summary", "", block.label), element("p", "raw", String(block.text))));
    } else if (!block.label) {
      made.push(element("p", "raw", block.text));
    } else {
      if (made.at(-1)?.tagName !== "DL") made.push(element("dl"));
      made.at(-1).append(element("dt", "", block.label), element("dd", "", String(block.text)));
    }
  }
  return made;
}

function dialogue({ turns }) {
  const turn = ([speaker, text]) =>
    element("li", speaker === "model" ? "tested" : "", element("b", "", speaker), element("p", "", text));
  return element("ol", "dialogue", turns.map(turn));
}

function table({ title, headers, rows }) {
  const line = (tag, cells) => element("tr", "", cells.map((cell) => element(tag, "", cell)));
  const body = rows.map((row) => line("td", [row.label, ...row.cells]));
  return element("table", "plain", title && element("caption", "", title), element("thead", "", line("th", headers)), element("tbody", "", body));
}

function picture(item, index) {
  const key = item.pictures[index];
  if (!key) return null;
  const image = element("img");
  image.src = `data:image/webp;base64,${pictures[key]}`;
  image.alt = item.images[index];
  return image;
}

function gallery(item, texts) {
  if (!item.images.length && !texts) return null;
  const shown = item.images.map((_, index) => picture(item, index)).filter(Boolean);
  const absent = item.images.length - shown.length;
  const note = absent && element("p", "muted", `${absent} image(s) not in this file`);
  return element("div", "gallery", shown, note, texts);
}

// Pictures with marks

// Each picture block of the item and of its replies, with the reply's number where there are several.
function marked(item) {
  const several = item.replies.length > 1;
  const blocks = [
    ...item.item.map((block) => ({ block })),
    ...item.replies.flatMap((reply, place) =>
      reply.blocks.map((block) => ({ block, reply, number: several ? String(place + 1) : "" })),
    ),
  ];
  return blocks.filter(({ block }) => block.type === "picture");
}

function figures(item) {
  const all = marked(item);
  const images = [...new Set(all.map(({ block }) => block.image))].sort((a, b) => a - b);
  const of = (image) => all.filter(({ block }) => block.image === image);
  return element("div", "pictures", images.map((image) => figure(item, image, of(image))));
}

function figure(item, image, tries) {
  const { title, size: [width, height] } = tries[0].block;
  // Every run has the same target, which is drawn once.
  const marks = new Map();
  for (const { block, number } of tries) {
    for (const { at, tone } of block.marks) {
      const label = tone === "target" ? "" : number;
      marks.set([at, tone, label].join(), mark(at, tone, label));
    }
  }
  const backdrop = picture(item, image) ?? element("span", "absent", "image not in this file");
  const screen = element("button", "screen", backdrop, [...marks.values()]);
  screen.style.aspectRatio = `${width} / ${height}`;
  screen.title = "Enlarge or shrink";
  const captions = tries.flatMap(({ block, reply, number }) =>
    caption(block, number ? `${number}. ${whose(item, reply)}` : ""),
  );
  const made = element("figure", "", screen, element("figcaption", "", element("p", "", title), captions));
  screen.addEventListener("click", () => made.classList.toggle("large"));
  return made;
}

const isOffImage = (at) => at.length === 2 && at.some((fraction) => fraction < 0 || fraction > 1);

function mark(at, tone, label) {
  if (isOffImage(at)) return null;
  const [left, top, right, bottom] = at;
  const made = element("span", `${at.length === 2 ? "point" : "box"} ${tone}`, element("i", "", label));
  Object.assign(made.style, { left: percent(left), top: percent(top) });
  if (at.length === 4) Object.assign(made.style, { width: percent(right - left), height: percent(bottom - top) });
  return made;
}

function caption({ verdict, tone, marks, texts }, who) {
  if (!verdict && !marks.length && !texts.length) return [];
  const offImage = marks.some(({ at }) => isOffImage(at)) && " The point lies off the image.";
  return [element("p", "", verdict && element("span", `verdict ${tone}`, verdict), " ", who, offImage), ...drawn(texts)];
}

// Start

byId("benchmark").addEventListener("change", showBenchmark);
byId("search").addEventListener("input", search);
byId("more").addEventListener("click", showMore);
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll(".fold")) fold.open = true;
});
showBenchmark();
