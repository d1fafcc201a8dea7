// Draws an item. Whatever a model or a data set wrote enters the page as text nodes alone.

const LONG_TEXT = 1500;
const percent = (fraction) => `${100 * fraction}%`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

function card(item, address) {
  const tags = Object.entries(item.tags).map(([tag, value]) => `${tag}: ${value}`);
  const title = element("h3", "", Object.assign(element("a", "", item.id), { href: address }));
  const head = element("header", "", title, element("span", "muted", tags.join(" · ")));
  const replies = element("div", "replies", item.replies.map((reply) => replyBlock(item, reply)));
  const asked = drawn(item.item);
  const answered = item.replies.flatMap((reply) => picturesIn(reply.blocks).map((block) => block.image));
  if (answered.length || picturesIn(item.item).length) {
    const unanswered = picturesIn(item.item).filter((block) => !answered.includes(block.image));
    return element("article", "card", head, asked, figures(item, unanswered), replies);
  }
  const body = item.large
    ? element("div", "body large", gallery(item, asked), element("div", "texts", replies))
    : element("div", "body", gallery(item), element("div", "texts", asked, replies));
  return element("article", "card", head, body);
}

function replyBlock(item, reply) {
  const repeated = item.replies.some((other) => other.repeat > 0);
  const whose = [reply.run, reply.stage, repeated && `repeat ${reply.repeat + 1}`].filter(Boolean).join(", ");
  const verdict = element("span", `verdict ${reply.outcome}`, reply.outcome.replace("_", " "));
  return element(
    "div",
    "reply",
    element("p", "", verdict, " ", element("b", "", whose)),
    drawn([...reply.item, ...reply.blocks]),
    figures(item, picturesIn(reply.blocks), picturesIn(item.item)),
  );
}

// Neighbouring texts share one list. `figures` draws the pictures.
function drawn(blocks) {
  const made = [];
  for (const block of blocks) {
    if (block.type === "dialogue") made.push(dialogue(block));
    if (block.type === "table") made.push(table(block));
    if (block.type !== "text" || !block.text) continue;
    const text = String(block.text);
    if (block.folded) {
      made.push(element("details", "", element("summary", "", block.label), element("p", "raw", text)));
    } else if (!block.label) {
      made.push(shortened("p", "raw", text));
    } else {
      if (made.at(-1)?.tagName !== "DL") made.push(element("dl"));
      made.at(-1).append(element("dt", "", block.label), shortened("dd", "", text));
    }
  }
  return made;
}

// A long text shows its start and its end, where a reply states its answer.
function shortened(tag, className, text) {
  if (text.length <= LONG_TEXT) return element(tag, className, text);
  const kept = LONG_TEXT / 3;
  const rest = element("button", "rest", `Show ${(text.length - 2 * kept).toLocaleString("en")} more characters`);
  const made = element(tag, className, text.slice(0, kept), rest, text.slice(-kept));
  rest.addEventListener("click", () => {
    made.replaceChildren(text);
    made.tabIndex = -1;
    made.focus({ preventScroll: true });
  });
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

// Pictures

const picturesIn = (blocks) => blocks.filter((block) => block.type === "picture");
const absent = () =>
  element("span", "absent", "This image is not in the file. It shows where the report lies beside its run's folders.");

// The copy in this file and the larger one beside it, each standing in for the other.
function picture(item, index, enlarged) {
  const key = item.pictures[index];
  const sources = [key && `data:image/webp;base64,${DATA.pictures[key]}`, item.originals[index]].filter(Boolean);
  if (!sources.length) return absent();
  if (enlarged) sources.reverse();
  const image = Object.assign(element("img"), { alt: item.images[index] });
  image.addEventListener("error", () => {
    if (!sources.length) return image.replaceWith(absent());
    image.src = sources.shift();
    if (enlarged) document.getElementById("zoom-note").textContent = "This is a small copy. The larger one is not beside this file.";
  });
  image.src = sources.shift();
  return image;
}

function zoomable(className, draw) {
  const button = element("button", className, draw(false));
  button.title = "Enlarge";
  button.addEventListener("click", () => {
    const large = element("div", className, draw(true));
    large.style.cssText = button.style.cssText;
    document.getElementById("zoom-note").textContent = "";
    document.getElementById("zoomed").replaceChildren(large);
    document.getElementById("zoom").showModal();
  });
  return button;
}

function gallery(item, texts) {
  if (!item.images.length && !texts) return null;
  const held = [...item.images.keys()].filter((index) => item.pictures[index] || item.originals[index]);
  const shown = held.map((index) => zoomable("scan", (enlarged) => picture(item, index, enlarged)));
  const missing = item.images.length - held.length;
  const note = missing && element("p", "muted", `${missing} image(s) not in this file: ${item.images.filter((_, index) => !held.includes(index)).slice(0, 3).join(", ")}`);
  return element("div", "gallery", shown, note, texts);
}

// Each reply's marks go on a copy of its own, together with those of the item.
function figures(item, blocks, targets = []) {
  const made = blocks.map((block) => {
    const shared = targets.filter((target) => target.image === block.image);
    const marks = [...shared, block].flatMap((each) => each.marks);
    const screen = zoomable("screen", (enlarged) => [picture(item, block.image, enlarged), ...marks.map(mark)]);
    screen.style.setProperty("--shape", block.size[0] / block.size[1]);
    const title = element("p", "", block.title || shared[0]?.title);
    return element("figure", "", screen, element("figcaption", "", title, caption(block)));
  });
  return made.length ? element("div", "pictures", made) : null;
}

const isOffImage = (at) => at.length === 2 && at.some((fraction) => fraction < 0 || fraction > 1);

function mark({ at, tone }) {
  if (isOffImage(at)) return null;
  const [left, top, right, bottom] = at;
  const made = element("span", `${at.length === 2 ? "point" : "box"} ${tone}`);
  Object.assign(made.style, { left: percent(left), top: percent(top) });
  if (at.length === 4) Object.assign(made.style, { width: percent(right - left), height: percent(bottom - top) });
  return made;
}

function caption({ verdict, tone, marks, texts }) {
  if (!verdict && !marks.length && !texts.length) return [];
  const offImage = marks.some(({ at }) => isOffImage(at)) && " The point lies off the image.";
  return [element("p", "", verdict && element("span", `verdict ${tone}`, verdict), offImage), ...drawn(texts)];
}
