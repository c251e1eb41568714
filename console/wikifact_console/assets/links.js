// Follows the console's own links without loading the page again, which would end the session.
// Streamlit treats popstate as a move to the page and parameters in the address bar.
if (!window.wikifactGo) {
  window.wikifactGo = (address) => {
    if (new URL(address, location).href !== location.href) history.pushState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
    document.querySelector(".stMain")?.scrollTo(0, 0);
  };
  // The heading that a link names is drawn a moment after the script that asks for it.
  window.wikifactSeek = () =>
    setTimeout(() => document.querySelector(".wf .sought")?.scrollIntoView(), 200);
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".wf a, .stGraphVizChart a");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const target = new URL(link.getAttribute("href") ?? link.getAttribute("xlink:href"), location);
    if (target.origin !== location.origin) return;
    event.preventDefault();
    wikifactGo(target);
  });
}
