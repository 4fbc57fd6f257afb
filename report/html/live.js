// Keeps a page that has data-live current. The page works without it.

// Changes only what differs, so that the focus, a selection, open details and typed text stay.
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // A graph never changes, and it may be zoomed.
  if (old.nodeName === "FORM" || (old.matches(".flame") && fresh.matches(".flame"))) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  const [own, theirs] = [[...old.childNodes], [...fresh.childNodes]];
  theirs.forEach((child, i) => (own[i] ? patch(own[i], child) : old.append(child)));
  own.slice(theirs.length).forEach((child) => child.remove());
}

let updated = new Date();

async function refresh() {
  if (!document.querySelector("[data-live]")) return;
  const stale = document.getElementById("stale");
  let reason = "the controller does not answer";
  try {
    if (!document.hidden) {
      const address = location.pathname + location.search;
      const reply = await fetch(address, { signal: AbortSignal.timeout(10000) });
      // A job that was deleted, or a token that was revoked, gets a page that says so.
      if (!reply.ok && ![401, 403, 404].includes(reply.status)) {
        reason = `the controller answers with the status ${reply.status}. Reload the page to see why`;
        throw new Error(reason);
      }
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      patch(document.querySelector("main"), fresh.querySelector("main"));
      document.title = fresh.title;
      updated = new Date();
      stale.hidden = true;
    }
  } catch {
    stale.textContent = `Not updated since ${updated.toLocaleTimeString()}: ${reason}.`;
    stale.hidden = false;
  }
  setTimeout(refresh, 2000);
}
setTimeout(refresh, 2000);
