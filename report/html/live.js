// Keeps the parts of a page that have data-live current. The page works without it.
async function refresh() {
  if (!document.querySelector("[data-live]")) return;
  try {
    const reply = document.hidden ? null : await fetch(location.pathname + location.search);
    if (reply?.ok) {
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      for (const part of document.querySelectorAll("[data-live]")) {
        const next = fresh.getElementById(part.id);
        const isSelected = !getSelection().isCollapsed && part.contains(getSelection().anchorNode);
        const isInUse = isSelected || part.contains(document.activeElement);
        if (next && !isInUse && !next.isEqualNode(part)) part.replaceWith(next);
      }
    }
  } catch {
    // The controller is restarting.
  }
  setTimeout(refresh, 2000);
}
setTimeout(refresh, 2000);
