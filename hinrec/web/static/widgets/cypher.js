// A Cypher query, with a button that copies it.

import { el } from "../dom.js";

export function cypherBlock(cypher, open = false) {
  const code = el("pre", { tabindex: 0 }, cypher);
  const onclick = async (event) => {
    getSelection().selectAllChildren(code); // the clipboard needs HTTPS or loopback
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(cypher);
    event.target.textContent = "Copied";
  };
  const summary = el("summary", {}, "Cypher for Neo4j Browser");
  return el("details.section.cypher", { open }, summary, code, el("button", { onclick }, "Copy"));
}
