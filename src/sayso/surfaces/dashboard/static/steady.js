// Changing the page without moving what a person is about to press.

const SETTLING_MS = 500;
const TOUCH_MS = 1500;
const mouse = matchMedia("(hover: hover)");
const timers = new WeakMap();
let touchedAt = -Infinity;

for (const type of ["touchstart", "touchmove"]) {
  document.addEventListener(type, () => (touchedAt = performance.now()), { passive: true });
}

export const touching = () => performance.now() - touchedAt < TOUCH_MS;

// On a touch screen, :hover sticks to whatever was tapped last.
export const hovered = (within, selector) =>
  mouse.matches ? within.querySelector(`:is(${selector}):hover`) : null;

export function inView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight - 80;
}

export function drafts(within) {
  const fields = within.querySelectorAll("textarea, input[type=text], input:not([type])");
  return [...fields].filter((field) => field.value !== field.defaultValue);
}

// For a moment after a card appears or moves, a press on it was meant for something else.
function disarm(card) {
  const buttons = card.querySelectorAll(".answer button");
  for (const button of buttons) button.ariaDisabled = "true";
  clearTimeout(timers.get(card));
  const arm = () => buttons.forEach((button) => (button.ariaDisabled = null));
  timers.set(card, setTimeout(arm, SETTLING_MS));
}

const top = (element) => element.getBoundingClientRect().top;
const forms = () => [...document.querySelectorAll(".card .answer")];

export function steadily(change) {
  const anchor =
    hovered(document, "main button, main label") ??
    document.activeElement.closest(".answer") ??
    hovered(document, ".card");
  const anchoredAt = anchor && top(anchor);
  const before = new Map(forms().map((form) => [form, top(form)]));
  change();
  if (anchor?.isConnected && !anchor.hidden) scrollBy(0, top(anchor) - anchoredAt);
  const moved = forms().filter((form) => !(Math.abs(top(form) - before.get(form)) < 1));
  for (const form of moved.filter(inView)) disarm(form.closest(".card"));
}
