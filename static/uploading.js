// Shows how far an upload has got, and keeps a preview in step with the chosen columns.

const upload = document.getElementById("upload");
upload?.addEventListener("submit", (event) => {
  event.preventDefault();
  const bar = upload.querySelector("progress");
  const button = upload.querySelector("button");
  const fault = document.getElementById("upload-fault");
  const fail = (message) => {
    fault.textContent = message;
    fault.hidden = button.disabled = false;
    bar.hidden = true;
  };
  const { size } = upload.elements.file.files[0];
  const most = Number(upload.dataset.mostBytes);
  if (size > most) return fail(`The file is over the limit of ${most / 1e9} GB. Split it.`);
  if (!size) return fail("The file is empty.");

  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.upload.onload = () => bar.removeAttribute("value");
  request.onerror = () => fail("The connection was lost. Try again.");
  request.onload = () => {
    if (request.responseURL !== location.href) return location.assign(request.responseURL);
    const page = new DOMParser().parseFromString(request.responseText, "text/html");
    const said = page.querySelector(".errorlist, .notice.error:not([hidden])")?.textContent;
    fail(said ?? `The server did not take the file (${request.status} ${request.statusText}).`);
  };
  request.open("POST", location.href);
  request.send(new FormData(upload));
  fault.hidden = button.disabled = true;
  bar.hidden = false;
});

const preview = document.getElementById("preview");
preview?.addEventListener("change", async ({ target }) => {
  if (!target.name.startsWith("column-")) return;
  const chosen = target.value;
  const response = await fetch(location.href, { method: "POST", body: new FormData(preview) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const cells = page.getElementById(target.id)?.closest("td").nextElementSibling;
  // Only the cells are replaced, so that the focus stays where it is.
  if (cells && target.value === chosen) target.closest("td").nextElementSibling.replaceWith(cells);
});
