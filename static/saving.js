// Keeps a coder's answers in this browser until the server has acknowledged them.
//
// Each change is stored as a draft under the form's address, and a submission stays stored, marked
// as sent, until it is acknowledged. The server ignores a repeat, so sending again is always safe.
// No narrative is ever stored here.
(() => {
  const WATCH_MS = 4000;
  const RETRY_MS = 2000;
  const TIMEOUT_MS = 20000;
  const LONGEST_PAUSE_MS = 120000;
  const DRAFTS_KEPT_MS = 7 * 24 * 3600 * 1000;
  const status = document.getElementById("save-state");
  const holder = document.getElementById("sheet");
  const signIn = document.getElementById("sign-in-again");
  const prefix = `answers:${status.dataset.coder}:`;
  const form = () => holder.querySelector("[data-sheet]");
  const address = () => form()?.getAttribute("action");
  const stored = (url) => JSON.parse(localStorage.getItem(prefix + url));
  const forget = (url) => localStorage.removeItem(prefix + url);
  const urls = () => Object.keys(localStorage).filter((k) => k.startsWith(prefix)).map((k) => k.slice(prefix.length));
  const unsent = () => urls().filter((url) => stored(url).sent);
  const waitingAction = () => (stored(address())?.sent ? stored(address()).values.action : undefined);
  let spent = 0;
  let lastActive = Date.now();
  let sending = false;
  // Whether this tab's form holds a submission that awaits its acknowledgement. Tabs share the store.
  let submitted = false;

  function say(state, text) {
    status.dataset.state = state;
    if (status.textContent !== text) status.textContent = text;
    signIn.hidden = state !== "signed-out";
  }

  function sayIdle() {
    const notice = holder.querySelector("[data-notice]") ? "Done. " : "";
    if (unsent().length) say("failed", "Not saved yet. Your answers are kept here and will be sent again.");
    else if (form() && stored(address())) say("draft", "Not submitted yet. Your answers are kept here.");
    else say("saved", `${notice}All work is saved`);
  }

  // Time counts while the tab is in view, and a long pause counts as two minutes.
  function tick(counted = !document.hidden) {
    if (counted) spent += Math.min(Date.now() - lastActive, LONGEST_PAUSE_MS);
    lastActive = Date.now();
  }

  function keep(action) {
    tick();
    const { csrfmiddlewaretoken, ...values } = Object.fromEntries(new FormData(form()));
    Object.assign(values, { action: action ?? "submit", seconds: spent / 1000 });
    localStorage.setItem(prefix + address(), JSON.stringify({ values, sent: Boolean(action), at: Date.now() }));
    submitted = Boolean(action);
  }

  function shown() {
    const draft = form() && stored(address());
    const current = draft && draft.values.revision === form().elements.revision.value;
    spent = current ? draft.values.seconds * 1000 : 0;
    submitted = Boolean(current && draft.sent);
    tick(false);
    for (const field of current ? form().querySelectorAll("[type=radio], textarea") : []) {
      if (field.type === "radio") field.checked = draft.values[field.name] === field.value;
      else if ((field.value = draft.values.note)) field.parentElement.open = true;
    }
    if (draft && !current && !draft.sent) forget(address());
    document.dispatchEvent(new Event("sheet:shown"));
    sayIdle();
  }

  async function send(url) {
    const entry = stored(url);
    const response = await fetch(url, {
      method: "POST",
      body: new URLSearchParams(entry.values),
      // The cookie, not the page's token: signing in again in another tab replaces it.
      headers: { "HX-Request": "true", "X-CSRFToken": document.cookie.match(/csrftoken=(\w+)/)?.[1] },
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) {
      return say("signed-out", "Not saved: you are signed out. Your answers are kept here.");
    }
    const body = await response.text();
    if (response.status === 400 || response.status === 404) {
      localStorage.setItem(prefix + url, JSON.stringify({ ...entry, sent: false }));
      if (url === address()) submitted = false;
      return say("failed", `Not saved. ${response.status === 400 ? body : "That narrative is no longer yours."}`);
    }
    // A proxy's or a captive portal's page is no acknowledgement.
    if (!response.ok || !body.includes("desk-head")) return sayIdle();
    if (stored(url)?.at === entry.at) forget(url);
    if (url !== address() || stored(url)) return sayIdle();
    submitted = false;
    await htmx.swap({ sourceElement: holder, target: holder, text: body });
  }

  async function showQueue() {
    submitted = false;
    await htmx.ajax("GET", signIn.href, { source: holder });
  }

  async function flush() {
    if (sending) return;
    sending = true;
    for (const url of unsent()) await send(url).catch(sayIdle);
    sending = false;
    // Another tab has sent it.
    if (submitted && !stored(address())) await showQueue();
  }

  function submit(action) {
    if (!form()) return;
    // A skip must not displace answers that are waiting to be sent, and nothing displaces a flag.
    const waiting = waitingAction();
    if (!waiting || (waiting !== "flag" && action !== "skip")) keep(action);
    submitted = true;
    say("saving", "Saving…");
    flush();
  }

  async function watch() {
    const url = address();
    if (!url || document.hidden || unsent().length) return;
    const response = await fetch(`${url}readable/`, { redirect: "manual" }).catch(() => null);
    if (response?.status === 410 && url === address()) {
      holder.replaceChildren();
      await showQueue();
      say("saved", "That narrative was withdrawn. All other work is saved.");
    }
  }

  holder.addEventListener("input", () => {
    // A change to answers that are waiting to be sent is sent with them, unless they are another tab's.
    if (submitted || !waitingAction()) keep(waitingAction());
    sayIdle();
  });
  holder.addEventListener("submit", (event) => {
    if (event.target !== form()) return;
    event.preventDefault();
    submit("submit");
  });
  document.addEventListener("click", ({ target }) => {
    const action = target.closest("[data-action]")?.dataset.action;
    if (action) submit(action);
  });
  holder.addEventListener("htmx:after:swap", shown);
  holder.addEventListener("htmx:error", () => say("failed", "No connection. Your answers are kept here."));
  holder.addEventListener("htmx:before:swap", (event) => {
    const { text, request } = event.detail.ctx;
    if (text.includes("desk-head")) return;
    event.preventDefault();
    location.assign(request.action);
  });
  document.addEventListener("visibilitychange", () => tick(document.hidden));
  for (const name of ["keydown", "pointerdown", "wheel"]) addEventListener(name, () => tick(), { passive: true });
  addEventListener("online", flush);
  setInterval(flush, RETRY_MS);
  setInterval(watch, WATCH_MS);

  for (const url of urls()) if (!stored(url).sent && stored(url).at < Date.now() - DRAFTS_KEPT_MS) forget(url);
  shown();
  flush();
})();
