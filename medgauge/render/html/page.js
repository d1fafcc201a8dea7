// What the page has apart from its items: the navigation, the zoom, and the files for a paper.
"use strict";

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);

function moveTo(section) {
  section.scrollIntoView();
  section.focus({ preventScroll: true });
}

// A link to a part of the page leaves the address alone, since that holds the view of the items.
const places = [...document.querySelectorAll("nav a")];
for (const link of document.querySelectorAll("a.place")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const target = byId(link.hash.slice(1));
    if (target.tagName === "DETAILS") target.open = true;
    moveTo(target);
  });
}

function markPlace() {
  const shown = places.filter((link) => !byId(link.hash.slice(1)).hidden);
  const atTheEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
  const passed = shown.filter((link) => byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3);
  const current = (atTheEnd ? shown : passed).at(-1) ?? shown[0];
  for (const link of places) link.ariaCurrent = link === current ? "location" : null;
}

// A table that is wider than the screen says so, and takes the arrow keys.
function markWideTables() {
  for (const box of document.querySelectorAll(".scroll")) {
    const isWide = box.scrollWidth > box.clientWidth + 1;
    box.classList.toggle("wide", isWide);
    box.tabIndex = isWide ? 0 : -1;
  }
}

for (const button of document.querySelectorAll("#paper button")) {
  const name = button.closest("li").dataset.name;
  button.addEventListener("click", async () => {
    const text = DATA.files[name];
    if (button.value === "download") {
      const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
      return Object.assign(document.createElement("a"), { href, download: name }).click();
    }
    try {
      await navigator.clipboard.writeText(text);
      byId("copied").textContent = `${name} is copied.`;
    } catch {
      byId("copied").textContent = `The browser does not allow copying here. Download ${name} instead.`;
    }
  });
}

byId("zoom").addEventListener("click", () => byId("zoom").close());
addEventListener("scroll", markPlace, { passive: true });
addEventListener("resize", markWideTables);
addEventListener("toggle", markWideTables, true);
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll(".fold")) fold.open = true;
});
document.body.classList.add("scripted");
markPlace();
