// The keyboard for any form marked data-sheet: the coder's screen, practice and rulings.
(() => {
  const LETTERS = { y: "yes", n: "no", u: "unclear" };
  const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
  const sheet = () => document.querySelector("[data-sheet]");
  const questions = () => [...(sheet()?.querySelectorAll(".question:not([hidden])") ?? [])];
  const unanswered = (question) => !question.querySelector(":checked");
  const current = () => sheet()?.querySelector(".question.current");
  const shortcutsOn = () => localStorage.getItem("shortcuts") !== "off";

  function mark(question) {
    current()?.classList.remove("current");
    question?.classList.add("current");
  }

  function moveTo(question) {
    const target = question ?? sheet()?.querySelector("button.primary");
    mark(question);
    target?.focus({ preventScroll: true });
    question?.scrollIntoView({ block: "nearest" });
  }

  function openDetails() {
    for (const detail of sheet()?.querySelectorAll("[data-gate]") ?? []) {
      detail.hidden = detail.disabled = sheet().elements[detail.dataset.gate].value !== "yes";
    }
  }

  function begin() {
    openDetails();
    scrollTo(0, 0);
    const first = questions().find(unanswered) ?? questions()[0];
    if (first) moveTo(first);
    else document.querySelector(".desk .empty")?.focus();
  }

  function answer(question, key) {
    const inputs = [...question.querySelectorAll("input")];
    const input = /^[1-9]$/.test(key) ? inputs[key - 1] : inputs.find((i) => i.value === LETTERS[key]);
    if (!input) return false;
    input.click();
    const all = questions();
    moveTo(all[all.indexOf(question) + 1] ?? all.find(unanswered));
    return true;
  }

  function step(by) {
    const all = questions();
    const at = current() ? all.indexOf(current()) : all.length;
    moveTo(all[Math.max(at + by, 0)]);
  }

  function act({ key, target, shiftKey }) {
    const typing = target.matches("textarea");
    if (key === "Enter" && sheet() && !shiftKey && !target.matches("a, button, summary")) {
      sheet().requestSubmit();
    } else if (typing) {
      if (key !== "Escape") return false;
      moveTo(questions().find(unanswered));
    } else if (key.startsWith("Arrow")) {
      // On an answer or in the narrative, the arrows keep their usual meaning.
      if (!(key in STEPS) || !sheet() || target.matches("input, .narrative")) return false;
      step(STEPS[key]);
    } else {
      const letter = key.toLowerCase();
      if (key.length > 1 || !shortcutsOn()) return false;
      const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key === letter);
      if (control?.matches("summary")) {
        control.parentElement.open = true;
        control.nextElementSibling.focus();
      } else if (control) control.click();
      else if (letter in STEPS) step(STEPS[letter]);
      else return Boolean(current()) && answer(current(), letter);
    }
    return true;
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    // A key that is held down must not answer question after question.
    const held = event.repeat && !event.key.startsWith("Arrow") && event.key !== "Tab";
    if (held && !event.target.matches("textarea")) event.preventDefault();
    else if (act(event)) event.preventDefault();
  });

  document.addEventListener("click", ({ target }) => {
    const opener = target.closest("[data-opens]");
    if (opener) document.getElementById(opener.dataset.opens).showModal();
  });

  document.addEventListener("focusin", ({ target }) => {
    if (target.closest(".question")) mark(target.closest(".question"));
  });

  document.addEventListener("change", ({ target }) => {
    if (target.id === "shortcuts") localStorage.setItem("shortcuts", target.checked ? "on" : "off");
    target.closest(".question")?.classList.remove("missing");
    openDetails();
  });

  // In the capture phase, so that an incomplete sheet never reaches the code that sends it.
  document.addEventListener("submit", (event) => {
    const missing = event.target === sheet() ? questions().filter(unanswered) : [];
    if (!missing.length) return;
    event.preventDefault();
    event.stopPropagation();
    for (const question of missing) question.classList.add("missing");
    moveTo(missing[0]);
  }, true);

  document.addEventListener("sheet:shown", begin);
  document.getElementById("shortcuts").checked = shortcutsOn();
  begin();
})();
