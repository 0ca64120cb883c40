/** @typedef {{ name: string, noun: string, actions: string[], hasTool?: boolean }} Stage The first action is the default. */

/** @type {Stage[]} */
export const stages = [
  { name: "input", noun: "Message", actions: ["block", "mask", "redact", "flag"] },
  { name: "retrieval", noun: "Document", actions: ["drop", "block", "mask", "redact", "flag"] },
  { name: "tool_call", noun: "Arguments", actions: ["block", "retry", "redact", "flag"], hasTool: true },
  { name: "tool_result", noun: "Result", actions: ["drop", "block", "mask", "redact", "flag"], hasTool: true },
  { name: "output", noun: "Answer", actions: ["block", "retry", "redact", "flag"] },
];

/** @param {string} name */
export const stageNamed = (name) => stages.find((stage) => stage.name === name) ?? stages[0];
