// Filters and opens the cases. The address holds the state, as in #show=failed&q=kill&case=NAME, so that
// it survives Back and a reload. The page reads in full without this script.
const every = (selector, root = document) => [...root.querySelectorAll(selector)];
const [list, search, tagButton, shown, expand, none, lost, rest] =
  ["list", "search", "tag", "shown", "expand", "none", "lost", "rest"].map((id) => document.getElementById(id));
const [bar, find, chips] = [".filters", ".find", ".chips"].map((part) => document.querySelector(part));
const squares = every(".map a");
const named = (address, key) => new URLSearchParams(address.replace(/^#/, "")).get(key) ?? "";
const cases = every("details.case").map((element, index) => ({
  element,
  index,
  name: named(element.id, "case"),
  kinds: element.dataset.kinds.split(","),
  tags: every(".tag", element).map((tag) => named(tag.hash, "tag")),
  square: squares[index],
}));
const state = { show: "", tag: "", q: "", case: "" };
let most = 1000;
let moved = []; // The rows that a search has brought forward, the last first.

// Searching

const ALIKE = ["'‘’‚ʼ′", '"“”„″'];
const [HEAD, BODY] = [".name b, .prompt", ".said"];
const MOST_MARKS = 20; // In one text.
const statesOf = (each) => [...each.kinds, ...every(".verdict > .badge", each.element).map((badge) => badge.textContent)];
const textOf = (selector, element) => every(selector, element).map((part) => part.textContent).join("\n");
const plainly = (text) => text.toLowerCase().replace(/[\s_]+/g, " ");
let states; // The statuses and verdicts of all cases.
let sought = null; // Matches any term of the search.

function patternOf(text) {
  const source = [...text.trim().replace(/\s+/g, " ").normalize()].map((letter) => {
    const [alike, apart] = [ALIKE.find((quotes) => quotes.includes(letter)), letter.normalize("NFD")];
    if (apart !== letter) return `(?:${letter}|${apart})`;
    return alike ? `[${alike}]` : letter === " " ? "\\s+" : letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
  });
  return new RegExp(source.join(""), "iu");
}

// A term is a phrase in quotes, a status or verdict such as "false refusal", or a word. A case must have them all.
function termsOf(query) {
  if (!query.trim()) return [];
  states ??= [...new Set(cases.flatMap(statesOf))];
  const whole = states.map((words) => `${words.replaceAll(" ", "[\\s_]+")}(?!\\S)|`).join("");
  const found = query.matchAll(new RegExp(`["“„«]([^"“”»]*)["“”»]?|${whole}\\S+`, "gi"));
  const terms = [...found].map(([term, quoted]) => (quoted ?? term).trim()).filter(Boolean);
  return terms.map((term) => (states.includes(plainly(term)) && !states.includes(term) ? plainly(term) : term));
}

// How well a case fits, from 0, and where. Its name and prompt count before the rest, and a phrase before its words.
function matchOf(each, phrase, terms, byState) {
  each.texts ??= [textOf(HEAD, each.element), textOf(BODY, each.element), statesOf(each).join("\n")];
  const [head, body, said] = each.texts;
  const all = `${body}\n${head}\n${said}`;
  const tries = [[byState ? said : "", [phrase]], [head, [phrase]], [head, terms], [body, [phrase]], [all, terms]];
  const rank = tries.findIndex(([text, patterns]) => patterns.every((pattern) => pattern.test(text)));
  return rank < 0 ? null : { rank, inHead: tries[rank][0] === head, found: tries[rank][1][0].exec(tries[rank][0]) };
}

// A match in the prompt takes the place of the prompt's opening. One in the rest gets a line of its own.
function showMatch(each, match) {
  if (each.snippet) each.snippet = each.snippet.remove();
  markMatches(each, Boolean(match?.found));
  if (!match?.found || (match.inHead && each.element.querySelector(".name b mark"))) return;
  const { found } = match;
  const [start, end] = [found.index, found.index + found[0].length];
  const mark = Object.assign(document.createElement("mark"), { textContent: found[0] });
  const before = found.input.slice(Math.max(0, start - 30), start).split("\n").pop();
  const after = found.input.slice(end, end + 60).split("\n")[0];
  each.snippet = Object.assign(document.createElement("small"), { className: `snippet${match.inHead ? " asked" : ""}` });
  each.snippet.append(before.length < 30 ? before : `…${before}`, mark, after.length < 60 ? after : `${after}…`);
  each.element.querySelector("summary").append(each.snippet);
}

// In the row's title and, if the case is open, in all that the search reads.
function markMatches(each, wanted) {
  if (each.marked) for (const mark of every(".found", each.element)) mark.replaceWith(...mark.childNodes);
  if (each.marked) each.element.normalize();
  each.marked = wanted;
  const parts = each.element.open ? `${HEAD}, ${BODY}, .badge` : ".name b";
  if (wanted) for (const part of every(parts, each.element)) markText(part);
}

// A match may run across elements, as when it ends in a bold word.
function markText(part) {
  const spans = [];
  for (const found of part.textContent.matchAll(sought)) {
    if (spans.unshift([found.index, found.index + found[0].length]) === MOST_MARKS) break;
  }
  const [walker, nodes] = [document.createTreeWalker(part, NodeFilter.SHOW_TEXT), []];
  for (let at = 0; spans.length && walker.nextNode(); at += walker.currentNode.length) nodes.push([walker.currentNode, at]);
  for (const [node, at] of nodes) {
    for (const [start, end] of spans.filter(([start, end]) => start < at + node.length && end > at)) {
      const [piece, mark] = [node.splitText(Math.max(start - at, 0)), document.createElement("mark")];
      piece.splitText(Math.min(end - Math.max(start, at), piece.length));
      piece.replaceWith(Object.assign(mark, { className: "found", textContent: piece.data }));
    }
  }
}

// The first match in an open case is unfolded, and scrolled to within its box. Returns it.
function reveal(each) {
  markMatches(each, Boolean(each.match?.found));
  const mark = each.element.querySelector(".body .found");
  for (let fold = mark?.closest("details"); fold && fold !== each.element; fold = fold.parentNode.closest("details")) {
    fold.open = true;
  }
  const box = mark?.closest(".response");
  box?.scrollBy(0, mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3);
  return mark;
}

// Filtering

const visible = () => cases.filter(({ element }) => !element.hidden);

// Of very many matches only the first are laid out, and the linked one, so that typing stays quick.
function filter() {
  const terms = termsOf(state.q);
  const patterns = [patternOf(terms.join(" ")), terms.map(patternOf), states?.includes(terms.join(" "))];
  sought = new RegExp([patterns[0], ...patterns[1]].map(({ source }) => source).join("|"), "giu");
  for (const each of cases) {
    const fits = (!state.show || each.kinds.includes(state.show)) && (!state.tag || each.tags.includes(state.tag));
    each.match = fits && (terms.length ? matchOf(each, ...patterns) : { rank: 0 });
    each.square?.classList.toggle("faded", !each.match);
  }
  const found = cases.filter(({ match }) => match).sort((one, other) => one.match.rank - other.match.rank);
  const listed = new Set(found.filter(({ name }, place) => place < most || name === state.case));
  for (const each of cases) {
    if (each.element.hidden === listed.has(each)) each.element.hidden = !listed.has(each);
    showMatch(each, listed.has(each) && each.match);
  }
  arrange([...listed]);
  if (terms.length) [...listed].filter(({ element }) => element.open).slice(0, 5).forEach(reveal);
  for (const button of every("button[data-kind]")) {
    button.setAttribute("aria-pressed", button.dataset.kind === state.show);
  }
  const count = found.length;
  Object.assign(rest, { hidden: listed.size === count, textContent: `Show ${(count - listed.size).toLocaleString("en")} more` });
  Object.assign(tagButton, { hidden: !state.tag, textContent: `${state.tag} ✕` });
  shown.value = `${count.toLocaleString("en")} of ${cases.length.toLocaleString("en")}`;
  [list.hidden, none.hidden] = [!count, count > 0];
  labelExpand();
}

function arrange(listed) {
  for (const { element, index } of moved) list.insertBefore(element, cases[index + 1]?.element ?? null);
  const ahead = listed.filter(({ match }) => match.rank < listed.at(-1).match.rank);
  list.prepend(...every(":scope > .heading", list), ...ahead.map(({ element }) => element));
  moved = ahead.sort((one, other) => other.index - one.index);
}

function labelExpand() {
  expand.textContent = visible().length && visible().every(({ element }) => element.open) ? "Collapse" : "Expand";
}

// The bar stays at the top of the window, and nothing may be left under it. On a phone only its search does.
const barEdge = () => bar.offsetHeight || find.offsetHeight;
const barHeight = () => bar.offsetHeight || find.offsetHeight + chips.offsetHeight;
const bringUp = (element, gap) => scrollBy(0, element.getBoundingClientRect().top - gap);
const firstRow = () => [lost, list, none].find((element) => element && !element.hidden);

function change(changes) {
  Object.assign(state, changes);
  lost.hidden = true;
  filter();
  if (cases.some(({ name, element }) => name === state.case && element.hidden)) state.case = "";
  record();
  const top = firstRow().getBoundingClientRect().top;
  if (top < barEdge() || top > innerHeight - 160) bringUp(firstRow(), barHeight());
}

// The address

function record() {
  const parts = Object.entries(state).filter(([, value]) => value);
  const address = parts.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&");
  history.replaceState({ seen: true }, "", `#${address || "all"}`);
}

function whyLost(name) {
  const leftOut = every("[data-left-out]").find(({ dataset }) => dataset.leftOut.split(" ").some((id) => named(id, "case") === name));
  return leftOut ? `The case “${name}” is not listed. ${leftOut.textContent}` : `This page has no case named “${name}”.`;
}

// The keys go on from there.
function arriveAt(element) {
  (element === list ? list.querySelector(".case:not([hidden]) > summary") : element).focus({ preventScroll: true });
  bringUp(element, barHeight());
}

// `arriving` is false on the way back to a place, where the browser restores the scrolling itself.
function follow(arriving) {
  for (const key in state) state[key] = named(location.hash, key);
  const target = cases.find(({ name }) => name === state.case);
  Object.assign(lost, { hidden: !state.case || Boolean(target), textContent: whyLost(state.case) });
  if (!cases.length) return arriving && Object.values(state).some(Boolean) && arriveAt(lost.hidden ? bar.parentNode : lost);
  filter();
  if (target?.element.hidden) {
    Object.assign(state, { show: "", tag: "", q: "" });
    filter();
    record();
  }
  search.value = state.q;
  if (target) target.element.open = true;
  if (arriving && target) {
    target.element.querySelector("summary").focus({ preventScroll: true });
    bringUp(target.element, barEdge() + 8);
    reveal(target)?.scrollIntoView({ block: "nearest" });
  } else if (arriving && Object.values(state).some(Boolean)) arriveAt(firstRow());
  history.replaceState({ seen: true }, "");
}

async function copy(link) {
  if (location.protocol === "file:") {
    link.nextElementSibling.textContent =
      `This link is local: it works only on this computer. For someone else, send the file, and have them add ${link.hash} to its address.`;
  }
  try {
    await navigator.clipboard.writeText(link.href);
    link.textContent = "Copied";
    setTimeout(() => (link.textContent = "Copy link"), 1500);
  } catch {
    link.textContent = link.href; // The browser gives no clipboard, so the reader copies it.
    getSelection().selectAllChildren(link);
  }
}

function clicked(event) {
  const { target } = event;
  const [link, chooser, row] = ["a", "button[data-kind]", ".case > summary"].map((kind) => target.closest(kind));
  if (link?.hash.includes("=") && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    if (link.matches(".permalink")) return copy(link);
    if (link.hash !== location.hash) history.pushState(null, "", link.hash);
    follow(true);
  } else if (chooser) change({ show: chooser.dataset.kind });
  else if (target === tagButton) change({ tag: "" });
  else if (target === rest) {
    most = Infinity;
    filter();
  } else if (target === expand) {
    const open = expand.textContent === "Expand";
    for (const { element } of visible()) element.open = open;
    change(open ? {} : { case: "" });
  } else if (row) {
    const name = named(row.parentNode.id, "case");
    state.case = !row.parentNode.open ? name : state.case === name ? "" : state.case;
    record();
    const opened = !row.parentNode.open && state.q && cases.find((each) => each.name === name);
    setTimeout(() => opened && reveal(opened)?.scrollIntoView({ block: "nearest" }));
    setTimeout(labelExpand);
  }
}

bar.hidden = !cases.length;
list?.classList.remove("long");
search.addEventListener("input", () => change({ q: search.value }));
document.addEventListener("click", clicked);
list?.addEventListener("focusin", ({ target }) => {
  const covered = target.getBoundingClientRect().top < barEdge() + 4;
  if (covered && target.matches(":focus-visible")) bringUp(target, barEdge() + 4);
});
addEventListener("popstate", () => {
  const arriving = !history.state;
  follow(arriving);
  if (arriving) setTimeout(follow, 0, true); // The browser's own jump to the case comes after this event.
});
follow(!history.state || location.hash.includes("case="));
