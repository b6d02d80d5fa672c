// A stand-in for the part of Obsidian that the plugin uses, after its type declarations.
// Where they are silent it takes the harder case: a modal focuses its first control when it
// opens, and gives the focus back to nobody when it closes.

window.launch = async ({ source, data, device }) => {
  const make = (tag, { cls, text, attr = {}, ...rest } = {}) => {
    const el = document.createElement(tag);
    if (cls) el.className = cls;
    if (text) el.textContent = text;
    for (const [name, value] of Object.entries({ ...rest, ...attr })) {
      if (value !== null) el.setAttribute(name, value);
    }
    return el;
  };
  Object.defineProperty(Node.prototype, "win", { get: () => window });
  Object.assign(Node.prototype, {
    createEl(tag, info) { return this.appendChild(make(tag, info)); },
    createDiv(info) { return this.createEl("div", info); },
    createSpan(info) { return this.createEl("span", info); },
    empty() { this.replaceChildren(); },
    setText(text) { this.textContent = text; },
    addClass(name) { this.classList.add(name); },
    toggleClass(name, on) { this.classList.toggle(name, on); },
    findAll(selector) { return [...this.querySelectorAll(selector)]; },
  });
  Object.assign(window, {
    activeDocument: document,
    createDiv: (info) => make("div", info),
    createFragment(fill) {
      const fragment = document.createDocumentFragment();
      fill(fragment);
      return fragment;
    },
  });

  document.body.createEl("textarea", { cls: "note" });
  const statusBar = document.body.createDiv({ cls: "status-bar" });
  const notices = document.body.createDiv({ cls: "notice-container" });
  const commands = {};
  const sent = [];

  class Modal {
    constructor(app) {
      this.app = app;
      this.containerEl = make("div", { cls: "modal-container" });
      this.containerEl.createDiv({ cls: "modal-bg" }).onclick = () => this.close();
      this.modalEl = this.containerEl.createDiv({ cls: "modal" });
      this.titleEl = this.modalEl.createDiv({ cls: "modal-title" });
      this.contentEl = this.modalEl.createDiv({ cls: "modal-content" });
    }
    #escape = (event) => event.key === "Escape" && this.close();
    setTitle(title) { this.titleEl.setText(title); }
    onOpen() {}
    onClose() {}
    open() {
      document.body.append(this.containerEl);
      window.addEventListener("keydown", this.#escape, true);
      this.onOpen();
      this.modalEl.querySelector("input, textarea, select, button")?.focus();
    }
    close() {
      window.removeEventListener("keydown", this.#escape, true);
      this.containerEl.remove();
      this.onClose();
    }
  }

  class Notice {
    constructor(message, duration = 5000) {
      this.containerEl = notices.createDiv({ cls: "notice" });
      this.messageEl = this.containerEl.createDiv();
      this.containerEl.onclick = () => this.hide();
      this.setMessage(message);
      if (duration) setTimeout(() => this.hide(), duration);
    }
    setMessage(message) { this.messageEl.replaceChildren(message); }
    hide() { this.containerEl.remove(); }
  }

  class Plugin {
    #undo = [];
    constructor(app) { this.app = app; }
    async loadData() { return data; }
    addCommand({ name, callback }) { commands[name] = callback; }
    addRibbonIcon() {}
    registerEvent() {}
    addStatusBarItem() {
      const item = statusBar.createDiv({ cls: "status-bar-item" });
      this.#undo.push(() => item.remove());
      return item;
    }
    registerDomEvent(target, ...listener) {
      target.addEventListener(...listener);
      this.#undo.push(() => target.removeEventListener(...listener));
    }
    unload() {
      for (const undo of this.#undo) undo();
      this.onunload();
    }
  }

  async function requestUrl({ url, method, contentType, headers, body, throw: throws = true }) {
    const request = { url, token: headers?.Authorization, params: JSON.parse(body), done: false };
    sent.push(request);
    if (window.stalled) await new Promise(() => {});
    if (new URL(url).origin !== location.origin) throw new Error("net::ERR_CONNECTION_REFUSED");
    headers = { ...headers, "Content-Type": contentType };
    const response = await fetch(url, { method, headers, body, credentials: "omit" });
    const text = await response.text();
    request.done = true;
    if (throws && response.status >= 400) throw new Error(`Request failed, ${response.status}`);
    return { status: response.status, text, get json() { return JSON.parse(text); } };
  }

  const app = {
    vault: { getName: () => "Notes" },
    workspace: { on() {}, onLayoutReady: (work) => work() },
    loadLocalStorage: (key) => device.local[key] ?? null,
    saveLocalStorage: (key, value) => (device.local[key] = value),
    secretStorage: {
      getSecret: (id) => device.secrets[id] ?? null,
      setSecret(id, secret) {
        if (!/^[a-z0-9-]+$/.test(id)) throw new Error("Invalid secret id");
        device.secrets[id] = secret;
      },
    },
  };

  // There is no saveData and no MarkdownRenderer here: the plugin must use neither.
  const api = { Modal, Notice, Plugin, Platform: { isMobile: false }, requestUrl };
  const module = {};
  new Function("require", "module", source)((name) => ({ obsidian: api })[name], module);
  const plugin = new module.exports(app);
  window.obsidian = { plugin, commands, sent, device };
  await plugin.onload();
};
