import { KEY, post, root, showError } from "./hub.js";

const form = document.getElementById("signin");

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  try {
    // A browser that cannot keep the key must fail before the link is spent.
    localStorage[KEY] ??= "";
    localStorage[KEY] = (await post("/signin", { code: form.dataset.code })).key;
    location.replace(`${root}/`);
  } catch (error) {
    showError(document, error);
    form.hidden = error.reason === "unauthenticated" || error.reason === "not_found";
    document.getElementById("ways-in").hidden = !form.hidden;
    button.disabled = false;
  }
});

// Without a click, a stranger's link must not swap this browser into the stranger's account.
if (form && location.hash === "#now" && !("already" in form.dataset)) form.requestSubmit();
