// Parts of a page that are drawn again from the hub: [data-region] after an action, and
// [data-live] on news too. The attribute's value is where to fetch it, if not from this page.

import { tellTimes } from "./clock.js";
import { markup } from "./hub.js";
import { drafts, hovered, steadily, touching } from "./steady.js";

const LOOK_AGAIN_MS = 500;
const FOCUSABLE = "a, button, input, select, textarea";
const drawnFrom = new WeakMap();
let latest = 0;
let postponed;

const typingIn = (region) => region.querySelector(":is(input, select, textarea):focus");
const aimingAt = (region) => touching() || hovered(region, "a, button");

export async function redraw(selector, { patient = false } = {}) {
  clearTimeout(postponed);
  const turn = ++latest;
  const source = (region) => region.dataset.region || location.href;
  const sources = new Set([...document.querySelectorAll(selector)].map(source));
  const pages = await Promise.all([...sources].map((url) => markup(url)));
  const apply = () => {
    if (turn !== latest) return;
    const regions = [...document.querySelectorAll(selector)];
    // All wait together, so that "Mark all read" never covers more than the list shows.
    if (patient && regions.some((region) => typingIn(region) || aimingAt(region))) {
      postponed = setTimeout(apply, LOOK_AGAIN_MS);
      return;
    }
    for (const region of regions) {
      const fresh = pages.map((page) => page.getElementById(region.id)).find(Boolean);
      if (fresh && fresh.outerHTML !== drawnFrom.get(region)) replace(region, fresh);
    }
  };
  apply();
}

function replace(region, fresh) {
  drawnFrom.set(fresh, fresh.outerHTML);
  tellTimes(fresh);
  const twin = (field) =>
    [...fresh.querySelectorAll("form")]
      .find((form) => form.dataset.params === field.form?.dataset.params)
      ?.elements.namedItem(field.name);
  const chosen = [...region.querySelectorAll("select")].filter((select) => select.value);
  for (const field of [...drafts(region), ...chosen]) {
    if (twin(field)) twin(field).value = field.value;
  }
  const focused = region.contains(document.activeElement) && document.activeElement;
  const same = (other) => other.outerHTML === focused.outerHTML;
  steadily(() => region.replaceWith(fresh));
  if (!focused) return;
  // Never a neighbouring button, which a repeated key would press.
  const heir = twin(focused) ?? [...fresh.querySelectorAll(FOCUSABLE)].find(same);
  if (!heir) fresh.tabIndex = -1;
  (heir ?? fresh).focus({ preventScroll: true });
}
