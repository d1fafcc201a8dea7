// The item browser. Whatever a model or a data set wrote enters the page as text nodes alone.
"use strict";

const PAGE_SIZE = 10;
const byId = (id) => document.getElementById(id);
const { runs, shelves, pictures } = JSON.parse(byId("data").textContent);
const FILTERS = {
  all: "All",
  wrong: "Wrong",
  right: "Right",
  unparsed: "Unparsed",
  truncated: "Truncated",
  rejected: "Rejected",
  failed: "Failed",
  judge_failed: "Judge failed",
  disagree: runs.length ? "Runs disagree" : "Repeats disagree",
  flipped: "Flipped",
};
const state = { filter: "all", matches: [], shown: 0 };

const whole = (number) => number.toLocaleString("en");
const percent = (fraction) => `${100 * fraction}%`;
const currentShelf = () => shelves[byId("shelf").selectedIndex];
const passes = (item, filter) => filter === "all" || item.flags.includes(filter);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

// Searching

function searchText(item) {
  const values = (fields) => (fields ?? []).map(([, text]) => text);
  const said = (reply) => [
    values(reply.asked),
    values(reply.fields),
    reply.folded,
    reply.concepts,
    reply.steps?.map((step) => [step.instruction, step.response, step.failure_type]),
  ];
  const own = [item.id, Object.values(item.tags), item.images, values(item.asked), values(item.gold)];
  item.text ??= [own, item.replies.map(said)].flat(Infinity).join("\n").toLowerCase();
  return item.text;
}

function showShelf() {
  const { items, total, totals, unpictured } = currentShelf();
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
  const { items, total, totals } = currentShelf();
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
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (item) => words.every((word) => searchText(item).includes(word));
  state.matches = currentShelf().items.filter((item) => passes(item, state.filter) && fits(item));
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
  const chosen = [currentShelf().name, FILTERS[state.filter].toLowerCase(), query && `“${query}”`];
  const count = `showing ${whole(state.shown)} of ${whole(state.matches.length)}`;
  byId("found").textContent =
    `${chosen.filter(Boolean).join(", ")}: ${state.shown ? count : "no item in this file matches"}`;
}

// Drawing an item

function card(item) {
  const tags = Object.entries(item.tags).map(([tag, value]) => `${tag}: ${value}`);
  const head = element("header", "", element("h3", "", item.id), element("span", "muted", tags.join(" · ")));
  const replies = element("div", "replies", item.replies.map((reply) => replyBlock(item, reply)));
  const asked = fieldList([...item.asked, ...item.gold]);
  if (item.replies.some((reply) => reply.steps)) {
    return element("article", "card", head, asked, replies, stepFigures(item));
  }
  const body = item.replies.some((reply) => reply.concepts)
    ? element("div", "body slide", gallery(item, asked), element("div", "texts", replies))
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
    reply.concepts && conceptList(reply.concepts),
    fieldList([...(reply.asked ?? []), ...reply.fields]),
    (reply.folded ?? []).map(folded),
  );
}

function fieldList(fields) {
  const pair = ([label, text]) => [element("dt", "", label), element("dd", "", text)];
  return fields.length ? element("dl", "", fields.flatMap(pair)) : null;
}

function folded([label, text]) {
  return element("details", "", element("summary", "", label), element("p", "raw", text));
}

function conceptList(concepts) {
  const chip = ([term, category]) => element("li", "", term, " ", element("span", "muted", category));
  if (!concepts.length) return element("p", "muted", "No concept was kept.");
  return element("ul", "concepts", concepts.map(chip));
}

function picture(item, index) {
  const key = item.pictures[index];
  if (!key) return null;
  const image = element("img");
  image.src = `data:image/webp;base64,${pictures[key]}`;
  image.alt = item.images[index];
  return image;
}

function gallery(item, caption) {
  if (!item.images.length && !caption) return null;
  const shown = item.images.map((_, index) => picture(item, index)).filter(Boolean);
  const absent = item.images.length - shown.length;
  const note = absent && element("p", "muted", `${absent} image(s) not in this file`);
  return element("div", "gallery", shown, note, caption);
}

// Screenshots with their target and clicks

function stepFigures(item) {
  const count = Math.max(...item.replies.map((reply) => reply.steps?.length ?? 0));
  return element("div", "steps", Array.from({ length: count }, (_, index) => stepFigure(item, index)));
}

function stepFigure(item, index) {
  const tries = item.replies
    .map((reply, place) => ({ reply, number: place + 1, step: reply.steps?.[index] }))
    .filter(({ step }) => step);
  const { instruction, image, image_size: [width, height], box } = tries[0].step;
  const target = element("span", "target");
  Object.assign(target.style, {
    left: percent(box[0]),
    top: percent(box[1]),
    width: percent(box[2] - box[0]),
    height: percent(box[3] - box[1]),
  });
  const several = item.replies.length > 1;
  const clicks = tries.map(({ step, number }) => click(step, several ? String(number) : ""));
  const backdrop = picture(item, image) ?? element("span", "absent", "screenshot not in this file");
  const screen = element("button", "screen", backdrop, target, clicks);
  screen.style.aspectRatio = `${width} / ${height}`;
  screen.title = "Enlarge or shrink";
  const captions = tries.flatMap(({ reply, step, number }) =>
    stepCaption(step, several ? `${number}. ${whose(item, reply)}` : ""),
  );
  const title = element("p", "", element("b", "", `Step ${index + 1}. `), instruction);
  const figure = element("figure", "", screen, element("figcaption", "", title, captions));
  screen.addEventListener("click", () => figure.classList.toggle("large"));
  return figure;
}

const isOnImage = (point) => point.every((fraction) => fraction >= 0 && fraction <= 1);

function click({ point, hit }, label) {
  if (!point || !isOnImage(point)) return null;
  const mark = element("span", `click ${hit ? "right" : "wrong"}`, element("i", "", label));
  Object.assign(mark.style, { left: percent(point[0]), top: percent(point[1]) });
  return mark;
}

function stepCaption(step, who) {
  const [kind, word] =
    step.hit === null ? ["failed", "failed"] : step.hit ? ["right", "hit"] : ["wrong", step.failure_type];
  const offImage = step.point && !isOnImage(step.point) && " The point lies off the screenshot.";
  return [
    element("p", "", element("span", `verdict ${kind}`, word), " ", who, offImage),
    element("p", "raw", step.response),
    ...step.folded.map(folded),
  ];
}

// Start

byId("shelf").addEventListener("change", showShelf);
byId("search").addEventListener("input", search);
byId("more").addEventListener("click", showMore);
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll(".fold")) fold.open = true;
});
showShelf();
