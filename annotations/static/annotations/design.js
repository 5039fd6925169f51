// A double click must not launch two rounds.
const design = document.getElementById("design");
let sent = false;
design?.addEventListener("submit", (event) => {
  if (sent) event.preventDefault();
  sent = true;
});

addEventListener("pageshow", () => (sent = false));
