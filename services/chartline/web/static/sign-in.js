import { field, h, errorMessage } from "./dom.js";
import { currentRoute, setRoute } from "./route.js";
import { savedToken } from "./settings.js";
import { t } from "./i18n.js";

/** Takes the token out of the link that `serve` prints, and says whether there was one. */
export function finishSignIn() {
  const { token, ...route } = currentRoute();
  if (!token) return false;
  savedToken.set(token);
  setRoute(route);
  return true;
}

export function noRolePage(user) {
  const roles = user.roles.map((role) => t.roles[role]).join(", ");
  return { title: t.noRole, element: h("div.narrow.card", h("h1", t.noRole), h("p", t.noRoleHelp(roles))) };
}

/** `cause` is the server's reason for refusing. */
export function signInPage(cause, onSignIn) {
  const wasWrong = Boolean(savedToken.get());
  savedToken.set("");
  const input = h("input", { type: "password", required: true, autofocus: true, pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    savedToken.set(input.value.trim());
    onSignIn();
  };
  const form = h(
    "form.stack",
    { onsubmit },
    h("p.quiet", t.tokenHelp),
    field(t.token, input),
    wasWrong && errorMessage(new Error(t.wrongToken)),
    h("button.primary", { type: "submit" }, t.signIn),
  );
  const takesTokens = cause.includes("Bearer");
  return {
    title: t.signIn,
    element: h("div.narrow.card", h("h1", t.signIn), takesTokens ? form : errorMessage(new Error(cause))),
  };
}
