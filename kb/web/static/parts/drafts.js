// Text that has been typed and not saved. It outlasts a visit to another view, and closing the page asks first.

export const drafts = new Map();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
