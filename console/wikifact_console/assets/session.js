// Keeps the session's id in localStorage. A cookie would go to every port of this host, and other
// users of the machine can listen on those.
const KEY = "wikifact session";

export default function ({ data, setTriggerValue }) {
  const arrive = () => {
    const code = location.hash.match(/^#sign-in=(\w+)$/)?.[1];
    if (code) {
      window.wikifactCode = code;
      history.replaceState(history.state, "", location.pathname + location.search);
    }
    if (code || data.asking) {
      setTriggerValue("arrive", { code: window.wikifactCode, session: localStorage.getItem(KEY) });
    }
  };
  if (!data.asking) delete window.wikifactCode;
  if (data.session) localStorage.setItem(KEY, data.session);
  // A link that is pasted into an open console does not load the page again.
  window.onhashchange = arrive;
  arrive();
}
