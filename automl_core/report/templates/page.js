const words = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("n");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  const sign = descending ? -1 : 1;
  const entries = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: parseFloat(text.replaceAll(",", "")) };
  });
  // Cells with no number go last, whichever way the column is sorted.
  entries.sort((a, b) =>
    numeric
      ? isNaN(a.number) - isNaN(b.number) || sign * (a.number - b.number) || 0
      : sign * words.compare(a.text, b.text),
  );
  body.append(...entries.map((entry) => entry.row));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

// A folded section opens when its link is followed, and for printing.
for (const link of document.querySelectorAll("nav a")) {
  const fold = document.querySelector(`${link.hash} > details`);
  if (fold) link.addEventListener("click", () => (fold.open = true));
}
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
});

// On a phone, each cell of a wide table shows its column's heading.
for (const table of document.querySelectorAll(".wide")) {
  const headings = [...table.tHead.rows[0].cells].map((heading) => heading.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex];
}
