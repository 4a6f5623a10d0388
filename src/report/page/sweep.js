const form = document.querySelector("form");
const body = document.querySelector("tbody");
const rows = [...body.rows];
const order = new Intl.Collator("en", { numeric: true });

function filter() {
  const words = form.words.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    const isInPart = ["", row.dataset.part].includes(form.part.value);
    row.hidden = !isInPart || !words.every((word) => text.includes(word));
  }
  form.shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const key = (row) => row.cells[heading.cellIndex].textContent.trim();
  // Empty cells come last either way.
  body.append(...[...rows].sort((a, b) => !key(a) - !key(b) || sign * order.compare(key(a), key(b))));
}

form.hidden = false;
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
filter();
