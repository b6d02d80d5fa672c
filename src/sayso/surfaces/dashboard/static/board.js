// The cards on the page. New ones join at the end, and ended ones say how, then leave.

import { announce, toast } from "./alerts.js";
import { takeAnswers } from "./answering.js";
import { tellTimes } from "./clock.js";
import { markup, root } from "./hub.js";
import { onNews, pull } from "./news.js";
import { drafts, hovered, steadily, touching } from "./steady.js";

const LINGER_MS = 3500;
const RECEIPT_LINGER_MS = 8000;
const LOOK_AGAIN_MS = 300;

const board = document.getElementById("board");
const earlier = document.getElementById("earlier");
const single = !earlier;
const atOnce = Number(board?.dataset.atOnce ?? 1);
const departures = new WeakMap();
const cards = () => [...board.children];
const isOpen = (card) => card.dataset.status === "pending";
const onBoard = (id) => board.children.namedItem(id);
let known = new Set();
let moreWanted = 0;

async function fetchCards(ids, whole = false) {
  const fetched = [];
  for (let start = 0; start < ids.length; start += atOnce) {
    const query = ids.slice(start, start + atOnce).map((id) => `id=${id}`);
    const part = await markup(`${root}/parts/cards?${query.join("&")}${whole ? "&whole" : ""}`);
    tellTimes(part);
    fetched.push(...part.children);
  }
  return fetched;
}

async function sync({ events, open, missed }) {
  const touched = new Set(events.filter(({ type }) => type !== "created").map(({ id }) => id));
  const stillOpen = new Set(open);
  const ended = (card) => !single && isOpen(card) && !stillOpen.has(card.id);
  const stale = cards().filter((card) => missed || touched.has(card.id) || ended(card));
  const more = moreWanted;
  const wanted = single ? [] : toShow(open, more);
  const fetched = await fetchCards([...stale.map(({ id }) => id), ...wanted]);
  if (fetched.length) {
    const [place, rest] = [new Map(open?.map((id, n) => [id, n])), cards()];
    steadily(() => {
      for (const fresh of fetched) {
        if (onBoard(fresh.id)) update(onBoard(fresh.id), fresh);
        else if (!single && isOpen(fresh)) {
          board.insertBefore(fresh, rest.find(({ id }) => place.get(id) > place.get(fresh.id)) ?? null);
        }
      }
    });
  }
  if (single) return;
  known = stillOpen;
  moreWanted -= more;
  const shown = new Set(cards().map(({ id }) => id));
  const left = open.filter((id) => !shown.has(id)).length;
  earlier.textContent = `Show ${Math.min(left, atOnce)} more${left > atOnce ? ` of ${left}` : ""}`;
  if (earlier.hidden !== !left) steadily(() => (earlier.hidden = !left));
}

// What is new, what was asked for, and enough to keep the page from running dry.
function toShow(open, more) {
  const shown = new Set(cards().map(({ id }) => id));
  const waiting = open.filter((id) => !shown.has(id));
  const newest = open.findLastIndex((id) => shown.has(id) || known.has(id));
  const arrived = open.length - 1 - newest;
  const dry = waiting.length === open.length;
  const count = more + (dry ? atOnce : Math.min(arrived, atOnce));
  return count ? waiting.slice(-count) : [];
}

function update(card, fresh) {
  card.querySelector(".deliveries").replaceWith(fresh.querySelector(".deliveries"));
  const outcome = fresh.querySelector(".outcome");
  if (!outcome) return; // It is still open, and keeps whatever has been typed.
  const old = card.querySelector(".answer, .outcome");
  const unsent = old.ariaBusy ? [] : drafts(old);
  for (const { value } of unsent) {
    const kept = { className: "said unsent", textContent: `Not sent: ${value}` };
    old.append(Object.assign(document.createElement("p"), kept));
  }
  outcome.append(...old.querySelectorAll(".unsent"));
  if (!single) outcome.style.minHeight = `${old.getBoundingClientRect().height}px`;
  if (old.contains(document.activeElement)) card.focus({ preventScroll: true });
  if (isOpen(card)) announce(outcome.querySelector(".state").textContent);
  old.replaceWith(outcome);
  card.dataset.status = fresh.dataset.status;
  if (single) return;
  if (outcome.querySelector(".unsent")) {
    const dismiss = { type: "button", className: "small", textContent: "Dismiss" };
    outcome.appendChild(Object.assign(document.createElement("button"), dismiss)).onclick = () =>
      remove(card);
  } else {
    leaveLater(card, outcome.querySelector(".receipt") ? RECEIPT_LINGER_MS : LINGER_MS);
  }
}

function leaveLater(card, wait) {
  clearTimeout(departures.get(card));
  const leave = () => (inUseBelow(card) ? leaveLater(card, LOOK_AGAIN_MS) : remove(card));
  departures.set(card, setTimeout(leave, wait));
}

function inUseBelow(card) {
  const typing = board.querySelector(":is(input, select, textarea):focus");
  const below = (other) => other && card.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;
  return touching() || below(typing) || below(hovered(board, ".card[data-status=pending]"));
}

function remove(card) {
  if (card.contains(document.activeElement)) {
    const heir = card.nextElementSibling ?? card.previousElementSibling;
    (heir ?? document.getElementById("main")).focus({ preventScroll: true });
  }
  steadily(() => card.remove());
}

async function expand(card) {
  const [whole] = await fetchCards([card.id], true);
  const [old, fresh] = [card, whole].map((each) => each.querySelector(".answer"));
  card.focus({ preventScroll: true });
  // Its approvals were withheld until now. Any other card keeps its controls as they are.
  const withheld = old && fresh && card.querySelector(".cut");
  card.querySelector(".content").replaceWith(whole.querySelector(".content"));
  if (!withheld) return;
  fresh.querySelector("[data-note]").replaceWith(old.querySelector("[data-note]"));
  steadily(() => old.replaceWith(fresh));
}

// These keys only move. No single key answers anything.
function step(event) {
  const by = { j: 1, k: -1 }[event.key];
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (!by || modified || event.target.matches("input, select, textarea")) return;
  const at = cards().indexOf(event.target.closest(".card"));
  const next = cards()[at < 0 ? 0 : at + by];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

export function runBoard() {
  takeAnswers(board);
  onNews(sync);
  document.addEventListener("keydown", step);
  board.addEventListener("click", ({ target }) => {
    if (target.matches("[data-expand]")) expand(target.closest(".card")).catch((e) => toast(e.message));
  });
  earlier?.addEventListener("click", () => {
    moreWanted = atOnce; // With a thousand forms on a page, Chromium stalls for seconds.
    pull();
  });
  if (/^#req_\w{8}$/.test(location.hash) && !onBoard(location.hash.slice(1))) {
    location.replace(`${root}/cards/${location.hash.slice(1)}`);
  }
}
