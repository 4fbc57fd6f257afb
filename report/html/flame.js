// Zoom and search for the flame graphs of a page, or of a file that is one.
function place(frame) {
  const x = Number(frame.dataset.x);
  return { x, end: x + Number(frame.dataset.width), y: Number(frame.getAttribute("y")) };
}

function zoom(event) {
  const chosen = event.target.closest(".frame");
  if (!chosen || (event.key && event.key !== "Enter")) return;
  const view = place(chosen);
  const scale = 100 / (view.end - view.x);
  for (const frame of chosen.closest(".flame").querySelectorAll(".frame")) {
    const own = place(frame);
    const [x, end] = [Math.max(own.x, view.x), Math.min(own.end, view.end)];
    frame.setAttribute("display", end - x > 0.01 ? "inline" : "none");
    frame.setAttribute("x", `${(x - view.x) * scale}%`);
    frame.setAttribute("width", `${Math.max(end - x, 0) * scale}%`);
    frame.setAttribute("opacity", own.y < view.y ? 0.6 : 1);
  }
}

function search(event) {
  const graph = event.target.closest(".flame");
  if (!graph) return;
  const wanted = event.target.value.toLowerCase();
  let [count, share, covered] = [0, 0, 0];
  // Each frame comes before those that it calls, which must not count again.
  for (const frame of graph.querySelectorAll(".frame")) {
    const matches = wanted !== "" && frame.dataset.name.toLowerCase().includes(wanted);
    const box = frame.querySelector("rect");
    box.setAttribute("stroke", matches ? "#000" : "#fff");
    box.setAttribute("stroke-width", matches ? 5 : 1);
    if (!matches) continue;
    const own = place(frame);
    count += 1;
    share += Math.max(0, own.end - Math.max(own.x, covered));
    covered = Math.max(covered, own.end);
  }
  graph.querySelector(".found").textContent = wanted && `${count} found, ${share.toFixed(0)}% of the width`;
}

document.addEventListener("click", zoom);
document.addEventListener("keydown", zoom);
document.addEventListener("input", search);
