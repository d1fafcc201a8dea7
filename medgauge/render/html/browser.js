// One benchmark at a time, and its items. The address holds the view, and all is drawn from it.

const PAGE_SIZE = 10;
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
  disagree: DATA.runs.length ? "Runs disagree" : "Repeats disagree",
  flipped: "Flipped",
};
const chapters = [...document.querySelectorAll(".benchmark")];
const listing = { matches: [], shown: 0 };

const whole = (number) => number.toLocaleString("en");
const passes = (item, filter) => filter === "all" || item.flags.includes(filter);
const listOf = (name) => DATA.benchmarks.find((list) => list.name === name);

function currentView() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const names = chapters.map((chapter) => chapter.dataset.name);
  const benchmark = names.includes(given.benchmark) ? given.benchmark : names[0];
  const filter = Object.hasOwn(listOf(benchmark)?.totals ?? {}, given.filter) ? given.filter : "all";
  return { benchmark, filter, search: given.search ?? "", item: given.item ?? "" };
}

function addressOf(changes) {
  const set = Object.entries({ ...currentView(), ...changes }).filter(([key, value]) => value && (key !== "filter" || value !== "all"));
  return `#${new URLSearchParams(set)}`;
}

function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf({ item: "", ...changes }));
  return showView();
}

// A long list is packed, and is unpacked when it is first wanted.
async function unpack(list) {
  if (typeof list.items === "string") {
    const bytes = Uint8Array.from(atob(list.items), (character) => character.charCodeAt(0));
    list.items = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }
  const isBare = (item) => !item.pictures.some(Boolean) && !item.originals.some(Boolean);
  list.items.sort((a, b) => isBare(a) - isBare(b) || a.place - b.place);
  list.ready = true;
}

async function showView() {
  const view = currentView();
  const list = listOf(view.benchmark);
  for (const chapter of chapters) chapter.hidden = chapter.dataset.name !== view.benchmark;
  byId("benchmark").value = view.benchmark;
  byId("current").textContent = view.benchmark;
  byId("items").hidden = !list;
  if (byId("search").value !== view.search) byId("search").value = view.search;
  markWideTables();
  if (!list) return;
  if (!list.ready) {
    byId("cards").replaceChildren();
    byId("found").textContent = "Unpacking the items…";
    await (list.unpacking ??= unpack(list));
    if (list !== listOf(currentView().benchmark)) return;
  }
  showItems(list, currentView());
}

function showItems(list, view) {
  if (byId("filters").dataset.name !== list.name) {
    const offered = Object.keys(FILTERS).filter((filter) => filter === "all" || list.totals[filter]);
    byId("filters").replaceChildren(...offered.map((filter) => filterButton(list, filter)));
    byId("filters").dataset.name = list.name;
  }
  for (const button of byId("filters").children) button.setAttribute("aria-pressed", button.value === view.filter);
  const capped =
    `This file holds ${whole(list.items.length)} of ${whole(list.total)} items, with a fair share of each ` +
    "status, so rare ones are over-represented. Search and filters cover only these. The scores " +
    "use every item, and results.json has them all.";
  byId("capped").textContent = list.items.length < list.total ? capped : "";
  const wanted = view.search.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (item) => passes(item, view.filter) && wanted.every((word) => searchText(item).includes(word));
  listing.matches = list.items.filter(view.item ? (item) => item.id === view.item : fits);
  listing.shown = 0;
  Object.assign(byId("back"), { hidden: !view.item, href: addressOf({ item: "" }) });
  byId("cards").replaceChildren();
  showMore();
}

function filterButton({ items, total, totals }, filter) {
  const here = items.filter((item) => passes(item, filter)).length;
  const inAll = totals[filter] ?? total;
  const count = here < inAll ? `${whole(here)} of ${whole(inAll)}` : whole(here);
  const button = element("button", "", FILTERS[filter], " ", element("span", "count", count));
  button.value = filter;
  button.addEventListener("click", () => go({ filter }));
  return button;
}

function showMore() {
  const view = currentView();
  const next = listing.matches.slice(listing.shown, listing.shown + PAGE_SIZE);
  const cards = next.map((item) => card(item, addressOf({ item: item.id })));
  byId("cards").append(...cards);
  listing.shown += next.length;
  byId("more").hidden = listing.shown === listing.matches.length;
  const query = view.search.trim() && `“${view.search.trim()}”`;
  const chosen = [view.benchmark, ...(view.item ? [`item ${view.item}`] : [FILTERS[view.filter].toLowerCase(), query])];
  const count = `showing ${whole(listing.shown)} of ${whole(listing.matches.length)}`;
  byId("found").textContent = `${chosen.filter(Boolean).join(", ")}: ${listing.shown ? count : "no item in this file matches"}`;
  return cards;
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

// Start

async function follow() {
  await showView();
  const { item, filter, search } = currentView();
  if (location.hash.includes("=")) moveTo(byId(item || search || filter !== "all" ? "items" : "details"));
}

byId("benchmark").addEventListener("change", (event) => go({ benchmark: event.target.value, search: "" }));
// One search is one step back, however many keys it took.
byId("search").addEventListener("input", (event) => go({ search: event.target.value }, { replace: Boolean(currentView().search) }));
byId("more").addEventListener("click", () => showMore()[0].querySelector("a").focus());
addEventListener("hashchange", follow);
follow();
