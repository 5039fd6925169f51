// <form data-confirm="Question?"> asks first, and <button data-copy="text"> copies.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  // Browsers offer the clipboard only over HTTPS and on loopback.
  if (!navigator.clipboard) return prompt("Copy this:", button.dataset.copy);
  await navigator.clipboard.writeText(button.dataset.copy);
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
});

// A wrong field that is folded away would stop its form without a word.
document.addEventListener("invalid", ({ target }) => {
  for (const folded of document.querySelectorAll("details")) folded.open ||= folded.contains(target);
}, true);

// On a narrow screen, the current tab may lie beyond the edge.
for (const tab of document.querySelectorAll('.tabs [aria-current="true"]')) {
  tab.parentElement.scrollLeft = tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2;
}
