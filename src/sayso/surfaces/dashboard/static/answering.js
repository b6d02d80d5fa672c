// From the controls in parts/controls.html to a call of request_respond.

import { toast } from "./alerts.js";
import { call, showError } from "./hub.js";
import { pull } from "./news.js";

const ticked = (within) =>
  [...within.querySelectorAll("[data-value]:checked")].map((box) => JSON.parse(box.dataset.value));

// A field that was left empty gives undefined, which JSON leaves out.
function fieldValue(field) {
  const { kind } = field.dataset;
  const values = ticked(field);
  if (kind === "boolean") return values.length > 0;
  if (kind === "choices") return values.length || "required" in field.dataset ? values : undefined;
  const text = field.querySelector("input, select").value;
  if (text === "") return undefined;
  if (kind === "integer" && Math.abs(text) > Number.MAX_SAFE_INTEGER) {
    throw new Error(`${text} is too large for a browser to send exactly.`);
  }
  return kind === "string" ? text : kind === "choice" ? JSON.parse(text) : Number(text);
}

const VALUES = {
  choices(form) {
    if (!ticked(form).length) throw new Error("Choose at least one.");
    return ticked(form);
  },
  freeform: (form) => form.querySelector("[data-text]").value,
  range: (form) => form.querySelector("[type=number]").value,
  custom: (form) =>
    Object.fromEntries(
      [...form.querySelectorAll("[data-name]")].map((field) => [
        JSON.parse(field.dataset.name),
        fieldValue(field),
      ]),
    ),
};

async function respond(form, button, answer) {
  if (form.ariaBusy || button.ariaDisabled) return;
  const card = form.closest(".card");
  form.ariaBusy = "true";
  showError(form, null);
  try {
    const note = form.querySelector("[data-note]").value;
    await call("request_respond", { ...answer(), note, notification_id: card.id });
  } catch (error) {
    form.ariaBusy = null;
    if (error.reason === "already_settled") toast(error.message);
    else showError(form, error);
  }
  pull();
}

// The button always says what it would cover, as the fields above it stand.
function tailor(panel) {
  const [length] = panel.querySelector("select").selectedOptions;
  const wide = panel.querySelector("[type=checkbox]")?.checked;
  const prefix = wide ? panel.querySelector("[type=text]").value.trim() : undefined;
  const covers = !wide
    ? panel.dataset.covers
    : panel.dataset.widens === "folder"
      ? `Covers edits to any file under “${prefix}”`
      : `Covers commands that start with “${prefix}”, with all else as shown`;
  const button = panel.querySelector("[data-tailored]");
  button.dataset.answer = JSON.stringify({ ...JSON.parse(length.value), prefix });
  button.disabled = prefix === "";
  button.querySelector("span").textContent = `Allow ${length.text}`;
  button.querySelector("small").textContent = `${covers}, ${length.text}`;
}

export function takeAnswers(board) {
  board.addEventListener("click", ({ target }) => {
    const button = target.closest(".answer button");
    if (button?.dataset.answer) {
      respond(button.form, button, () => JSON.parse(button.dataset.answer));
    } else if (button?.matches("[data-add-note]")) {
      const note = button.form.querySelector("[data-note]");
      note.hidden = false;
      note.focus();
      button.hidden = true;
    }
  });

  board.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = event.target;
    // Enter in a field submits any form, but only one with a Send button has a value to send.
    const send = form.querySelector(".send");
    if (send) respond(form, send, () => ({ value: VALUES[form.dataset.type](form) }));
  });

  board.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.target.form?.querySelector(".send")?.click();
  });

  board.addEventListener("input", ({ target }) => {
    const panel = target.closest(".tailor");
    if (panel && target.type === "text") panel.querySelector("[type=checkbox]").checked = true;
    if (panel) tailor(panel);
    for (const twin of target.closest(".range")?.querySelectorAll("input") ?? []) {
      if (twin !== target) twin.value = target.value;
    }
  });

  board.addEventListener("toggle", ({ target }) => tailor(target), true);
}
