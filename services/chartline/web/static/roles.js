// What a user is offered. The server decides what they may do.

const hasAny =
  (...roles) =>
  (user) =>
    roles.some((role) => user?.roles.includes(role));

export const mayRead = hasAny("reader", "reviewer");
export const mayAnnotate = hasAny("reader", "reviewer", "feed");
export const mayReview = hasAny("reviewer");
export const mayUndo = (user, decision) => hasAny(decision.kind === "alias" ? "admin" : "reviewer")(user);
