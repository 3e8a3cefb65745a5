// What is shown is kept in the URL's fragment, so that it can be linked to and never reaches a proxy's log.

export function currentRoute() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function query(fields) {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0)).toString();
}

export function linkTo(route) {
  return `#${query(route)}`;
}

/** Changes the URL alone. With `step`, the browser's Back button returns from it. */
export function setRoute(route, step = false) {
  history[step ? "pushState" : "replaceState"]({ step }, "", linkTo(route));
}
