// Filters and sorts the cases of a page that was saved as a file, where no server can.
function arrange(event) {
  const form = event.target.closest("form[data-in-page]");
  if (!form) return;
  event.preventDefault();
  const asked = Object.fromEntries(new FormData(form));
  const body = document.querySelector("table.cases tbody");
  const place = (row) => Number(row.getAttribute(`data-place-${asked.sort}`));
  const rows = [...body.rows].sort((a, b) => place(a) - place(b));
  for (const row of rows) {
    const has_name = row.dataset.names.includes(asked.case.trim().toLowerCase());
    row.hidden = !has_name || (asked.show !== "" && !row.dataset.kinds.split(" ").includes(asked.show));
  }
  body.append(...rows);
  const shown = rows.filter((row) => !row.hidden).length;
  form.querySelector("output").value = shown === rows.length ? "" : `${shown} of them match`;
}

document.addEventListener("input", arrange);
document.addEventListener("submit", arrange);
