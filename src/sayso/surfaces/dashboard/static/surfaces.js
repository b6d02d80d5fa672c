// The Surfaces page: linking a surface, and the rules of attention.

import { toast } from "./alerts.js";
import { submitting } from "./forms.js";
import { call, markup, request, root } from "./hub.js";
import { redraw } from "./regions.js";

const RETRY_MS = 2000;
const BACKSTOP_MS = 30_000;
const NOT_TO_COPY = ["surface", "link_id", "state", "label", "created_at", "expires_at", "next_step", "url"];
const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const inWords = (name) => name.replaceAll("_", " ").replace(/\burl\b/, "URL").replace(/^./, (first) => first.toUpperCase());

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (!("json" in field.dataset)) return field.value.trim();
  try {
    return JSON.parse(field.value);
  } catch {
    throw new Error(`${inWords(field.name)} must be JSON, such as ["one", "two"].`);
  }
}

async function link(form) {
  const filled = [...form.elements].filter((field) => field.name && field.value.trim());
  const given = Object.fromEntries(filled.map((field) => [field.name, valueOf(field)]));
  const linked = await call("surface_link", { ...given, surface: form.dataset.links });
  const answers = "answers" in form.dataset;
  const setup = await setupOf(linked, answers);
  const panel = document.getElementById(form.dataset.links);
  form.reset();
  panel.querySelector(".setup")?.remove();
  panel.append(setup);
  setup.focus();
  // A link that is still pending offers its own test once it is opened.
  if (answers && linked.state === "active") await call("surface_test", { link_id: linked.link_id });
  if (answers || linked.state === "pending") follow(setup, linked, answers);
  await redraw("[data-region]");
}

async function setupOf(linked, answers) {
  const setup = copyOf("setup");
  const [qr, opener] = [setup.querySelector("[data-qr]"), setup.querySelector("a")];
  setup.querySelector("[data-step=first]").textContent = linked.next_step ?? "It is linked. Send it a test, to be sure.";
  if (!answers) setup.querySelectorAll("[data-step=press]").forEach((step) => step.remove());
  qr.hidden = opener.hidden = !linked.url;
  if (linked.url) {
    opener.href = linked.url;
    qr.append(await markup(`${root}/qr`, { method: "POST", body: linked.url }));
  }
  for (const [name, value] of Object.entries(linked)) {
    if (NOT_TO_COPY.includes(name)) continue;
    const entry = copyOf("shown-once");
    entry.querySelector("dt").textContent = inWords(name);
    entry.querySelector("code").textContent = value;
    setup.querySelector(".once").append(entry);
  }
  setup.querySelector("footer button").onclick = () => {
    const panel = setup.parentElement;
    setup.remove();
    panel.querySelector(".adding :is(summary, button)")?.focus();
  };
  setup.classList.toggle("opens", linked.state === "pending");
  showStage(setup, linked.state === "pending" ? "pending" : "linked");
  return setup;
}

function showStage(setup, stage) {
  const hadFocus = setup.contains(document.activeElement);
  setup.dataset.stage = stage;
  for (const part of setup.querySelectorAll("[data-while]")) {
    part.hidden = !part.dataset.while.split(" ").includes(stage);
  }
  if (hadFocus && !document.activeElement.checkVisibility()) setup.focus();
}

async function follow(setup, { surface, link_id, created_at }, answers) {
  const awaited = answers ? ["pending", "linked"] : ["pending"];
  while (setup.isConnected && awaited.includes(setup.dataset.stage)) {
    const query = new URLSearchParams({ surface, link_id, created_at, seen: setup.dataset.stage });
    try {
      const progress = await (await request(`${root}/surfaces/progress?${query}`)).json();
      link_id = progress.link_id;
      if (progress.stage === setup.dataset.stage) continue;
      await redraw("[data-region]");
      showStage(setup, progress.stage);
    } catch {
      // The banners tell of a hub that is away.
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

async function saveAttention(form) {
  const { quiet, start, end, prompt_delay_seconds, request_delay_seconds } = form.elements;
  if (quiet.checked && (!start.value || !end.value || start.value === end.value)) {
    throw new Error("Quiet hours need a start and an end, and the two must differ.");
  }
  const floors = [...form.querySelectorAll("[data-floor]")];
  await call("attention_set", {
    quiet_hours: quiet.checked && { start: start.value, end: end.value },
    min_priority: Object.fromEntries(floors.map(({ dataset, value }) => [dataset.floor, value])),
    prompt_delay_seconds: prompt_delay_seconds.value,
    request_delay_seconds: request_delay_seconds.value,
  });
  toast("Saved.");
  await redraw("[data-live]");
}

submitting("[data-links]", link);
submitting(".attention", saveAttention);
// Deliveries are news, and redraw the page. That a surface has gone deaf is not.
const lookAgain = () => document.hidden || redraw("[data-live]", { patient: true }).catch(() => {});
setInterval(lookAgain, BACKSTOP_MS);
