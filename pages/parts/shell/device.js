// What only the browser knows or can do. device.py mounts this once, on every page.
const NARROW = matchMedia("(max-width: 640px)");
const SIDEBAR = '[data-testid="stSidebar"]';

function closeSidebar() {
  const button = `${SIDEBAR}[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button`;
  if (NARROW.matches) document.querySelector(button)?.click();
}

// An open list stands outside the sidebar, and any list that is open beside it is its own.
function closeAfterChoice({ target }) {
  if (target.closest(`${SIDEBAR} a, [role="option"]`)) setTimeout(closeSidebar);
}

// Plotly takes any touch for the start of a zoom. A tap still reaches it, as a click.
function leaveSwipeToPage(event) {
  if (event.target.closest(".js-plotly-plot .draglayer")) event.stopPropagation();
}

// The camera reads the layout as it is pressed, so the picture's own stands in for that moment.
function dressPicture({ target }) {
  const plot = target.closest('.modebar-btn[data-title^="Download"]')?.closest(".js-plotly-plot");
  const shown = plot?.layout;
  if (!shown?.meta) return;
  plot.layout = { ...shown, ...shown.meta };
  setTimeout(() => (plot.layout = shown));
}

export default function ({ data, setStateValue }) {
  const report = () => NARROW.matches !== data.narrow && setStateValue("narrow", NARROW.matches);
  // Streamlit remembers an open sidebar, which on a phone would hide the page.
  if (!("mounted" in document.body.dataset)) closeSidebar();
  document.body.dataset.mounted = "";
  // A listener that is added again is still there once.
  document.addEventListener("click", closeAfterChoice, true);
  document.addEventListener("click", dressPicture, true);
  document.addEventListener("touchstart", leaveSwipeToPage, true);
  NARROW.onchange = report;
  report();
}
